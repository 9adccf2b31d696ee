"""The four tools that change nothing. Their docstrings are what the agent reads."""

from collections.abc import Awaitable, Sequence
from typing import Annotated, Any

from pydantic import Field

from pywebmcp._core.context import Context
from pywebmcp._core.errors import Refusal, ToolError
from pywebmcp.dashboard._cutting import cut
from pywebmcp.dashboard._edits import WidgetId, find_page, find_widget
from pywebmcp.dashboard._query import Query
from pywebmcp.dashboard._state import Widget
from pywebmcp.dashboard._view import View, reading
from pywebmcp.dashboard._viewers import Viewers

Offset = Annotated[int, Field(ge=0, le=10**9, description="How many items to skip, to get the rest of a long answer.")]

_SHORTEST_ROW = len("[0],")


class ReadingTools:
    def __init__(self, viewers: Viewers) -> None:
        self._viewers = viewers

    def view_schema(self, ctx: Context, search: Annotated[str, Field(max_length=200)] = "", offset: Offset = 0) -> Any:
        """List the tables and their fields, with ids, types and meanings. Call it before writing a query.

        Args:
            search: Give only the fields whose id or description holds all of these words.
        """
        view, words = self._viewers.view(ctx), search.casefold().split()
        fields, order = view.fields, {name: index for index, name in enumerate(view.fields.tables)}
        found = [each for each in fields.by_id.values() if _holds(f"{each.id} {each.description}", words)]
        found.sort(key=lambda each: order[each.table.name])
        broken = {id: why for id, why in fields.broken.items() if not offset and _holds(id, words)}

        def wrap(shown: Sequence[Any]) -> dict[str, Any]:
            tables: dict[str, Any] = {}
            for each in shown:
                about = {"description": each.table.description} if each.table.description else {}
                table = tables.setdefault(each.table.name, {"name": each.table.name, **about, "fields": []})
                table["fields"].append(each.describe())
            return {
                "tables": list(tables.values()),
                "field_count": len(found),
                **({"broken": broken} if broken else {}),
            }

        most = view.limits.characters // len('{"id":"t.c","type":"text"}') + 1
        shown = found[offset : offset + most]
        return cut(shown, wrap, offset=offset, characters=view.limits.characters, more=offset + most < len(found))

    def view_page(self, ctx: Context, page_id: str | None = None, offset: Offset = 0) -> Any:
        """Describe a page of the dashboard: its filters and widgets, and which other pages there are.

        Args:
            page_id: By default, the page that the person is looking at.
        """
        view = self._viewers.view(ctx)
        page = find_page(view.state, page_id)
        head = {
            "id": page.id,
            "title": page.title,
            "selected": page.id == view.state.page.id,
            "other_pages": [each.id for each in view.state.pages if each.id != page.id],
            "filters": [each.brief() for each in page.filters],
        }
        widgets = [each.model_dump(include={"id", "title", "kind"}) for each in page.widgets[offset:]]
        return cut(widgets, lambda shown: {**head, "widgets": shown}, offset=offset, characters=view.limits.characters)

    def view_widget(self, ctx: Context, widget_id: WidgetId, offset: Offset = 0) -> Any:
        """Give the settings of a widget on the selected page, and the numbers that it shows."""
        view = self._viewers.view(ctx)
        page, widget = find_widget(view.state, widget_id)
        head = {**widget.brief(), "width": widget.width, "page_filters": [each.brief() for each in page.filters]}
        try:
            return _or_settings(_answering(view, widget, offset, head), head)
        except Refusal as refusal:
            return {**head, "error": str(refusal)}

    def execute_query(self, ctx: Context, query: Query) -> Any:
        """Answer a question about the data: list rows, or group and summarise them.

        Rows are ordered by order_by and then by each field or group, with nulls last. The filters of a page do not
        apply. Decimals and very large integers come as text.
        """
        return _answering(self._viewers.view(ctx), query, query.offset, {})


def _holds(text: str, words: list[str]) -> bool:
    return all(word in text.casefold() for word in words)


async def _or_settings(answer: Awaitable[dict[str, Any]], settings: dict[str, Any]) -> dict[str, Any]:
    """They are what the agent needs to repair a widget that fails."""
    try:
        return await answer
    except ToolError as error:
        return {**settings, "error": str(error)}


def _answering(view: View, asked: Widget | Query, offset: int, head: dict[str, Any]) -> Awaitable[dict[str, Any]]:
    """The app's own code runs now, where the host runs sync code. Only the engine is awaited, and can be cancelled."""
    characters = view.limits.characters
    pending = reading(view, asked, offset, characters // _SHORTEST_ROW + 1)

    async def answer() -> dict[str, Any]:
        found = await pending.aanswer()
        return cut(
            found.json_rows(),
            lambda rows: {**head, "columns": found.columns, "rows": rows},
            offset=offset,
            characters=characters,
            more=found.truncated,
        )

    return answer()
