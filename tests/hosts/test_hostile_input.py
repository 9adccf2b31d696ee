"""Faults that fuzzing found (`scripts/stress fuzz`)."""

import json
import re
from contextlib import closing
from html import unescape
from http.client import HTTPConnection
from typing import Literal

import pytest
from pydantic import BaseModel, create_model

from pywebmcp import Toolset
from pywebmcp.testing import FakePage
from tests.support import PATIENCE, code, failure, text

FORM = "application/x-www-form-urlencoded"
Wide = create_model("Wide", **{f"field{number}": int for number in range(100)})


class Link(BaseModel):
    kind: Literal["link"] = "link"
    next: "Link | Knot | None" = None


class Knot(BaseModel):
    kind: Literal["knot"] = "knot"
    next: "Link | Knot | None" = None


def calling(function, args, **options):
    toolset = Toolset("tools", public=True, description="A tool.")
    toolset.tool(function, name="tool", **options)
    return FakePage().mount(toolset).call("tool", args)


def nested(key, depth):
    return json.loads(f'{{"{key}":' * depth + "null" + "}" * depth)


@pytest.fixture
def server(make_site, serve):
    """Sends requests to a site with one form, whose tool has run as often as `ran` says."""
    notes = Toolset("notes", description="A tool.")
    notes.tool(lambda text="": ran.append(text), name="add")
    site, ran = make_site(notes).page("<form {{ webmcp_form('notes', 'add') }}></form>"), []
    with closing(HTTPConnection(serve(site.app).removeprefix("http://"), timeout=PATIENCE)) as connection:
        connection.request("GET", "/")
        action = unescape(re.search(r'action="(.*?)"', connection.getresponse().read().decode())[1])

        def post(body, kind, path=action):
            connection.request("POST", path, body, {"content-type": kind, "accept": "application/json"})
            return json.load(connection.getresponse())["result"]

        post.token, post.ran = action.partition("token=")[2], ran
        yield post


@pytest.mark.parametrize("host", ["starlette"])
def test_a_write_with_malformed_mounts_is_refused_before_it_runs(server):
    message = {"token": server.token, "tool": "add", "id": "1", "mounts": [False]}
    assert code(server(json.dumps(message), "application/json", "/webmcp/call")) == "invalid_arguments"
    assert server.ran == []


@pytest.mark.parametrize("host", ["flask"])
def test_a_part_with_no_name_is_an_unknown_argument(server):
    body = "--edge\r\nContent-Disposition: form-data\r\n\r\nText\r\n--edge--\r\n"
    assert code(server(body, "multipart/form-data; boundary=edge")) == "invalid_arguments"


@pytest.mark.parametrize("host", ["django-wsgi"])
def test_broken_multipart_data_is_the_senders_mistake(server):
    assert code(server("9" * 5000, "multipart/form-data; boundary=edge")) == "invalid_arguments"


@pytest.mark.parametrize("pattern", ["a{9999999999}", "(" * 2000], ids=["count", "depth"])
def test_a_pattern_that_python_cannot_compile_is_not_a_regex(pattern):
    schema = {"type": "object", "properties": {"a": {"type": "string", "format": "regex"}}}
    assert code(calling(lambda a: None, {"a": pattern}, input_schema=schema)) == "invalid_arguments"


@pytest.mark.parametrize("host", ["starlette"])
def test_a_form_with_no_files_is_refused_by_its_length_before_it_is_read(server):
    assert "Content-Length" in failure(server(iter([b"text=a"]), FORM))[1]
    assert code(server("&" * 4 * 2**20, FORM)) == "too_large"  # Once read, it would be an empty form.


def test_a_schema_whose_branches_recur_is_refused_in_bounded_time():
    rule = {"$ref": "#/$defs/rule"}
    branches = [{"type": "object", "properties": {"a": dict(rule)}} for _ in range(2)]
    schema = {"type": "object", "properties": {"a": rule}, "$defs": {"rule": {"oneOf": branches}}}
    assert code(calling(lambda a: None, nested("a", 60), input_schema=schema)) == "too_large"


def test_models_that_recur_under_one_key_are_refused_in_bounded_time():
    def follow(next: Link | Knot):
        return "Ran."

    assert code(calling(follow, nested("next", 60))) == "too_large"
    assert text(calling(follow, nested("next", 5))) == "Ran."


def test_mistakes_that_would_take_gigabytes_to_describe_are_not_described():
    def take(table: dict[str, list[int]] | None = None, rows: list[Wide] | None = None):
        return "Ran."

    assert code(calling(take, {"table": {"k" * 100_000: [None] * 5000}})) == "too_large"
    assert code(calling(take, {"rows": [{}] * 10_000})) == "too_large"
    assert "Thousands" in failure(calling(take, {"table": {"k": [None] * 30_000}}))[1]
    assert text(calling(take, {"table": {"k": [0] * 300_000}})) == "Ran."
