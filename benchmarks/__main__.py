"""The command line."""

import argparse
import importlib
import os
import tempfile

from benchmarks import report
from benchmarks.groups import GROUPS


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description="Measure pywebmcp beside its peers.")
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"{', '.join(GROUPS)}; by default, all")
    parser.add_argument("--scale", type=float, default=1, metavar="N", help="take N times as many samples")
    parser.add_argument("--size", type=int, default=1, metavar="N", help="make the large inputs N times as large")
    options = parser.parse_args()
    if unknown := [name for name in options.groups if name not in GROUPS]:
        parser.error(f"no group is named {unknown[0]!r}. Choose from: {', '.join(GROUPS)}")
    if not (0 < options.scale <= 100 and 0 < options.size <= 100):
        parser.error("--scale and --size must be above 0 and at most 100")

    with tempfile.TemporaryDirectory(prefix="pywebmcp-bench-") as state:
        # Before any group is imported, as fastmcp and the workload read their settings on import.
        os.environ.update(XDG_STATE_HOME=state, FASTMCP_CHECK_FOR_UPDATES="off", FASTMCP_TELEMETRY_MODE="off")
        os.environ["PYWEBMCP_BENCH_SIZE"] = str(options.size)
        print(report.environment())
        rows = []
        for name in options.groups or GROUPS:
            print(f"\n[{name}]")
            for row in importlib.import_module(f"benchmarks.groups.{name}").run(options.scale):
                print(report.describe(row), flush=True)
                rows.append(row)
        print(f"\n{report.summary(rows)}")


main()
