from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BaseModel, Field

from pywebmcp import Context, Toolset

if TYPE_CHECKING:
    from numbers import Number


def toolset():
    tools = Toolset("paint")

    class Size(BaseModel):
        width: int

    @tools.tool
    def paint(ctx: Context, colour: Literal["red", "blue"], coats: Annotated[int, Field(ge=1)], size: Size) -> Number:
        """Paint."""
        return f"{ctx.caller.id} {colour} {size.width}"

    return tools
