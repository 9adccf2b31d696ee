"""What in a state does not fit the data."""

from collections.abc import Iterator

from pywebmcp._core.errors import Refusal
from pywebmcp.dashboard._fields import Fields
from pywebmcp.dashboard._planning import Column, Plan, filter_as_sql
from pywebmcp.dashboard._query import Filter
from pywebmcp.dashboard._sql import NUMERIC, invalid
from pywebmcp.dashboard._state import CalculatedField, State, Widget

_SERIES = "one group_by and any measures, or two group_by and one measure"
_SHAPES = {
    "number": "one measure and no group_by",
    **dict.fromkeys(("bar", "line", "area"), _SERIES),
    "pie": "one group_by and one measure",
    "scatter": "two fields, x and y, and perhaps a third for colour; or one group_by and two measures",
}


def new_problems(before: State | None, after: State, fields_before: Fields, fields: Fields) -> list[str]:
    """What a swap of the data has already broken must not stand in the way of other edits."""
    old = {} if before is None else dict(_parts(before))
    found = []
    for name, part in _parts(after):
        is_unchanged = old.get(name) == part
        if is_unchanged and fields is fields_before:
            continue
        if (problem := _problem(part, fields)) and not (is_unchanged and _problem(part, fields_before)):
            found.append(f"{name}: {problem}")
    return found


def _parts(state: State) -> Iterator[tuple[str, CalculatedField | Filter | Widget]]:
    for each in state.calculated_fields:
        yield f"Calculated field {each.id!r}", each
    for page in state.pages:
        for number, filter in enumerate(page.filters, 1):
            yield f"Filter {number} of page {page.id!r}", filter
        for widget in page.widgets:
            yield f"Widget {widget.id!r}", widget


def _problem(part: CalculatedField | Filter | Widget, fields: Fields) -> str | None:
    if isinstance(part, CalculatedField):
        return fields.broken.get(part.id)
    try:
        filter_as_sql(part, fields) if isinstance(part, Filter) else _check_widget(part, fields)
    except Refusal as refusal:
        return str(refusal)
    return None


def _check_widget(widget: Widget, fields: Fields) -> None:
    query, columns = widget.query, Plan(widget.query, fields).columns
    shape = len(query.group_by), len(query.measures)
    amounts: list[Column] = []
    match widget.kind:
        case "table":
            return
        case "number":
            fits = shape == (0, 1)
        case "scatter":
            fits = shape == (1, 2) or len(query.fields) in (2, 3)
        case kind:
            is_series = kind != "pie" and (shape == (2, 1) or (shape[0] == 1 and shape[1] > 0))
            fits, amounts = is_series or shape == (1, 1), columns[shape[0] :]
    if not fits:
        raise invalid(f"A {widget.kind} widget needs {_SHAPES[widget.kind]}.")
    for each in amounts:
        if each.term.kind not in NUMERIC:
            raise invalid(f"A {widget.kind} widget draws numbers, and {each.label} is {each.term.kind}.")
