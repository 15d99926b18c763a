"""Real servers on loopback, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import psutil
from prometheus_client.parser import text_string_to_metric_families

import seqbits
from seqbits.client.channels import is_serving, open_channel
from seqbits.hosting.parts import SERVICES
from seqbits.settings import ClientSettings

SEQBITS = str(Path(sys.executable).with_name("seqbits"))
# Unset, no file is found, and the error names the variable.
DATA = Path(os.environ.get("SEQBITS_TEST_DATA") or "$SEQBITS_TEST_DATA")
COLD_START_SECONDS = 500


def free_port():
    """A port that is left in TIME_WAIT: a server can bind it, but no other test is handed it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with socket.create_connection(listener.getsockname()):
            listener.accept()[0].close()
        return listener.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


def flip_bit(path, bit):
    with path.open("r+b") as file:
        [byte] = os.pread(file.fileno(), 1, bit // 8)
        os.pwrite(file.fileno(), bytes([byte ^ 1 << bit % 8]), bit // 8)


def environment(home, **settings):
    """The caller's environment, with these settings in place of its own."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("SEQBITS_", "PYTHONDONTWRITE")) or name == "SEQBITS_KERNEL_CACHE"
    }
    settings = {"home": home, **settings}
    return inherited | {f"SEQBITS_{name.upper()}": str(value) for name, value in settings.items()}


def later_release(folder):
    """A folder for PYTHONPATH, under which this code takes itself for version 99."""
    (record := folder / "release/seqbits-99.dist-info").mkdir(parents=True)
    (record / "METADATA").write_text("Name: seqbits\nVersion: 99\n")
    return record.parent


class Served:
    """`seqbits serve [PART]`, with settings named as in `Settings`."""

    def __init__(self, home, part=None, **settings):
        self.home = Path(home)
        self.part = part
        self.settings = {"port": free_port(), "http_port": free_port(), **settings}
        host = settings.get("host", "127.0.0.1")
        self.address = f"{host}:{self.settings['port']}"
        self.url = f"http://{host}:{self.settings['http_port']}"
        self.home.mkdir(parents=True, exist_ok=True)
        self.log = self.home / f"{part or 'suite'}-{self.settings['http_port']}.log"
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [SEQBITS, "serve", *filter(None, [self.part])],
                env=environment(self.home, **self.settings),
                stdout=log,
                stderr=log,
            )

    @property
    def token(self):
        return (self.home / "token").read_text()

    @property
    def metadata(self):
        return [("authorization", f"Bearer {self.token}")]

    def client_settings(self, **overrides):
        tls = {k: v for k, v in self.settings.items() if k in ("tls_ca", "tls_cert", "tls_key")}
        return ClientSettings(home=self.home, **{"token": None, **tls, **overrides})

    def client(self, **settings):
        return seqbits.connect(self.address, settings=self.client_settings(**settings))

    def channel(self):
        return open_channel(self.address, self.client_settings())

    def is_serving(self, service=""):
        with self.channel() as channel:
            return is_serving(channel, service)

    def wait(self, service=""):
        """Wait until the whole server, or the named service, is warm."""

        def is_ready():
            assert self.process.poll() is None, self.log.read_text()
            time.sleep(0.1)
            return self.is_serving(service)

        wait_until(is_ready, COLD_START_SECONDS)
        return self

    def metric(self, name, **labels):
        """The sum of a metric's samples that have these labels."""
        with urllib.request.urlopen(f"{self.url}/metrics") as page:
            families = text_string_to_metric_families(page.read().decode())
        return sum(
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def processes(self):
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class Gateway(Served):
    """A gateway in front of the services of these parts, each started by itself."""

    def __init__(self, home, *parts, **settings):
        self.services = {part: Served(home, part, **settings) for part in parts}
        nowhere = f"unix:{home}/absent"
        backends = {
            f"{part}_server": self.services[part].address if part in parts else nowhere
            for part in SERVICES
        }
        super().__init__(home, "gateway", **settings, **backends)

    def wait(self, service=None):
        for part, served in self.services.items():
            served.wait()
            super().wait(SERVICES[part][0])
        return self

    def processes(self):
        return super().processes() + [p for s in self.services.values() for p in s.processes()]

    def __exit__(self, *_):
        for served in [self, *self.services.values()]:
            served.stop()


class Postgres:
    """A PostgreSQL server of its own, on loopback."""

    @staticmethod
    def programs():
        on_path = [Path(found).resolve() for found in [shutil.which("initdb")] if found]
        found = on_path or sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        return found[-1].parent if found else None

    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="seqbits-postgres-"))
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self.databases = 0
        self.run("initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.control("start")

    def run(self, program, *arguments):
        command = [self.programs() / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, capture_output=True)

    def control(self, action):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync=off"
        self.run("pg_ctl", action, "-D", "data", "-l", "log", "-m", "fast", "-o", options)

    @contextmanager
    def stopped(self):
        self.control("stop")
        try:
            yield
        finally:
            self.control("start")

    @contextmanager
    def read_only(self):
        """As a primary that a failover has turned into a standby."""
        (self.folder / "data/standby.signal").touch()
        self.control("restart")
        try:
            yield
        finally:
            self.run("pg_ctl", "promote", "-D", "data")

    def offer_tls(self):
        """Returns the file of the CA that signed its certificate."""
        import trustme

        authority, key = trustme.CA(), self.folder / "data/server.key"
        certificate = authority.issue_cert("127.0.0.1")
        certificate.cert_chain_pems[0].write_to_path(self.folder / "data/server.crt")
        certificate.private_key_pem.write_to_path(key)
        authority.cert_pem.write_to_path(self.folder / "ca.crt")
        key.chmod(0o600)
        os.chown(key, self.folder.stat().st_uid, -1)
        (self.folder / "data/postgresql.auto.conf").write_text("ssl = on\n")
        self.control("restart")
        return self.folder / "ca.crt"

    @contextmanager
    def pooled(self, pgbouncer, url):
        """The URL behind a PgBouncer that gives each transaction the next of its connections."""
        port = free_port()
        (self.folder / "users").write_text('"postgres" ""\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users\npool_mode = transaction\n"
            "default_pool_size = 3\nserver_round_robin = 1\n"
        )

        def is_listening():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        command = [pgbouncer, "--quiet", "pgbouncer.ini"]
        with subprocess.Popen(command, cwd=self.folder, user=self.user) as pooler:
            try:
                wait_until(is_listening)
                yield url.replace(f":{self.port}/", f":{port}/")
            finally:
                pooler.kill()

    def new_database(self):
        self.databases += 1
        name = f"test{self.databases}"
        self.run("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "postgres", name)
        return f"postgresql://postgres@127.0.0.1:{self.port}/{name}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.control("stop")
        shutil.rmtree(self.folder)
