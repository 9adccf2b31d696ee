"""Tools that cannot fail by themselves, over many kinds of parameter. `EXAMPLES` has valid arguments for each."""

import enum
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from ipaddress import IPv4Address
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field, HttpUrl, PositiveInt

from pywebmcp import Bound, Caller, Context, FromPage, Toolset, Upload
from stress.hosts import HEAD, Site


class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"


@dataclass
class Point:
    x: float
    y: float = 0


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = Field(ge=0, le=9)


class Dog(BaseModel):
    kind: Literal["dog"]
    born: date


class Tree(BaseModel):
    name: str
    children: list["Tree"] = []


class Both(BaseModel):
    both: list["Both | Either | int"]


class Either(BaseModel):
    either: list["Both | Either | int"]


def scalars(
    count: int, ratio: float, flag: bool, text: str, price: Decimal, colour: Colour, level: Literal[1, 2]
) -> str:
    return "Ran."


def times(day: date, moment: datetime, clock: time, span: timedelta, by_day: dict[date, int]) -> str:
    return "Ran."


def formats(id: UUID, url: HttpUrl, ip: IPv4Address, path: PurePosixPath, blob: bytes, share: Fraction) -> str:
    return "Ran."


def bounded(
    word: Annotated[str, Field(pattern=r"^\w+$", max_length=20)],
    step: Annotated[float, Field(multiple_of=0.5)],
    money: Annotated[Decimal, Field(max_digits=6, decimal_places=2, multiple_of=Decimal("0.05"))],
    sizes: list[PositiveInt],
) -> str:
    return "Ran."


def collections(numbers: list[int], pair: tuple[int, str], tags: set[str], table: dict[int, list[Point]]) -> str:
    return "Ran."


def unions(pet: Annotated[Cat | Dog, Field(discriminator="kind")], either: int | str | Point | None, tree: Tree) -> str:
    return "Ran."


def ambiguous(rule: Both | Either) -> str:
    return "Ran."


def anything(value: Any, **more: Any) -> Any:
    return [value, more]


def given(**values: Any) -> Any:
    return values


def chosen(note: int, colours: list[Colour], price: Decimal) -> str:
    return "Ran."


def approved(amount: Decimal, to: str, when: datetime, about: Any) -> str:
    return "Ran."


def save(ctx: Context, note: Bound[int], body: Annotated[str, FromPage("textarea")], size: int = 1) -> str:
    ctx.progress(1, 2)
    return "Saved."


def whoami(caller: Caller, note: Bound[int]) -> list[Any]:
    return [caller.id, caller.tenant, note]


_last_review: list[Any] = []


def review(stars: int, tags: list[str], public: bool, day: date | None = None, photo: Upload | None = None) -> str:
    _last_review[:] = stars, tags, photo and photo.read().decode(errors="replace")
    return f"Thanks for the {stars} stars."


def buy(product: Bound[int], since: Bound[date], price: Bound[Decimal]) -> str:
    return "Bought."


_RULE = {"$ref": "#/$defs/rule"}
_SCHEMA = {
    "type": "object",
    "properties": {
        "price": {"type": "number", "multipleOf": 0.01, "minimum": 0},
        "count": {"type": ["integer", "null"]},
        "items": {"type": "array", "uniqueItems": True, "items": {"$ref": "#/$defs/item"}},
        "rule": _RULE,
        "kind": {"enum": ["a", 1, None]},
        **{name: {"type": "string", "format": name} for name in ("date", "date-time", "duration", "uri", "regex")},
    },
    "$defs": {
        "rule": {"oneOf": [{"type": "object", "properties": {"a": _RULE}}] * 2},
        "item": {"anyOf": [{"type": "integer"}, {"type": "array", "items": {"$ref": "#/$defs/item"}}]},
    },
}

# fmt: off
EXAMPLES: dict[str, dict[str, Any]] = {
    "scalars": {"count": 1, "ratio": 0.5, "flag": True, "text": "a", "price": "1.50", "colour": "red", "level": 1},
    "times": {
        "day": "2027-01-02", "moment": "2027-01-02T03:04:05Z", "clock": "03:04:05", "span": "PT1H",
        "by_day": {"2027-01-02": 1},
    },
    "formats": {
        "id": str(UUID(int=7)), "url": "https://example.com/a", "ip": "192.0.2.1", "path": "a/b", "blob": "ab",
        "share": "1/2",
    },
    "bounded": {"word": "a", "step": 1.5, "money": "1.25", "sizes": [1]},
    "collections": {"numbers": [1, 2], "pair": [1, "a"], "tags": ["a", "b"], "table": {"1": [{"x": 1, "y": 2}]}},
    "unions": {
        "pet": {"kind": "cat", "lives": 9}, "either": {"x": 1}, "tree": {"name": "a", "children": [{"name": "b"}]},
    },
    "ambiguous": {"rule": {"both": [1, {"either": [2, {"both": []}]}]}},
    "anything": {"value": {"a": [1, "b"]}, "other": 2},
    "given": {
        "price": 19.99, "count": 1, "items": [1, [2]], "kind": "a", "date": "2027-01-02", "regex": "a+",
        "date-time": "2027-01-02T03:04:05Z", "duration": "PT1H", "uri": "https://example.com",
    },
    "chosen": {"note": 1, "colours": ["red"], "price": "1.5"},
    "approved": {"amount": "1.50", "to": "Ann", "when": "2027-01-02T03:04:05Z", "about": {"a": [1]}},
}
# fmt: on

types = Toolset("types", description="A tool.")
for function in (scalars, times, formats, bounded, collections, unions, ambiguous, anything):
    types.tool(function, read_only=True)
types.tool(given, read_only=True, input_schema=_SCHEMA)
types.tool(chosen, read_only=True, choices={"note": {1: "One"}, "colours": [Colour.RED], "price": [Decimal("1.5")]})
types.tool(approved, confirm="Send {amount} to {to} at {when}, about {about}?")

editor = Toolset("editor", description="A tool.")
editor.tool(save)
editor.tool(whoami, read_only=True)
editor.tool(lambda: _last_review, name="last_review", read_only=True, raw=True)
editor.tool(lambda: "Paid.", name="pay", confirm="Pay?")

reviews = Toolset("reviews", description="A tool.")
reviews.tool(review)
reviews.tool(review, name="review_carefully", confirm="Give {stars} stars?")

cart = Toolset("cart", description="A tool.", client_mount=True, permission=lambda product: product != 0)
cart.tool(buy)

_FORM = """<form id={0} {{{{ webmcp_form('reviews', '{0}', autosubmit=True) }}}}><input name=stars>
<input type=checkbox name=tags value=fast checked><input type=file name=photo><button>Send</button></form>"""
_PAGE = HEAD + "{{ webmcp_tools('types') }}<div><textarea>Milk</textarea>{{ webmcp_tools('editor', note=7) }}</div>"


def site(store: str) -> Site:
    page = _PAGE + "".join(map(_FORM.format, reviews.tools))
    return Site([types, editor, reviews, cart], {"/": page}, {"push": True, "store": store})
