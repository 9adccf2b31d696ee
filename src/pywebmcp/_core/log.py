"""The library's logger, and the ids under which faults are logged."""

import logging
import secrets

logger = logging.getLogger("pywebmcp")


def log_fault(where: str, error: BaseException) -> str:
    """Log an exception that the agent must not see, and return the id that it may see instead."""
    fault_id = secrets.token_hex(6)
    logger.error("%s failed (error id %s)", where, fault_id, exc_info=error)
    return fault_id
