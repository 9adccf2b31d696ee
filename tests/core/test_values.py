"""Values survive exactly in both directions, or the call is refused."""

import enum
import itertools
import json
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal
from uuid import UUID

import jsonschema
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

from pywebmcp import Caller, Limits, Toolset
from pywebmcp._core.encoding import nests_deeper
from pywebmcp.testing import FakePage
from tests.support import code, failure, text, value


class Colour(enum.Enum):
    RED = "red"


class Address(BaseModel):
    city: str
    title: str | None = None


class Person(BaseModel):
    home: Address


@dataclass
class Point:
    x: int
    day: date


class Category(BaseModel):
    name: str
    children: list["Category"] = []


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = 9


class Dog(BaseModel):
    kind: Literal["dog"]
    tricks: int = 0


class Strict(BaseModel):
    model_config = ConfigDict(strict=True)
    day: date


class Cleaned(BaseModel):
    day: date

    @model_validator(mode="before")
    @classmethod
    def clean(cls, data):
        return data


BIG = 2**53 + 1
AN_ID = UUID(int=7)


@pytest.mark.parametrize(
    ("annotation", "sent", "received"),
    [
        (int, 2**53 - 1, 2**53 - 1),
        (int, str(BIG), BIG),
        (int, "007", 7),
        (float, 1e300, 1e300),
        (float, 10**20, 1e20),
        (float, "1.5", 1.5),
        (bool, "false", False),
        (str, " 007\r\n\x00\u2028é𝄞 ", " 007\r\n\x00\u2028é𝄞 "),
        (str, '{"a": 1}', '{"a": 1}'),
        (str | None, "null", "null"),
        (str | int, "7", "7"),
        (Decimal, "0.10000000000000000001", Decimal("0.10000000000000000001")),
        (Decimal, 19.99, Decimal("19.99")),
        (date, "2027-01-02", date(2027, 1, 2)),
        (datetime, "2027-01-02T03:04:05", datetime(2027, 1, 2, 3, 4, 5)),
        (datetime, "2027-01-02T03:04:05.123456000Z", datetime(2027, 1, 2, 3, 4, 5, 123456, UTC)),
        (timedelta, "PT1H", timedelta(hours=1)),
        (UUID, str(AN_ID), AN_ID),
        (Colour, "red", Colour.RED),
        (datetime | Literal["now"], "now", "now"),
        (tuple[datetime, int], ["2027-01-02T00:00", "1"], (datetime(2027, 1, 2), 1)),
        (Literal[BIG, 1], str(BIG), BIG),
        (Address, '{"city": "Oslo"}', Address(city="Oslo")),
        (Person, {"home": '{"city": "Oslo"}'}, Person(home=Address(city="Oslo"))),
        (list[int], f"[{BIG}]", [BIG]),
        (Point, {"x": 1, "day": "2027-01-02"}, Point(1, date(2027, 1, 2))),
        (Strict, {"day": "2027-01-02"}, Strict(day=date(2027, 1, 2))),
        (Cleaned, {"day": "2027-01-02"}, Cleaned(day=date(2027, 1, 2))),
        (tuple[str, int], ["a", 1], ("a", 1)),
        (dict[int, bool], {"1": True}, {1: True}),
        (Cat | Dog, {"kind": "dog", "tricks": 2}, Dog(kind="dog", tricks=2)),
        (Any, {"a": [1.5, None, "2"]}, {"a": [1.5, None, "2"]}),
    ],
)
def test_arguments_arrive_as_meant(echo, annotation, sent, received):
    got = echo(annotation)(sent)
    assert (got, type(got)) == (received, type(received))


@pytest.mark.parametrize(
    ("annotation", "sent", "complaint"),
    [
        (int, "many", "x: must be a whole number"),
        (int, 1.5, "x: must be a whole number"),
        (int, "1.0000000000000000001", "x: must be a whole number"),
        (int, True, "x: must be a whole number"),
        (int, None, "x: must be a whole number"),
        (int, 2**53, "x: is too long for a JSON number"),
        (int, 1e21, "x: is too long for a JSON number"),
        (int | str, BIG, "x: is too long"),
        (Any, {"id": [BIG]}, "x.id.0: is too long"),
        (list[Point], [{"x": BIG, "day": "2027-01-02"}], "x.0.x: is too long"),
        (Decimal, 0.12345678901234568, "x: is too long"),
        (Decimal, BIG, "x: is too long"),
        (float, "NaN", "x: must be a number"),
        (float, "1e999", "x: must be a finite number"),
        (str, 7, "x: must be text"),
        (bool, 1, "x: must be true or false"),
        (bool, "yes", "x: must be true or false"),
        (datetime, 20270102, "x: must be text in ISO 8601 form"),
        (datetime, "2027", "x: must be text in ISO 8601 form"),
        (time, "03:04:05.1234567", "x: is more precise than a microsecond"),
        (Colour, "blue", "x: must be 'red'"),
        (Address, {"city": "Oslo", "titel": "Home"}, "x.titel: is not a known argument. Use: city, title"),
        (Address, "Oslo", "x: must be an object"),
        (Cat | Dog, {"kind": "cat", "lives": 1, "tricks": 1}, "is not a known argument"),
        (Cat | Dog, {"kind": "cat", "tricks": 1}, "x.tricks: is not a known argument"),
        (datetime | Literal["now"], "20270102", "x: must be text in ISO 8601 form"),
        (tuple[datetime, int], [20270102, 1], "x.0: must be text in ISO 8601 form"),
        (tuple[int, bool], [True, 1], "x.0: must be a whole number"),
        (dict[datetime, int], {"20270102": 1}, "x.20270102: must be in ISO 8601 form"),
        (dict[int, str], {"1": "a", "01": "b"}, "x.01: must be a whole number"),
        (list[Any], "[" * 70 + "]" * 70, "x: is nested too deeply"),
    ],
)
def test_arguments_that_would_change_are_refused(echo, annotation, sent, complaint):
    refused, message = failure(echo(annotation)(sent))
    assert refused == "invalid_arguments"
    assert complaint in message


def test_unknown_and_missing_arguments_are_named(open_page, tools):
    tools.tool(lambda query, limit=1: None, name="find")
    page = open_page(tools)
    assert failure(page.call("find", {"qurey": "a"}))[1] == "qurey: is not a known argument. Use: query, limit"
    assert failure(page.call("find", {}))[1] == "query: is required"


def test_a_flood_of_mistakes_gets_a_short_answer(echo):
    assert len(failure(echo(list[Annotated[int, Field(gt=0)]])([0] * 50_000))[1]) < 500


def test_nested_models_are_inlined_without_titles_or_null_unions(echo):
    assert echo(Person).schema["properties"]["x"]["properties"]["home"] == {
        "type": "object",
        "properties": {"city": {"type": "string"}, "title": {"type": "string"}},
        "required": ["city"],
        "additionalProperties": False,
    }


def test_an_optional_string_is_a_plain_string_that_still_takes_null(open_page, tools):
    @tools.tool
    def find(tag: str | None = None):
        return [tag]

    page = open_page(tools)
    assert page.tools()[0]["inputSchema"] == {
        "type": "object",
        "properties": {"tag": {"type": "string"}},
        "additionalProperties": False,
    }
    assert value(page.call("find", {"tag": None})) == value(page.call("find")) == [None]


def test_a_union_sits_under_its_key_with_no_references(echo):
    schema = echo(Annotated[Cat | Dog, Field(discriminator="kind")]).schema
    assert schema["type"] == "object"
    assert [each["properties"]["kind"]["enum"] for each in schema["properties"]["x"]["anyOf"]] == [["cat"], ["dog"]]
    assert "$" not in json.dumps(schema)


def test_a_pair_of_dates_is_an_array_of_two(echo):
    assert echo(tuple[date, date]).schema["properties"]["x"] == {
        "type": "array",
        "items": {"type": "string", "format": "date"},
        "minItems": 2,
        "maxItems": 2,
    }


def test_a_recursive_model_has_a_finite_schema(echo):
    send = echo(Category)
    tree = {"name": "a", "children": [{"name": "b", "children": [{"name": "c"}]}]}
    jsonschema.validate({"x": tree}, send.schema)
    assert send(tree).children[0].children[0].name == "c"
    assert "x.children.0.children.0.nme" in failure(send({"name": "a", "children": [{"children": [{"nme": "c"}]}]}))[1]


class And(BaseModel):
    op: Literal["and"]
    of: list["And | Or | int"]


class Or(BaseModel):
    op: Literal["or"]
    of: list["And | Or | int"]


def test_a_recursive_union_cannot_take_exponential_time(echo):
    send = echo(And | Or)
    trees = list(itertools.accumulate(range(25), lambda inner, _: {"op": "or", "of": [inner]}, initial=1))
    assert isinstance(send(trees[8]), Or)
    assert code(send(trees[25])) == "too_large"


def test_models_that_all_refer_to_each_other_keep_their_references(echo):
    names = [f"Model{n}" for n in range(9)]
    models = {name: create_model(name, **{each.lower(): (f"{each} | None", None) for each in names}) for name in names}
    for model in models.values():
        model.model_rebuild(_types_namespace=models)
    assert len(json.dumps(echo(models["Model0"]).schema)) < 10_000


def test_a_decimals_bounds_are_published(echo):
    schema = echo(Annotated[Decimal, Field(gt=0, decimal_places=2)]).schema["properties"]["x"]
    assert (schema["exclusiveMinimum"], schema["multipleOf"]) == (0, 0.01)


def test_listed_integers_that_a_browser_would_round_are_text(echo):
    assert echo(Literal[BIG, 1]).schema["properties"]["x"] == {"type": "string", "enum": [str(BIG), "1"]}


@pytest.fixture
def returning(open_page):
    def call(returned, *, raw=False, **settings):
        toolset = Toolset("results")
        toolset.tool(lambda: returned, name="get", description="Get.", raw=raw, read_only=True)
        return open_page(toolset, budgets=False, **settings).call("get")

    return call


@pytest.mark.parametrize(
    ("returned", "spelt"),
    [
        ('plain "text" é', 'plain "text" é'),
        ("", ""),
        (False, "false"),
        ({"id": BIG}, f'{{"id":{BIG}}}'),
        (Decimal("1.10"), '"1.10"'),
        ([AN_ID, Colour.RED], f'["{AN_ID}","red"]'),
        (datetime(2027, 1, 2, 3, 4), '"2027-01-02T03:04:00"'),
        (Point(1, date(2027, 1, 2)), '{"x":1,"day":"2027-01-02"}'),
        (Address(city="Oslo"), '{"city":"Oslo","title":null}'),
        ({"mean": float("nan"), "top": float("inf")}, '{"mean":null,"top":null}'),
        (
            [np.float32("nan"), np.float64("nan"), np.int64(BIG), np.array([[1.5, np.nan]])],
            f"[null,null,{BIG},[[1.5,null]]]",
        ),
        (np.datetime64("2027-01-02T03:04:05.123456789"), '"2027-01-02T03:04:05.123456789"'),
        ({"content": [{"type": "paragraph"}]}, '{"content":[{"type":"paragraph"}]}'),
        ({"title": "Empty", "content": []}, '{"title":"Empty","content":[]}'),
    ],
)
def test_results_become_one_text_block(returning, returned, spelt):
    assert returning(returned) == {"content": [{"type": "text", "text": spelt}]}


def test_none_is_empty_and_a_shaped_result_passes_through(returning):
    shaped = {"content": [{"type": "image", "data": "AA==", "mimeType": "image/png"}], "structuredContent": {"a": 1}}
    assert returning(None) == {"content": []}
    assert returning(shaped) == shaped


def test_raw_hands_over_the_value_with_long_integers_as_digits(returning):
    assert returning({"id": BIG, "n": [1, None]}, raw=True) == {"id": str(BIG), "n": [1, None]}
    assert returning("hi", raw=True) == "hi"
    assert returning({"once": map(str, [1])}, raw=True) == {"once": ["1"]}
    assert returning(None, raw=True) is None


@pytest.mark.parametrize("returned", [object(), "\ud800", b"\xff"])
def test_a_result_with_no_json_form_is_a_failure(returning, returned):
    assert code(returning(returned)) == "internal"


@pytest.mark.parametrize("raw", [False, True])
def test_a_long_list_is_cut_at_an_item(returning, raw):
    rows = [{"n": n} for n in range(10_000)]
    kept, note = returning(rows, raw=raw, limits=Limits(result_bytes=5000))["content"]
    shown = json.loads(kept["text"])
    assert 4500 < len(kept["text"]) + len(note["text"]) <= 5000
    assert shown == rows[: len(shown)]
    assert f"{10_000 - len(shown)} more" in note["text"]


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


@pytest.mark.parametrize("returned", ["é" * 600_000, {"rows": ["x" * 2**20]}, ["x" * 2**20], nested(65)], ids=range(4))
def test_any_other_result_past_a_limit_is_too_large(returning, returned):
    assert code(returning(returned)) == "too_large"


def test_calls_past_a_limit_are_too_large(echo):
    send = echo(Any)
    assert send(nested(63)) == nested(63)
    assert code(send(nested(64))) == code(send("x" * 2**20)) == "too_large"


json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**53) + 1, 2**53 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text()
    | st.text('[]{}"\\'),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text('ab[]{}"\\'), inner, max_size=4),
)


def depth_of(data):
    items = data.values() if isinstance(data, dict) else data if isinstance(data, list) else None
    return 0 if items is None else 1 + max(map(depth_of, items), default=0)


@given(json_values, st.integers(1, 4))
def test_nesting_is_measured_without_parsing(data, limit):
    assert nests_deeper(json.dumps(data).encode(), limit) == (depth_of(data) > limit)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    data=json_values, number=st.integers(), amount=st.decimals(allow_nan=False, allow_infinity=False), words=st.text()
)
def test_any_value_makes_the_round_trip(data, number, amount, words):
    toolset = Toolset("echo")

    @toolset.tool(description="Echo.", read_only=True)
    def echo(data: Any, number: int, amount: Decimal, words: str):
        return [data, number, amount, words]

    page = FakePage(Caller("7"), budgets=False).mount(toolset)
    sent = {"data": data, "number": str(number), "amount": str(amount), "words": words}
    assert json.loads(text(page.call("echo", sent))) == [data, number, str(amount), words]
