"""Declares the tools, with the options that make them follow a viewer's state."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

from pywebmcp._core.checks import check_known
from pywebmcp._core.context import Context
from pywebmcp._core.errors import SetupError
from pywebmcp._core.options import Live, ToolOptions
from pywebmcp._core.tool import declared_name, read_docstring
from pywebmcp._core.toolset import Toolset
from pywebmcp.dashboard._editing_tools import EditingTools
from pywebmcp.dashboard._operations import FUNCTIONS
from pywebmcp.dashboard._reading_tools import ReadingTools
from pywebmcp.dashboard._schemas import following_fields
from pywebmcp.dashboard._viewers import Viewers

_SYNTAX = (
    "Operators: + - * / % || = != < <= > >= AND, OR, NOT, IN, BETWEEN, IS NULL, CASE. "
    f"Functions: if, {', '.join(FUNCTIONS)}."
)

Declared = dict[Callable[..., Any], dict[str, Any]]


def build_toolset(
    toolset: Toolset,
    viewers: Viewers,
    overrides: Mapping[str, ToolOptions],
    *,
    has_pages: bool = True,
    writable: Live[bool] = False,
    edits: Mapping[str, Any] = {},
) -> Toolset:
    live = _LiveOptions(toolset, viewers)
    # Data and titles are other people's words.
    reads = {"read_only": True, "untrusted_content": toolset.defaults.get("untrusted_content", True)}
    groups: list[tuple[Declared, Mapping[str, Any]]] = [(_reading(ReadingTools(viewers), live, has_pages), reads)]
    if writable:
        mode = {"enabled": writable} if callable(writable) else {}
        if mode and "enabled" in {*toolset.defaults, *edits}:
            raise SetupError("A function for writable would replace enabled. Use a permission for one of them.")
        groups.append((_editing(EditingTools(viewers), live), {**edits, **mode}))
    check_known(overrides, [function.__name__ for declared, _ in groups for function in declared], "tool")
    for declared, shared in groups:
        for function, own in declared.items():
            text = " ".join(f"{read_docstring(function).description} {own.pop('more', '')}".split())
            given = overrides.get(function.__name__, {})
            if lost := given.keys() & {"permission", "enabled"} & shared.keys():
                raise SetupError(f"{min(lost)} of {function.__name__} would replace the one for all edits. Give one.")
            options: Any = {"description": text, **own, **shared, **given}
            if options.pop("names_fields", False):
                options["input_schema"] = live.schema(declared_name(function, options))
            toolset.tool(function, **options)
    return toolset


def _reading(tools: ReadingTools, live: "_LiveOptions", has_pages: bool) -> Declared:
    data: Declared = {tools.view_schema: {}, tools.execute_query: {"names_fields": True}}
    pages: Declared = {
        tools.view_page: {"choices": {"page_id": live.pages}},
        tools.view_widget: {"choices": {"widget_id": live.widgets}},
    }
    return data | pages if has_pages else data


def _editing(tools: EditingTools, live: "_LiveOptions") -> Declared:
    page, widget = {"choices": {"page_id": live.pages}}, {"choices": {"widget_id": live.widgets}}
    field = {"choices": {"field_id": live.calculated_fields}}
    return {
        tools.add_widget: {**page, "names_fields": True},
        tools.configure_widget: {**widget, "names_fields": True},
        tools.remove_widget: {**widget},
        tools.add_page: {},
        tools.configure_page: {**page},
        tools.remove_page: {"choices": {"page_id": live.removable_pages}},
        tools.select_page: {**page},
        tools.set_filters: {**page, "names_fields": True},
        tools.add_calculated_field: {"choices": {"table": live.tables}, "more": _SYNTAX},
        tools.configure_calculated_field: {**field},
        tools.remove_calculated_field: {**field},
    }


class _LiveOptions:
    def __init__(self, toolset: Toolset, viewers: Viewers) -> None:
        self._toolset, self._view = toolset, viewers.view

    def pages(self, ctx: Context) -> dict[str, str]:
        return {page.id: page.title for page in self._view(ctx).state.pages}

    def removable_pages(self, ctx: Context) -> dict[str, str]:
        pages = self.pages(ctx)
        return pages if len(pages) > 1 else {}

    def widgets(self, ctx: Context) -> dict[str, str]:
        return {widget.id: widget.title for widget in self._view(ctx).state.page.widgets}

    def calculated_fields(self, ctx: Context) -> list[str]:
        return [each.id for each in self._view(ctx).state.calculated_fields]

    def tables(self, ctx: Context) -> list[str]:
        return list(self._view(ctx).fields.tables)

    def schema(self, key: str) -> Callable[[Context], Any]:
        """The schema of the tool's own signature, which exists only once it has been declared."""
        follower = functools.cache(lambda: following_fields(self._toolset.tools[key].arguments(frozenset()).schema))
        return lambda ctx: follower()(self._view(ctx).fields)
