import pytest

from tests.classify.synthetic import REFERENCES, Lab


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """A store in this process, in which the panel `world` has the made-up genomes."""
    lab = Lab(tmp_path_factory.mktemp("lab"))
    lab.add("world", REFERENCES)
    return lab


@pytest.fixture(scope="session")
def world(suite):
    """The name of that panel on the running suite."""
    with suite.client() as client:
        return client.add_to_panel("world", REFERENCES).panel.name


@pytest.fixture
def panel(request):
    """A name for a panel that no other test uses."""
    return "".join(c if c.isalnum() else "-" for c in request.node.name)[-90:].strip("-")
