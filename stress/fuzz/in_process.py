"""The rules for a target that is called directly."""

import logging
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler

from stress.fuzz.probe import MOST_SECONDS, brief, place_of
from stress.run import Run


@contextmanager
def trying(run: Run, target: str, given: object, *refusals: type[Exception]) -> Iterator[None]:
    """The block may raise only `refusals`, may log no error, and must be quick."""
    log, logger = BufferingHandler(1000), logging.getLogger("pywebmcp")
    logger.addHandler(log)
    run.counts[f"{target}: inputs"] += 1
    began, problems = time.process_time(), []
    try:
        yield
    except refusals:
        pass
    except Exception:
        problems.append(traceback.format_exc())
    finally:
        logger.removeHandler(log)
    seconds = time.process_time() - began
    for problem in problems + [log.format(each) for each in log.buffer if each.levelno >= logging.ERROR]:
        run.fault(f"an unhandled exception, {place_of(problem)}", f"{target} {brief(given)}\n{problem[-900:]}")
    if seconds > MOST_SECONDS:
        run.fault(f"{target}: too slow", f"{seconds:.1f} s for {brief(given)}")
