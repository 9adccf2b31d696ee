"""The tools that the Vue and React examples mount. It serves both pages too, so that all share one origin."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from pydantic import Field
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from pywebmcp import Bound, Toolset
from pywebmcp.starlette import WebMCP

HERE = Path(__file__).parent
PRODUCTS = {1: "Kettle", 2: "Teapot"}
cart: Counter[str] = Counter()  # One for everybody, since this shop has no sign-in.

# The page chooses `product_id`, so the permission has to check it.
product = Toolset("product", public=True, client_mount=True, permission=lambda product_id: product_id in PRODUCTS)


@product.tool(description=lambda product_id: f"Add the {PRODUCTS[product_id]} to the cart.")
def add_to_cart(product_id: Bound[int], quantity: Annotated[int, Field(ge=1, le=10)] = 1) -> str:
    name = PRODUCTS[product_id]
    cart[name] += quantity
    return f"{name}: {cart[name]} in the cart."


app = Starlette(
    routes=[
        Mount("/static", StaticFiles(directory=HERE / "static")),
        Mount("/vue", StaticFiles(directory=HERE.parent / "vue", html=True)),
        Mount("/react", StaticFiles(directory=HERE.parent / "react", html=True)),
    ]
)
WebMCP(app, [product])
