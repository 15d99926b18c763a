import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from seqbits.errors import Unavailable
from seqbits.panels import NewReference
from tests.calls import HeldProfile, random_dna
from tests.name_server import NameServer
from tests.servers import Served, free_port, wait_until

GENOME = random_dna(200_000)
PROFILE = "seqbits.v1.ProfileService"
SLOW_TO_LEAVE = {"unready_seconds": 600, "connection_age_seconds": 600}


class Replicas:
    """A gateway that finds the replicas of classify by name, as behind a headless Service."""

    def __init__(self, stack, home, database_url):
        self.stack, self.home, self.database_url = stack, home, database_url
        self.port = free_port()
        self.names = stack.enter_context(NameServer())
        self.running = []
        self.add()
        absent = f"unix:{home}/absent"
        self.gateway = self.serve(
            "gateway",
            classify_server=self.names.target("classify", self.port),
            profile_server=absent,
            motif_server=absent,
            mesh_tls=True,
        ).wait("seqbits.v1.ClassifyService")

    def serve(self, part, **settings):
        served = Served(self.home, part, database_url=self.database_url, **settings)
        return self.stack.enter_context(served)

    def add(self, **settings):
        host = f"127.0.0.{len(self.running) + 2}"
        replica = self.serve(
            "classify", host=host, port=self.port, connection_age_seconds=1, **settings
        )
        self.running.append(replica.wait())
        self.names.addresses.setdefault("classify", []).append(host)
        return replica


@pytest.fixture(scope="module")
def replicas(tmp_path_factory, postgres):
    with ExitStack() as stack:
        replicas = Replicas(stack, tmp_path_factory.mktemp("home"), postgres.new_database())
        with replicas.gateway.client() as client:
            reference = NewReference("a", {"a": GENOME}, "d__Bacteria;g__Alpha;s__Alpha one")
            client.add_to_panel("panel", [reference])
            newcomer = replicas.add()

            def newcomer_has_work():
                client.list_panels()
                return newcomer.metric("seqbits_calls_total", method="ListPanels")

            wait_until(newcomer_has_work)
        yield replicas


def test_calls_are_spread_over_the_replicas_a_new_one_included(replicas):
    with replicas.gateway.client() as client:
        for _ in range(20):
            assert client.classify({"read": GENOME[:150]}, "panel").calls.taxids.all()
    calls = [r.metric("seqbits_calls_total", method="Classify") for r in replicas.running]
    assert min(calls) >= 4


def test_a_draining_replica_gets_no_calls_and_does_not_hold_up_its_exit(replicas):
    leaving = replicas.add(unready_seconds=3)
    with replicas.gateway.client(retry_seconds=0) as client:

        def calls_to_it():
            for _ in range(6):
                client.list_panels()
            return leaving.metric("seqbits_calls_total", method="ListPanels")

        wait_until(calls_to_it)
        leaving.process.terminate()
        wait_until(lambda: not leaving.is_serving())
        assert calls_to_it() == calls_to_it()
    assert leaving.process.wait(20) == 0
    replicas.running.remove(leaving)


def test_a_restart_of_the_database_is_survived(replicas, postgres):
    postgres.control("stop")
    restart = threading.Timer(1, postgres.control, ["start"])
    restart.start()
    with replicas.gateway.client() as client:
        assert [[p.label for p in client.list_panels()] for _ in range(4)] == [["panel@1"]] * 4
    restart.join()


def test_killing_a_replica_during_a_classification_changes_no_byte(replicas, cli, tmp_path):
    starts = np.random.default_rng(1).integers(0, 2 * len(GENOME) - 150, 600_000).tolist()
    source = GENOME + random_dna(len(GENOME), seed=2)
    reads = (b">r%d\n%s\n" % (n, source[start : start + 150]) for n, start in enumerate(starts))
    (tmp_path / "reads.fa").write_bytes(b"".join(reads))

    def classify(folder):
        arguments = ["reads.fa", "--panel", "panel", "--no-report", "-o", folder]
        cli(
            "classify",
            *arguments,
            "--server",
            replicas.gateway.address,
            server=False,
            home=replicas.home,
        )
        files = (tmp_path / folder).iterdir()
        return {path.name: path.read_bytes() for path in files if path.name != "result.json"}

    def reads_of(replica):
        return replica.metric("seqbits_records_total", method="Classify")

    def kill_the_busy_one():
        busy = wait_until(lambda: [r for r in replicas.running if reads_of(r) > before[r] + 50_000])
        busy[0].process.kill()

    undisturbed = classify("undisturbed")
    before = {replica: reads_of(replica) for replica in replicas.running}
    threading.Thread(target=kill_the_busy_one).start()
    assert classify("disturbed") == undisturbed
    assert replicas.gateway.metric("seqbits_calls_total", method="Classify", code="UNAVAILABLE")


def test_a_rollout_reaches_new_replicas_while_all_the_known_ones_drain(tmp_path):
    port = free_port()
    with ExitStack() as stack:
        names = stack.enter_context(NameServer())
        old, new = (
            stack.enter_context(
                Served(tmp_path, "profile", host=host, port=port, **SLOW_TO_LEAVE)
            ).wait()
            for host in ("127.0.0.2", "127.0.0.3")
        )
        stack.callback(old.process.kill)
        stack.callback(new.process.kill)
        names.addresses["profile"] = ["127.0.0.2"]
        others = dict.fromkeys(("motif_server", "classify_server"), "unix:/absent")
        target = names.target("profile", port)
        gateway = Served(tmp_path, "gateway", profile_server=target, mesh_tls=True, **others)
        channel = stack.enter_context(stack.enter_context(gateway).wait(PROFILE).channel())
        running = HeldProfile(channel, gateway.metadata).admitted()
        names.addresses["profile"].append("127.0.0.3")
        old.process.terminate()
        wait_until(lambda: not old.is_serving())
        with gateway.client(retry_seconds=10) as client:
            assert len(list(client.profile({"a": GENOME[:100]}))) == 1
        assert running.finish().bases == 1000


@pytest.mark.parametrize("transport", ["tcp", "unix"])
def test_a_call_to_a_frozen_service_ends(tmp_path, transport):
    with ExitStack() as stack:
        short_path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "socket")
        socket = {"socket": short_path} if transport == "unix" else {}
        service = stack.enter_context(Served(tmp_path, "profile", **socket))
        target = f"unix:{short_path}" if socket else service.address
        others = dict.fromkeys(("motif_server", "classify_server"), "unix:/absent")
        gateway = stack.enter_context(Served(tmp_path, "gateway", profile_server=target, **others))
        channel = stack.enter_context(gateway.wait(PROFILE).channel())
        # It sends enough to fill the socket, which then blocks pings too.
        call = HeldProfile(channel, gateway.metadata, bases=3_000_000, timeout=60).admitted()
        [process] = service.processes()
        process.suspend()
        stack.callback(process.resume)
        with pytest.raises(Unavailable):
            call.finish()
