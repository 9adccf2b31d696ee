"""A reading list. From the repository's root: uvicorn examples.fastapi_app.app:app"""

import hashlib
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Cookie, Depends, FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse
from markupsafe import Markup
from pydantic import BaseModel, Field

from pywebmcp import Caller, Context, Toolset
from pywebmcp.fastapi import WebMCP

_folder = TemporaryDirectory()  # The list lasts as long as the process.


def database() -> Iterator[sqlite3.Connection]:
    """One transaction: committed, unless the route or the tool fails."""
    with closing(sqlite3.connect(Path(_folder.name, "books.db"), check_same_thread=False)) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS books (id INTEGER PRIMARY KEY, reader, title, finished DEFAULT 0)")
        yield db


def current_reader(response: Response, reader: Annotated[str | None, Cookie()] = None) -> str:
    """Each browser is its own reader. A real app would check a sign-in here."""
    if reader is None:
        reader = secrets.token_urlsafe()
        response.set_cookie("reader", reader, httponly=True)
    return reader


Database = Annotated[sqlite3.Connection, Depends(database)]
Reader = Annotated[str, Depends(current_reader)]


class NewBook(BaseModel):
    title: str = Field(min_length=1, description="The book's title.")


class Book(NewBook):
    id: int
    finished: bool


# The API that the app already had.
api = APIRouter(prefix="/api/books")


@api.get("")
def list_books(db: Database, reader: Reader) -> list[Book]:
    """List the books on the reading list."""
    rows = db.execute("SELECT id, title, finished FROM books WHERE reader = ?", [reader])
    return [Book(id=id, title=title, finished=finished) for id, title, finished in rows]


@api.post("", status_code=201)
def add_book(book: NewBook, db: Database, reader: Reader) -> Book:
    """Add a book to the reading list."""
    [id] = db.execute("INSERT INTO books (reader, title) VALUES (?, ?) RETURNING id", [reader, book.title]).fetchone()
    return Book(id=id, title=book.title, finished=False)


# A tool of its own, with the same dependencies.
books = Toolset("books")


@books.tool
def finish_books(ctx: Context, db: Database, reader: Reader, book_ids: list[int]) -> None:
    """Mark books as finished: all of them, or none."""
    for id in book_ids:
        if not db.execute("UPDATE books SET finished = 1 WHERE id = ? AND reader = ?", [id, reader]).rowcount:
            raise HTTPException(404, f"There is no book {id}.")
    ctx.page.swap("ul", as_html(list_books(db, reader)))


def identify(reader: Reader) -> Caller:
    # A mount's token is readable, and this cookie is a secret.
    return Caller(hashlib.sha256(reader.encode()).hexdigest(), user=reader)


app = FastAPI()
app.include_router(api)
webmcp = WebMCP(app, [books], identify=identify)
webmcp.expose(books, list_books)
webmcp.expose(books, add_book)


def as_html(shelf: list[Book]) -> Markup:
    item = Markup("<li>{}{}</li>")
    return Markup("<ul>{}</ul>").format(Markup().join(item.format(each.title, " ✓" * each.finished) for each in shelf))


@app.get("/", response_class=HTMLResponse)
async def index(request: Request, caller: Annotated[Caller, Depends(webmcp.identify)], db: Database) -> str:
    shelf = as_html(await run_in_threadpool(list_books, db, caller.user))
    tools = await webmcp.render(request, books)
    return f"<!doctype html><title>Reading list</title>{webmcp.script(request)}<h1>Reading list</h1>{shelf}{tools}"
