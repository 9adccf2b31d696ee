"""Runs the file and finds its toolsets."""

import sys
import traceback
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path

from pywebmcp import SetupError, Toolset

_MACHINERY = ("<frozen importlib", str(Path(__file__).parents[2] / "_"), str(Path(__file__).parent))


def load_toolsets(file: Path) -> list[Toolset]:
    """The file is imported, so its `if __name__ == "__main__"` block does not run."""
    root = next((folder for folder in file.parents if not (folder / "__init__.py").exists()), file.parent)
    name = ".".join(file.relative_to(root).with_suffix("").parts)
    sys.path[:0] = [str(root), str(file.parent)]
    # Cached bytecode is dated to the second, so it could hide the later of two quick saves.
    sys.dont_write_bytecode = True
    if name in sys.modules:
        name += "_"  # A file called calendar.py must not replace the module that the server is using.
    loader = SourceFileLoader(name, str(file))
    spec = spec_from_loader(name, loader)
    assert spec is not None
    module = sys.modules[name] = module_from_spec(spec)
    loader.exec_module(module)
    toolsets = list(dict.fromkeys(each for each in vars(module).values() if isinstance(each, Toolset)))
    if not toolsets:
        raise SetupError(f'{file.name} has no Toolset at its top level. Start with: tools = Toolset("tools")')
    return toolsets


def describe(error: BaseException) -> str:
    """The error's traceback, without the frames of this library and of the import system."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(_MACHINERY)]
    return "".join(report.format()).rstrip()
