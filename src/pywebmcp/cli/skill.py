"""`pywebmcp skill`: prints or installs the guide for coding agents that ships in the package."""

from argparse import Namespace
from importlib.resources import files

from pywebmcp.cli._errors import CommandError


def run(args: Namespace) -> int:
    text = files("pywebmcp").joinpath(".agents/skills/pywebmcp/SKILL.md").read_text("utf-8")
    if args.install is None:
        print(text, end="")
        return 0
    target = args.install / "pywebmcp" / "SKILL.md"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text, "utf-8")
    except OSError as error:
        raise CommandError(f"cannot write {target}: {error.strerror}.") from None
    print(f"Wrote {target}")
    return 0
