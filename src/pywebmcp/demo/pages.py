"""What the person can do, with plain links and forms."""

from pydantic import TypeAdapter, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from pywebmcp.demo.rendering import fragment
from pywebmcp.demo.storage import MAX_LENGTH, Text, notebook


async def home(request: Request) -> Response:
    note = notebook.get(request.path_params.get("id", 0))
    if request.path_params and note is None:
        return go_home()
    return HTMLResponse(fragment("page.html", note=note, query=request.query_params.get("query", "")))


async def add(request: Request) -> Response:
    note = notebook.add(await posted_text(request))
    notebook.record(f"Added “{note.title}”")
    return go_home()


async def save(request: Request) -> Response:
    text = await posted_text(request)
    # If the note was deleted in another tab, what the person typed becomes a new one.
    note = notebook.get(request.path_params["id"]) or notebook.add(text)
    note.text = text
    notebook.record(f"Saved “{note.title}”")
    return go_home()


async def delete(request: Request) -> Response:
    if note := notebook.delete(request.path_params["id"]):
        notebook.record(f"Deleted “{note.title}”")
    return go_home()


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
