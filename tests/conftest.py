import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

from tests.servers import (
    DATA,
    SEQBITS,
    Gateway,
    Postgres,
    Served,
    environment,
    free_port,
    wait_until,
)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--part", action="append", help="start only this service behind the gateway")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"CI runs every test, but this one was skipped: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("needs the real data: set SEQBITS_TEST_DATA")
    return DATA.resolve()


@pytest.fixture(scope="session")
def program():
    """Finds another tool on PATH, or skips the test."""
    return lambda name: shutil.which(name) or pytest.skip(f"needs {name} on PATH")


@pytest.fixture(scope="session")
def suite(request, tmp_path_factory):
    home, parts = tmp_path_factory.mktemp("home"), request.config.getoption("--part")
    with Gateway(home, *parts) if parts else Served(home) as served:
        yield served.wait()


@pytest.fixture
def client(suite):
    with suite.client() as client:
        yield client


@pytest.fixture
def cli(request, tmp_path):
    """Runs `seqbits ARGUMENTS` in `tmp_path`, through the gateway unless `server=False`."""

    def run(*arguments, server=True, stdin=None, exit_code=0, **settings):
        if server:
            suite = request.getfixturevalue("suite")
            settings = {"home": suite.home, "server": suite.address, **settings}
        done = subprocess.run(
            [SEQBITS, *map(str, arguments)],
            cwd=tmp_path,
            env=environment(**{"home": tmp_path / "home", **settings}),
            input=stdin or "",
            capture_output=True,
            text=True,
        )
        assert done.returncode == exit_code, done.stderr
        if exit_code == 2:
            assert len(done.stderr.splitlines()) == 1, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def postgres():
    if not Postgres.programs():
        pytest.skip("needs PostgreSQL's initdb")
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """An empty database of each kind in turn."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/test.sqlite"
    return request.getfixturevalue("postgres_url")


@pytest.fixture(scope="session")
def s3_environment(tmp_path_factory):
    """The variables for a bucket on loopback. With keys given, nothing looks for any elsewhere."""
    import boto3

    port, log = free_port(), tmp_path_factory.mktemp("s3") / "log"
    endpoint, region, key = f"http://127.0.0.1:{port}", "us-east-1", "testing"
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    with log.open("w") as stream, subprocess.Popen(command, stderr=stream) as server:
        try:
            wait_until(lambda: "Running on" in log.read_text())
            keys = {"aws_access_key_id": key, "aws_secret_access_key": key}
            boto3.client("s3", region, endpoint_url=endpoint, **keys).create_bucket(Bucket="lab")
            yield {
                "SEQBITS_STORAGE_URL": "s3://lab/seqbits",
                "AWS_ENDPOINT": endpoint,
                "AWS_ALLOW_HTTP": "true",
                "AWS_REGION": region,
                **{name.upper(): value for name, value in keys.items()},
            }
        finally:
            server.kill()
