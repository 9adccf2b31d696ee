"""One viewer's dashboard at one moment: their state, and the data that they may see."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pywebmcp._core.caller import Caller
from pywebmcp.dashboard._cells import as_json, reader_for
from pywebmcp.dashboard._data import Data
from pywebmcp.dashboard._engine import Rows
from pywebmcp.dashboard._planning import Plan
from pywebmcp.dashboard._query import Query
from pywebmcp.dashboard._running import Run
from pywebmcp.dashboard._state import State, Widget


@dataclass(frozen=True)
class Answer:
    """
    Attributes:
        columns: As the agent sees them, such as `mean(weather.tmax)`.
        titles: The same for people, such as `mean of tmax`.
        rows: Python values.
        truncated: There are more rows.
    """

    columns: list[str]
    titles: list[str]
    rows: list[list[Any]]
    truncated: bool

    def by_column(self) -> dict[str, list[Any]]:
        """As charts and data frames take it. By title, since Altair reads dots and brackets in a name as syntax."""
        names = self.titles if len(set(self.titles)) == len(set(self.columns)) else self.columns
        return {name: [row[index] for row in self.rows] for index, name in enumerate(names)}

    def json_rows(self) -> list[list[Any]]:
        """As the agent gets them: dates, decimals, infinities and integers past 2^53 are text."""
        return [[as_json(value) for value in row] for row in self.rows]


class Reading:
    """A window on a plan's rows, ready to run. With `is_whole`, whatever lies past it is no part of the answer."""

    def __init__(self, view: "View", plan: Plan, offset: int, count: int, *, is_whole: bool = False) -> None:
        self._plan, self._count = plan, count
        statement = plan.to_sql(plan.table.permitted_rows(view.caller), offset, count if is_whole else count + 1)
        self._run = Run(plan.table.engine, statement, view.limits)

    def answer(self) -> Answer:
        return self._read(self._run.rows())

    async def aanswer(self) -> Answer:
        return self._read(await self._run.arows())

    def _read(self, found: Rows) -> Answer:
        readers = [reader_for(each.term) for each in self._plan.columns]
        rows = [
            [None if value is None else read(value) for read, value in zip(readers, row, strict=True)]
            for row in found[: self._count]
        ]
        labels, titles, _ = zip(*self._plan.columns, strict=True)
        return Answer(list(labels), list(titles), rows, len(found) > self._count)


class View:
    """What `Dashboard.view` gives, to draw from. It does not follow later changes.

    Attributes:
        state: This viewer's pages, widgets and calculated fields.
        caller: Whose rows its answers hold.
    """

    def __init__(self, data: Data, state: State, caller: Caller | None) -> None:
        self.state, self.caller, self.limits = state, caller, data.limits
        self.fields = data.fields_with(state.calculated_fields)

    def answer(self, asked: Widget | Query | Mapping[str, Any]) -> Answer:
        """A widget's numbers under its page's filters, or a query's. Raises `ToolError` if it cannot be answered."""
        return reading(self, asked).answer()

    async def aanswer(self, asked: Widget | Query | Mapping[str, Any]) -> Answer:
        return await reading(self, asked).aanswer()


def reading(view: View, asked: Widget | Query | Mapping[str, Any], skip: int = 0, most: int | None = None) -> Reading:
    most = min(most or view.limits.rows, view.limits.rows)
    if not isinstance(asked, Widget):
        query = Query.model_validate(asked)
        return Reading(view, Plan(query, view.fields), query.offset, min(query.limit or most, most))
    pages = (page for page in view.state.pages if any(each.id == asked.id for each in page.widgets))
    plan = Plan(asked.query, view.fields, next(pages, view.state.page).filters)
    # A widget's limit is part of what it shows: a top ten is not cut short.
    left = most + 1 if asked.query.limit is None else max(asked.query.limit - skip, 0)
    return Reading(view, plan, asked.query.offset + skip, min(left, most), is_whole=left <= most)
