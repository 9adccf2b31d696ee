"""The templates, which draw whole pages for the person and parts of them for tools."""

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from pywebmcp import Caller
from pywebmcp.demo.access import PEOPLE, ROLES, WORKSPACES, policy, seat
from pywebmcp.demo.storage import MAX_LENGTH, notebook_of

templates = Environment(loader=PackageLoader("pywebmcp.demo"), autoescape=True)
templates.globals.update(policy=policy, PEOPLE=PEOPLE, ROLES=ROLES, WORKSPACES=WORKSPACES, MAX_LENGTH=MAX_LENGTH)


def fragment(name: str, caller: Caller, **values: object) -> Markup:
    """`Markup` tells `ctx.page.swap` that this is HTML. A plain string would be shown as text."""
    template = templates.get_template(name)
    return Markup(template.render(values, caller=caller, seat=seat(caller), notebook=notebook_of(caller)))
