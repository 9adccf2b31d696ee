"""pywebmcp for Django. Add it to INSTALLED_APPS, and include `pywebmcp.django.urls`."""

from pywebmcp._extras import needs_extra

with needs_extra("django"):
    from pywebmcp.django._controls import approvals, invalidate
    from pywebmcp.django._rendering import aidentify, arender, form, identify, render, script

__all__ = ["aidentify", "approvals", "arender", "form", "identify", "invalidate", "render", "script"]
