"""What pywebmcp adds to pydantic's own start, in fresh processes."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial

from benchmarks.report import FLOOR, OURS, Row, above_floor
from benchmarks.timing import medians

_ONE_MODEL = """
import pydantic
class Pair(pydantic.BaseModel):
    a: int
    b: int
assert list(Pair.model_fields) == ["a", "b"]
"""
_ONE_TOOL = """
import pywebmcp
ledgers = pywebmcp.Toolset("ledgers")
@ledgers.tool(read_only=True)
def add(a: int, b: int) -> int:
    "Add two whole numbers."
    return a + b
assert list(ledgers.tools) == ["add"]
"""
_ROWS = (
    ("`import pywebmcp` (floor: `import pydantic`)", "import pydantic", "import pywebmcp", 20),
    ("Import and declare one tool (floor: import pydantic and define one model)", _ONE_MODEL, _ONE_TOOL, None),
)


def run(scale: float) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as bytecode:
        for title, theirs, ours, at_most in _ROWS:
            samplers = {FLOOR: partial(_seconds, theirs, bytecode), OURS: partial(_seconds, ours, bytecode)}
            yield Row(title, "ms", medians(samplers, 21 * scale), above_floor, at_most)


def _seconds(code: str, bytecode: str) -> float:
    """Wall time of `code` alone, without the interpreter's start. The warm-up run fills `bytecode`."""
    timed = f"import time\nbegan = time.perf_counter()\n{code}\nprint(time.perf_counter() - began)"
    environment = {**os.environ, "PYTHONPYCACHEPREFIX": bytecode, "PYTHONDONTWRITEBYTECODE": ""}
    return float(subprocess.check_output([sys.executable, "-c", timed], env=environment, timeout=60))
