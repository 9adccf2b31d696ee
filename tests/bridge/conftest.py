from tests.cli.conftest import start  # noqa: F401
from tests.client.conftest import foreign  # noqa: F401
