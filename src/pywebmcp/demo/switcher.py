"""Stands in for signing in and for an admin's page. In a real app, nobody picks their own role."""

from collections.abc import Container

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from pywebmcp.demo.access import PEOPLE, ROLES, WORKSPACES, roles
from pywebmcp.demo.pages import go_home, sender


async def switch_person(request: Request) -> Response:
    response = go_home()
    response.set_cookie("person", await chosen(request, PEOPLE), httponly=True)
    return response


async def switch_workspace(request: Request) -> Response:
    response = go_home()
    response.set_cookie("workspace", await chosen(request, WORKSPACES), httponly=True)
    return response


async def change_role(request: Request) -> Response:
    caller = sender(request)
    roles[caller.id, str(caller.tenant)] = await chosen(request, ROLES)
    # Calls obey the new role already. This makes open tabs list the right tools too.
    request.app.state.webmcp.invalidate(caller=caller.id, tenant=caller.tenant)
    return go_home()


async def chosen(request: Request, options: Container[str]) -> str:
    async with request.form(max_files=0) as form:
        choice = str(form.get("choice"))
    if choice not in options:
        raise HTTPException(422, "That is not one of the choices.")
    return choice


routes = [
    Route("/person", switch_person, methods=["POST"]),
    Route("/workspace", switch_workspace, methods=["POST"]),
    Route("/role", change_role, methods=["POST"]),
]
