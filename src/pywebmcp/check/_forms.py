"""Declarative forms. The browser passes over a bad attribute or a control without a word."""

from collections.abc import Iterator

from pywebmcp._core.checks import TOOL_NAME
from pywebmcp.check._facts import Control, Facts, Form
from pywebmcp.check._findings import Finding
from pywebmcp.check._spelling import meant
from pywebmcp.check._tools import NAME_RULE
from pywebmcp.client import Tool

_ON_FORM = ("toolname", "tooldescription", "tooltitle", "toolautosubmit")
_ON_CONTROL = ("toolparamdescription",)
_NOT_FIELDS = {"submit", "button", "reset", "fieldset", "output"}


def findings(facts: Facts, tools: list[Tool]) -> Iterator[Finding]:
    listed, taken = {tool.name: tool for tool in tools}, set(facts.registered)
    for form in facts.forms:
        name, description = form.attributes.get("toolname"), form.attributes.get("tooldescription")
        where = f"form {name}" if name else f"form {form.number} of the page"
        yield from _attributes(form.attributes, _ON_FORM, where)
        # pywebmcp withholds the description of a form of its own while that is hidden.
        if description is None and (name is None or "data-webmcp" in form.attributes):
            continue
        if name is None or description is None:
            missing = "toolname" if name is None else "tooldescription"
            yield Finding("form-incomplete", where, f"It has no {missing}, so it is no tool.", f"Add {missing}.")
        elif not TOOL_NAME.fullmatch(name):
            yield Finding("name-invalid", where, "The browser ignores a form with this toolname.", NAME_RULE)
        elif name in taken:
            message = "Another tool has this name, so the browser ignores one of them."
            yield Finding("form-duplicate", f"{where} (form {form.number} of the page)", message, "Rename one.")
        elif name not in listed:
            fix = "Give it a tooldescription that is not empty, and check in a browser with declarative WebMCP."
            yield Finding("form-ignored", where, "The browser does not list it.", fix)
        else:
            taken.add(name)
            yield from _submitting(form, where)
            schema = listed[name].input_schema
            properties = schema.get("properties") if isinstance(schema, dict) else None
            for control in form.controls:
                yield from _control(control, form, set(properties) if isinstance(properties, dict) else set(), where)


def _attributes(attributes: dict[str, str], known: tuple[str, ...], where: str) -> Iterator[Finding]:
    for name in attributes:
        bare = name.removeprefix("data-")
        if name not in known and bare.startswith("tool") and not bare.startswith(("tooltip", "toolbar")):
            right = meant(bare, known)
            if right or name == bare:
                fix = f"Write {right}." if right else f"Use only {', '.join(known)} here."
                yield Finding("form-attribute", where, f"The browser ignores the attribute {name}.", fix)


def _submitting(form: Form, where: str) -> Iterator[Finding]:
    automatic = form.attributes.get("toolautosubmit")
    if automatic is None and not (form.has_image_button or any(each.type == "submit" for each in form.controls)):
        message = "It has neither a submit button nor toolautosubmit, so every call fails."
        yield Finding("form-no-submit", where, message, "Add a submit button.")
    elif automatic is not None and automatic.lower() in ("false", "off", "no", "0"):
        message = f'toolautosubmit="{automatic}" still submits with no person.'
        yield Finding("form-attribute", where, message, "Remove the attribute.")


def _control(control: Control, form: Form, listed: set[str], where: str) -> Iterator[Finding]:
    name = control.attributes.get("name", "")
    shown = next((f' {at}="{control.attributes[at]}"' for at in ("name", "id") if control.attributes.get(at)), "")
    where = f"{where}, <{control.tag}{shown}>"
    yield from _attributes(control.attributes, _ON_CONTROL, where)
    if control.type == "hidden":
        if name in listed and "toolparamdescription" in control.attributes:
            message = "Its toolparamdescription lets an agent write this hidden field."
            yield Finding("form-hidden-writable", where, message, "Remove the attribute, unless that is meant.")
    elif name in listed or control.type in _NOT_FIELDS or control.tag == "object":
        return
    elif control.locked:
        message = "It is disabled or read-only, so the schema leaves it out."
        yield Finding("form-control-locked", where, message, "Enable it if an agent should fill it.")
    else:
        why, fix = _why_omitted(control, form)
        yield Finding("form-control-omitted", where, f"The schema leaves it out, since {why}.", fix)


def _why_omitted(control: Control, form: Form) -> tuple[str, str]:
    name = control.attributes.get("name")
    if not name:
        return "it has no name", "Give it a name."
    if control.type == "custom":
        return "it is a custom element", "Back it with a native control of that name, or register a tool by script."
    if control.type == "file":
        return "an agent cannot choose files", "Make it optional, or register a tool by script that takes the content."
    if sum(each.attributes.get("name") == name for each in form.controls) > 1:
        return "another control has its name", "Only radio buttons, or only checkboxes, may share a name."
    return "the browser does not support it", "Use an <input>, a <select> or a <textarea>."
