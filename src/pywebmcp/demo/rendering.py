"""The templates, which draw whole pages for the person and parts of them for tools."""

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from pywebmcp.demo.storage import MAX_LENGTH, notebook

templates = Environment(loader=PackageLoader("pywebmcp.demo"), autoescape=True)
templates.globals.update(notebook=notebook, max_length=MAX_LENGTH)


def fragment(name: str, **values: object) -> Markup:
    """`Markup` tells `ctx.page.swap` that this is HTML. A plain string would be shown as text."""
    return Markup(templates.get_template(name).render(values))
