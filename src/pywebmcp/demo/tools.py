"""What the agent can do. The templates say where each toolset is offered."""

from typing import Annotated

from pywebmcp import Bound, Caller, Context, FromPage, ToolError, Toolset
from pywebmcp.demo.access import policy
from pywebmcp.demo.rendering import fragment
from pywebmcp.demo.storage import Note, Text, notebook_of

# Untrusted, because a note may hold any text at all.
notes = Toolset("notes", untrusted_content=True)
editor = Toolset("editor", untrusted_content=True, enabled=lambda caller, note_id: note_id in titles(caller))


def titles(caller: Caller) -> dict[int, str]:
    return {note.id: note.title for note in notebook_of(caller).search()}


@notes.tool(read_only=True, permission=policy.permission("note.list"))
def search_notes(ctx: Context, caller: Caller, query: str) -> list[Note]:
    """Search the notes of this workspace, and show the matches on the page.

    Args:
        query: Words that a note must contain. Empty lists every note.
    """
    show(ctx, caller, "search_notes", f"Searched for “{query}”" if query else "Listed every note", query)
    return notebook_of(caller).search(query)


@notes.tool(permission=policy.permission("note.create"))
def add_note(ctx: Context, caller: Caller, text: Text) -> Note:
    """Add a note.

    Args:
        text: The note. Its first line is its title.
    """
    note = notebook_of(caller).add(text)
    show(ctx, caller, "add_note", f"Added “{note.title}”")
    return note


@notes.tool(
    permission=policy.permission("note.delete"),
    choices={"note_id": titles},
    confirm=lambda caller, note_id: f"Delete “{titles(caller)[note_id]}”?",
)
def delete_note(ctx: Context, caller: Caller, note_id: int) -> str:
    """Delete a note for good.

    Args:
        note_id: The note to delete.
    """
    note = notebook_of(caller).delete(note_id)
    if note is None:
        raise ToolError("That note has already been deleted.")
    ctx.page.swap(f"#editor-{note_id}", "")  # Closes its editor, if that is open, and save_note goes with it.
    show(ctx, caller, "delete_note", f"Deleted “{note.title}”")
    return f"Deleted note {note_id}."


@editor.tool(permission=policy.permission("note.update"))
def save_note(
    ctx: Context,
    caller: Caller,
    note_id: Bound[int],
    draft: Annotated[Text, FromPage("textarea")],
    text: Text | None = None,
) -> Note:
    """Save the note that is open in the editor.

    Args:
        text: New text for the whole note. Leave it out to save what the person has typed.
    """
    note = notebook_of(caller).get(note_id)
    if note is None:
        raise ToolError("That note has been deleted.")
    if text and draft != note.text:
        raise ToolError(f"New text would wipe the person's unsaved typing. Save that first, without text: {draft}")
    note.text = text or draft
    if text:
        ctx.page.swap(f"#editor-{note_id} textarea", fragment("draft.html", caller, note=note))
    show(ctx, caller, "save_note", f"Saved “{note.title}”")
    return note


def show(ctx: Context, caller: Caller, tool: str, what: str, query: str = "") -> None:
    """Redraw the list and the feed. Neither holds a text field, so nothing that the person is typing is lost."""
    notebook_of(caller).record(caller, what, tool)
    ctx.page.swap("#notes", fragment("notes.html", caller, query=query))
    ctx.page.swap("#activity", fragment("activity.html", caller))
