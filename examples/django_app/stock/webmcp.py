from typing import Annotated

from django.db.models import F
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from pydantic import Field

from pywebmcp import Bound, Context, Toolset

from .models import Item

stock = Toolset("stock")


def names(shown: list[int]) -> dict[int, str]:
    return dict(Item.objects.filter(pk__in=shown).values_list("pk", "name"))


@stock.tool(permission="stock.change_item", choices={"item_id": names})
def restock(ctx: Context, shown: Bound[list[int]], item_id: int, amount: Annotated[int, Field(ge=1, le=1000)]) -> str:
    """Add a delivery to one of the items on this page.

    Args:
        amount: How many arrived.
    """
    Item.objects.filter(pk=item_id).update(quantity=F("quantity") + amount)
    item = get_object_or_404(Item, pk=item_id)
    ctx.page.swap(f"#item-{item.pk}", render_to_string("stock/row.html", {"item": item}))
    return f"{item}: {item.quantity} in stock."
