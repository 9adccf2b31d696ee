"""A form that posts to one of the app's own views, made a tool with no change to that view."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from markupsafe import Markup

from pywebmcp._core.checks import check_known, check_value
from pywebmcp._core.context import Context
from pywebmcp._core.errors import SetupError
from pywebmcp._core.flow import NO_KEYWORDS, Flow
from pywebmcp._web import html
from pywebmcp._web.site import Site


class FormTool(NamedTuple):
    """What the template tag was given, and each field's description by its HTML name."""

    name: str
    description: Any
    title: Any
    autosubmit: bool
    fields: dict[str, str]

    @classmethod
    def of(cls, given: Mapping[str, Any], autosubmit: bool, fields: dict[str, str]) -> "FormTool":
        check_known(given, ("name", "description", "title"), "argument of webmcp_form")
        return cls(given.get("name", ""), given.get("description"), given.get("title"), autosubmit, fields)


def field_description(label: object, help_text: object) -> str:
    """Labels and help texts may hold markup."""
    parts = [Markup(str(each)).striptags() for each in (label, help_text) if each]
    return " ".join(part if part[-1] in ".?!:" or part is parts[-1] else part + "." for part in parts if part)


def form_attributes(site: Site, form: FormTool, ctx: Context) -> Flow[Markup]:
    try:
        check_value("name", form.name)
        description = check_value("description", str(form.description or ""))
    except SetupError as error:
        raise SetupError(f"Form {form.name!r}: {error}".replace("Add a docstring", "Give it description=...")) from None
    if ctx.caller is not None and ctx.caller.simulated:
        return Markup()
    if site.signer.must_load:
        yield site.load_secret, (), NO_KEYWORDS
    about = {"description": description, "fields": form.fields, "token": site.sign_form(form.name, ctx.caller)}
    return html.form_attributes(form.name, form.title and str(form.title), form.autosubmit, about)
