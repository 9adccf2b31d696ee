"""A widget's answer as a Plotly figure, and as words for people."""

import calendar
import html
from datetime import date
from typing import Any

from pywebmcp.dashboard import Answer, Widget

_STYLES: dict[str, dict[str, Any]] = {
    "bar": {"type": "bar"},
    "line": {"mode": "lines", "line": {"width": 2}},
    "area": {"mode": "lines", "fill": "tozeroy", "line": {"width": 2}},
    "scatter": {"mode": "markers", "opacity": 0.75},
}
_SKIES = {"drizzle": "#2fb39a", "fog": "#9aa8bb", "rain": "#3f8fe0", "snow": "#9a7be6", "sun": "#f2b93b"}
_MOST_SERIES = 24


def heading(title: str) -> str:
    return title.removeprefix("weather.").replace("_", " ").capitalize()


def shown(value: Any, column: str = "") -> str:
    if value is None:
        return "\N{EN DASH}"
    if column.startswith("month_of_year("):
        return str(calendar.month_abbr[value])
    if column.startswith("day_of_week("):
        return str(calendar.day_abbr[value - 1])
    if isinstance(value, date):
        return str(value.year) if column.startswith("year(") else f"{value.day} {value:%b %Y}"
    if isinstance(value, float):
        return f"{value:.2g}" if 0 < abs(value) < 1 else f"{value:,.1f}"
    return str(value)


def figure(widget: Widget, answer: Answer) -> dict[str, Any]:
    columns, query = range(len(answer.columns)), widget.query
    if widget.kind == "pie":
        labels = [_plain(shown(row[0], answer.columns[0])) for row in answer.rows]
        pie = {"type": "pie", "hole": 0.6, "sort": False, "textinfo": "none", "hoverinfo": "label+value+percent"}
        slices = {"labels": labels, "values": _axis(answer, 1), "marker": {"colors": list(map(_SKIES.get, labels))}}
        return {
            "data": [pie | slices],
            "layout": {"legend": {"orientation": "v", "x": 1, "y": 0.5, "yanchor": "middle"}},
        }
    if widget.kind == "scatter":
        x, y, by = (0, 1, 2 if len(columns) == 3 else None) if query.fields else (1, 2, 0)
    else:
        x, y, by = (0, 2, 1) if len(query.group_by) == 2 else (0, 1, None)
    if by is not None:
        series = _split(answer, x, y, by)
    else:
        series = [(heading(answer.titles[each]), _axis(answer, x), _axis(answer, each)) for each in columns[1:]]
    data = [
        {**_STYLES[widget.kind], "name": _plain(name), "x": xs, "y": ys, "marker": {"color": _SKIES.get(name)}}
        for name, xs, ys in series
    ]
    axes: dict[str, Any] = {"xaxis": {}, "yaxis": {}}
    if widget.kind == "scatter":
        axes = {
            name: {"title": {"text": _plain(heading(answer.titles[at]))}} for name, at in zip(axes, (x, y), strict=True)
        }
    elif _is_named(answer, x) or any(order.op for order in query.order_by):  # A ranking keeps its order.
        axes["xaxis"] = {"type": "category", "categoryarray": list(dict.fromkeys(_axis(answer, x)))}
    return {"data": data, "layout": {**axes, "showlegend": len(data) > 1}}


def _split(answer: Answer, x: int, y: int, by: int) -> list[tuple[str, list[Any], list[Any]]]:
    """A series for each value of a column, unless there are too many to tell apart."""
    xs, ys, keys = _axis(answer, x), _axis(answer, y), [row[by] for row in answer.rows]
    distinct = sorted(set(keys), key=lambda key: (key is None, key))
    if len(distinct) > _MOST_SERIES:
        return [(heading(answer.titles[y]), xs, ys)]
    places = {key: [at for at, each in enumerate(keys) if each == key] for key in distinct}
    return [
        (shown(key, answer.columns[by]), [xs[at] for at in ats], [ys[at] for at in ats]) for key, ats in places.items()
    ]


def _is_named(answer: Answer, at: int) -> bool:
    is_cycle = answer.columns[at].startswith(("month_of_year(", "day_of_week(", "year("))
    return is_cycle or any(isinstance(row[at], str | bool) for row in answer.rows)


def _axis(answer: Answer, at: int) -> list[Any]:
    if _is_named(answer, at):
        return [_plain(shown(row[at], answer.columns[at])) for row in answer.rows]
    return [row[at] for row in answer.json_rows()]


def _plain(text: str) -> str:
    """Plotly reads some tags in a label, links among them."""
    return html.escape(text, quote=False)
