"""What the agent can do. The templates say where each toolset is offered."""

from typing import Annotated

from pywebmcp import Bound, Context, FromPage, ToolError, Toolset
from pywebmcp.demo.rendering import fragment
from pywebmcp.demo.storage import Note, Text, notebook

# Public, because this app has no sign-in. Untrusted, because a note may hold any text at all.
notes = Toolset("notes", public=True, untrusted_content=True)
editor = Toolset("editor", public=True, untrusted_content=True, enabled=lambda note_id: bool(notebook.get(note_id)))


@notes.tool(read_only=True)
def search_notes(ctx: Context, query: str) -> list[Note]:
    """Search the notes, and show the matches on the page.

    Args:
        query: Words that a note must contain. Empty lists every note.
    """
    show(ctx, "search_notes", f"Searched for “{query}”" if query else "Listed every note", query)
    return notebook.search(query)


@notes.tool
def add_note(ctx: Context, text: Text) -> Note:
    """Add a note.

    Args:
        text: The note. Its first line is its title.
    """
    note = notebook.add(text)
    show(ctx, "add_note", f"Added “{note.title}”")
    return note


@notes.tool(consequential=True, choices={"note_id": lambda: {note.id: note.title for note in notebook.search()}})
def delete_note(ctx: Context, note_id: int) -> str:
    """Delete a note for good.

    Args:
        note_id: The note to delete.
    """
    note = notebook.delete(note_id)
    if note is None:
        raise ToolError("That note has already been deleted.")
    ctx.page.swap(f"#editor-{note_id}", "")  # Closes its editor, if that is open, and save_note goes with it.
    show(ctx, "delete_note", f"Deleted “{note.title}”")
    return f"Deleted note {note_id}."


@editor.tool
def save_note(
    ctx: Context, note_id: Bound[int], draft: Annotated[Text, FromPage("textarea")], text: Text | None = None
) -> Note:
    """Save the note that is open in the editor.

    Args:
        text: New text for the whole note. Leave it out to save what the person has typed.
    """
    note = notebook.get(note_id)
    if note is None:
        raise ToolError("That note has been deleted.")
    if text and draft != note.text:
        raise ToolError(f"New text would wipe the person's unsaved typing. Save that first, without text: {draft}")
    note.text = text or draft
    if text:
        ctx.page.swap(f"#editor-{note_id} textarea", fragment("draft.html", note=note))
    show(ctx, "save_note", f"Saved “{note.title}”")
    return note


def show(ctx: Context, tool: str, what: str, query: str = "") -> None:
    """Redraw the list and the feed. Neither holds a text field, so nothing that the person is typing is lost."""
    notebook.record(what, tool)
    ctx.page.swap("#notes", fragment("notes.html", query=query))
    ctx.page.swap("#activity", fragment("activity.html"))
