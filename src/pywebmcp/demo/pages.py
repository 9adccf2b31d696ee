"""What the person can do, with plain links and forms."""

from pydantic import TypeAdapter, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from pywebmcp import Caller
from pywebmcp.demo.access import identify, policy, seat
from pywebmcp.demo.rendering import fragment
from pywebmcp.demo.storage import MAX_LENGTH, Text, notebook_of


async def home(request: Request) -> Response:
    caller = permitted(request, "note.list")
    note = notebook_of(caller).get(request.path_params.get("id", 0))
    if request.path_params and not (note and policy.can(caller, "note.update")):
        return go_home()
    return HTMLResponse(fragment("page.html", caller, note=note, query=request.query_params.get("query", "")))


async def add(request: Request) -> Response:
    caller = permitted(request, "note.create")
    notebook = notebook_of(caller)
    note = notebook.add(await posted_text(request))
    notebook.record(caller, f"Added “{note.title}”")
    return go_home()


async def save(request: Request) -> Response:
    caller = permitted(request, "note.update")
    notebook, text = notebook_of(caller), await posted_text(request)
    # If the note was deleted in another tab, what the person typed becomes a new one.
    note = notebook.get(request.path_params["id"]) or notebook.add(text)
    note.text = text
    notebook.record(caller, f"Saved “{note.title}”")
    return go_home()


async def delete(request: Request) -> Response:
    caller = permitted(request, "note.delete")
    notebook = notebook_of(caller)
    if note := notebook.delete(request.path_params["id"]):
        notebook.record(caller, f"Deleted “{note.title}”")
    return go_home()


def sender(request: Request) -> Caller:
    caller = identify(request)
    if request.query_params.get("as") not in (None, seat(caller)):
        raise HTTPException(409, "That page was for another person or workspace. Go back and reload it.")
    return caller


def permitted(request: Request, action: str) -> Caller:
    caller = sender(request)
    if not policy.can(caller, action):
        raise HTTPException(403, "Your role does not allow that. Go back and reload the page.")
    return caller


async def posted_text(request: Request) -> str:
    async with request.form(max_files=0) as form:
        text = str(form.get("text", "")).replace("\r\n", "\n")  # Forms send CRLF, but tools read LF from the page.
    try:
        return TypeAdapter[str](Text).validate_python(text)
    except ValidationError:
        raise HTTPException(422, f"A note needs 1 to {MAX_LENGTH} characters. Go back and try again.") from None


def go_home() -> Response:
    return RedirectResponse("/", status_code=303)


routes = [
    Route("/", home),
    Route("/notes", add, methods=["POST"]),
    Route("/notes/{id:int}", home),
    Route("/notes/{id:int}", save, methods=["POST"]),
    Route("/notes/{id:int}/delete", delete, methods=["POST"]),
]
