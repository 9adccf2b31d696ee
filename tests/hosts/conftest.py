import os
from contextlib import ExitStack

import django
import pytest

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.hosts.project.settings"
django.setup()

from tests.hosts.sites import ASGI, WSGI, DjangoSite  # noqa: E402


@pytest.fixture(params=[*ASGI, *WSGI])
def host(request):
    return request.param


@pytest.fixture
def make_site(host):
    with ExitStack() as DjangoSite.stack:
        yield {**ASGI, **WSGI}[host]
