from django.contrib import messages
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from .forms import ItemForm
from .models import Item


@permission_required(["stock.view_item", "stock.add_item"])
def items(request: HttpRequest) -> HttpResponse:
    form = ItemForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        messages.success(request, f"Added {form.save()}.")
        return redirect("items")
    rows = Item.objects.order_by("-pk")[:50]
    return render(request, "stock/items.html", {"form": form, "rows": rows, "shown": [row.pk for row in rows]})
