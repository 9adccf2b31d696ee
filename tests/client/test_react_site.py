"""A site made with the `usewebmcp` hook, in a browser with the API and under its polyfill."""

import subprocess

import pytest
from starlette.responses import Response

from pywebmcp.client import sync
from tests.support import NODE_MODULES, ROOT

APP = """
import { createElement, useState } from "react";
import { createRoot } from "react-dom/client";
import { useWebMCP } from "usewebmcp";

function Checkout({ count }) {
  useWebMCP({ name: "checkout", description: "Pay.", execute() { throw new Error(`No funds for ${count}.`); } });
  return null;
}
function Cart() {
  const [count, setCount] = useState(0);
  useWebMCP({
    name: "add",
    description: "Add items.",
    inputSchema: { type: "object", properties: { by: { type: "integer" } }, required: ["by"] },
    execute({ by }) { setCount(count + by); return { count: count + by }; },
  });
  return count ? createElement(Checkout, { count }) : null;
}
createRoot(document.querySelector("main")).render(createElement(Cart));
"""


@pytest.mark.parametrize("which", ["page", "plain_page"])
def test_its_tools_are_listed_called_and_followed(foreign, request, which):
    bundle = subprocess.check_output([NODE_MODULES / ".bin/esbuild", "--bundle"], input=APP.encode(), cwd=ROOT)
    polyfill = "<script src=/npm/@mcp-b/webmcp-polyfill/dist/index.iife.js></script>" * (which == "plain_page")
    tab = sync.attach(request.getfixturevalue(which))
    script = Response(bundle, media_type="text/javascript")
    tab.goto(foreign(f"{polyfill}<main></main><script src=/app></script>", app=script))

    assert tab.wait_for("add").input_schema["required"] == ["by"]
    assert tab.call("add", {"by": 2}).value == {"count": 2}
    refused = tab.call(tab.wait_for("checkout"))
    assert (refused.ok, "No funds for 2." in refused.text) == (False, True)
