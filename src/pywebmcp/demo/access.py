"""Who is asking, and what they may do. Tools, forms and templates all ask this one policy."""

from starlette.requests import Request

from pywebmcp import Caller
from pywebmcp.permissions import Policy, Resource, allow

PEOPLE = {"a": "Person A", "b": "Person B"}
WORKSPACES = {"home": "Home", "work": "Work"}
ROLES = {"editor": "Editor", "viewer": "Viewer"}

# Each person's role in each workspace.
roles = {("a", "home"): "editor", ("a", "work"): "editor", ("b", "home"): "viewer", ("b", "work"): "editor"}

note = Resource("note", collection=["list", "create"], instance=["update", "delete"])
policy = Policy({"viewer": [allow(note.list)], "editor": [allow(note)]})


def identify(request: Request) -> Caller:
    """Believes plain cookies, so anyone can be anyone. A real app reads its signed-in session here."""
    person, workspace = request.cookies.get("person", ""), request.cookies.get("workspace", "")
    person = person if person in PEOPLE else "a"
    workspace = workspace if workspace in WORKSPACES else "home"
    return Caller(person, tenant=workspace, roles={roles[person, workspace]})


def seat(caller: Caller) -> str:
    """Forms carry this, so that a tab from before a switch cannot post as the new person or into the new workspace."""
    return f"{caller.id}.{caller.tenant}"
