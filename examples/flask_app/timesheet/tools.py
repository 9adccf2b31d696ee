from typing import Annotated

from flask_login import current_user
from pydantic import Field

from pywebmcp import Toolset

from .extensions import webmcp

reports = webmcp.add(Toolset("reports"))
# Apart from `reports`, which is mounted: a form is already its tool's place on the page.
entries = webmcp.add(Toolset("entries"))


@reports.tool(read_only=True)
def total_hours() -> dict[str, float]:
    """Give the hours logged on each of your projects."""
    return current_user.hours


@entries.tool(choices={"project": lambda: list(current_user.hours)})
def log_hours(project: str, hours: Annotated[float, Field(gt=0, le=24)]) -> str:
    """Log time on a project.

    Args:
        project: The project that you worked on.
        hours: How many hours you worked, such as 1.25.
    """
    current_user.hours[project] += hours
    return f"Logged {hours:g} h on {project}."
