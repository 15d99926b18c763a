import grpc
import pytest

from tests.lims import Lims, add_panel
from tests.ordinary.routes import CommandLine, HttpJobs, RawGrpc


@pytest.fixture
def command(tmp_path, suite):
    return CommandLine(tmp_path, suite)


@pytest.fixture
def jobs(tmp_path, suite):
    with Lims(suite) as lims:
        yield HttpJobs(tmp_path, lims)


@pytest.fixture
def stubs(suite):
    with grpc.insecure_channel(suite.address) as channel:
        yield RawGrpc(channel, suite.metadata)


@pytest.fixture(params=["command", "jobs", "stubs"])
def route(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["command", "jobs"])
def file_route(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def panel(suite):
    return add_panel(suite, "ordinary").panel.name
