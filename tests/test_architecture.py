"""Imports point one way, as the diagram in docs/architecture.md shows."""

import ast
import sys
from graphlib import TopologicalSorter

from tests.support import ROOT

PACKAGE = ROOT / "src/pywebmcp"

# What every part may use: the core, and what the base install brings.
COMMON = {"_core", "_extras"}
BASE_LIBRARIES = {
    *("bs4", "docstring_parser", "jsonschema", "markupsafe", "platformdirs"),
    *("pydantic", "pydantic_core", "referencing", "typing_extensions"),
}

# Each part, with the other parts and the further libraries that it may import. `__init__` is the package's top level.
ALLOWED = {
    "_core": ("", ""),
    "_extras": ("", ""),
    "_chrome": ("", ""),
    "__init__": ("", ""),
    "stores": ("", "redis"),
    "permissions": ("", ""),
    "dashboard": ("", "duckdb narwhals sqlglot"),
    "_web": ("stores", "starlette"),
    "_live": ("stores _web", ""),
    "starlette": ("_web", "starlette"),
    "fastapi": ("__init__ _web starlette", "anyio fastapi starlette"),
    "flask": ("_web", "flask flask_login flask_wtf werkzeug wtforms"),
    "django": ("_web", "asgiref django jinja2"),
    "nicegui": ("_live", "nicegui"),
    "streamlit": ("_live", "streamlit"),
    "anywidget": ("_live", "anywidget marimo traitlets"),
    "pyodide": ("_live", ""),
    "client": ("_chrome", "playwright"),
    "bridge": ("client", "mcp mcp_types playwright starlette"),
    "check": ("_web client", "playwright"),
    "ai": ("client", "pydantic_ai"),
    "evals": ("ai client", "pydantic_ai"),
    "testing": ("_web client", ""),
    "_pytest_plugin": ("__init__ client testing", "playwright pytest"),
    "demo": ("__init__ dashboard permissions starlette", "jinja2 plotly starlette vega_datasets"),
    "cli": (
        "__init__ _chrome ai bridge check client demo evals starlette",
        "jinja2 playwright pydantic_ai starlette uvicorn watchfiles",
    ),
    "__main__": ("cli", ""),
}


def part_of(names):
    """The part that holds a module, given its names below the package. An adapter belongs to its host."""
    part, *rest = names or ["__init__"]
    if part == "_adapters" and rest:
        return rest[0]
    return part if (PACKAGE / part).is_dir() or (PACKAGE / f"{part}.py").exists() else "__init__"


def imports_of(path):
    """Each dotted name that a file imports, also inside functions and for type checking alone."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{'.' * node.level}{node.module}.{each.name}" for each in node.names)


def test_each_part_imports_only_what_it_may():
    wrong = []
    for path in PACKAGE.rglob("*.py"):
        part = part_of(path.relative_to(PACKAGE).with_suffix("").parts)
        assert part in ALLOWED, "Say in ALLOWED what this new part may import."
        parts, libraries = (set(each.split()) for each in ALLOWED[part])
        for name in imports_of(path):
            top, *rest = name.split(".")
            if top == "pywebmcp":
                is_allowed = part_of(rest) in {part, *COMMON, *parts}
            else:
                is_allowed = top in sys.stdlib_module_names or top in BASE_LIBRARIES | libraries
            if not is_allowed:
                wrong.append(f"{path.relative_to(PACKAGE)} imports {name}")
    assert wrong == []


def test_what_is_allowed_has_no_cycle():
    graph = {part: {*parts.split(), *(() if part in COMMON else COMMON)} for part, (parts, _) in ALLOWED.items()}
    TopologicalSorter(graph).prepare()
