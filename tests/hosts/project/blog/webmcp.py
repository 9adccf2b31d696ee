from django.utils.translation import gettext_lazy

from pywebmcp import Caller, Toolset

from .models import Post

blog = Toolset("blog")


@blog.tool(permission="blog.add_post", title=gettext_lazy("Yes"))
def add_post(title: str) -> int:
    """Add a post."""
    return Post.objects.create(title=title).pk


@blog.tool(read_only=True)
async def whoami(caller: Caller) -> list:
    """Say who is calling."""
    return [caller.user.username, *caller.roles]
