"""The command line."""

import argparse
import importlib
import os
import sys
import tempfile
import time
from pathlib import Path

from stress.run import Run

PARTS = ("model", "load", "fuzz", "firefox")


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/stress", description="Stress pywebmcp on loopback.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}, or fuzz.TARGET; by default, all")
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="chooses every random step (1)")
    parser.add_argument("--scale", type=float, default=1, metavar="X", help="run X times the full size (1)")
    parser.add_argument("--list", action="store_true", help="name the parts that would run")
    options = parser.parse_args()
    for name in options.parts:
        module = Path(__file__).parent.joinpath(*name.split("."))
        if name not in PARTS and not (name.startswith("fuzz.") and module.with_suffix(".py").exists()):
            parser.error(f"no part is named {name!r}. Choose from: {', '.join(PARTS)}")
    if not 0 < options.scale <= 100:
        parser.error("--scale must be above 0 and at most 100")
    if options.list:
        print(*options.parts or PARTS)
        return 0

    failed = False
    for name in options.parts or PARTS:
        with tempfile.TemporaryDirectory(prefix="pywebmcp-stress-") as folder:
            os.environ["XDG_STATE_HOME"] = folder
            print(f"[{name}] seed {options.seed}, scale {options.scale:g}", flush=True)
            run, began = Run(options.seed, options.scale, Path(folder)), time.monotonic()
            try:
                importlib.import_module(f"stress.{name}").stress(run)
            except BaseException as error:
                run.fault("the run did not finish", repr(error))
                raise
            finally:
                print(run.report(time.monotonic() - began), flush=True)
            failed |= bool(run.faults)
    return int(failed)


sys.exit(main())
