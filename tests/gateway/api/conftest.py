import pytest

from tests.lims import Lims, add_panel


@pytest.fixture(scope="session")
def panel(suite):
    return add_panel(suite, "made-up").panel.name


@pytest.fixture
def lims(suite):
    with Lims(suite) as lims:
        yield lims
