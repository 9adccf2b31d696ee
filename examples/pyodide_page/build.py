"""Builds a static site: `python build.py site`. It needs npm and uv."""

import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
PYODIDE = "314.0.8"
FOR_PYODIDE = ("--python-platform", "wasm32-pyemscripten_2026_0", "--python-version", "3.14", "--only-binary", ":all:")


def fetch_pyodide(folder: Path) -> None:
    """Unpack the interpreter, unless it is there."""
    if folder.exists():
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as work:
        subprocess.run(["npm", "pack", "--silent", f"pyodide@{PYODIDE}"], cwd=work, check=True)
        with tarfile.open(next(Path(work).glob("*.tgz"))) as archive:
            archive.extractall(work, filter="data")
        try:
            Path(work, "package").rename(folder)
        except OSError:
            if not folder.exists():  # Otherwise another build got there first.
                raise


def pack_packages(site: Path) -> None:
    """This checkout's wheel and the wasm builds of what it depends on, as one archive."""
    uv = [sys.executable, "-m", "uv", "--quiet"]
    with tempfile.TemporaryDirectory() as work:
        subprocess.run([*uv, "build", "--wheel", "--out-dir", work, HERE.parents[1]], check=True)
        wheel, packages = next(Path(work).glob("*.whl")), Path(work, "packages")
        install = [*uv, "pip", "install", "--target", str(packages), *FOR_PYODIDE]
        # Its other dependencies serve other hosts, and every visitor would have to download them.
        subprocess.run([*install, "--no-deps", wheel], check=True)
        subprocess.run([*install, "pydantic", "docstring-parser"], check=True)
        shutil.make_archive(str(site / "packages"), "tar", packages)


if __name__ == "__main__":
    site = Path(sys.argv[1]).resolve()
    fetch_pyodide(site / "pyodide")
    pack_packages(site)
    for name in ("index.html", "start.js", "app.py"):
        shutil.copy(HERE / name, site)
