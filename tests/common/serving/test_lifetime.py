import os
import signal
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request
from pathlib import Path

import psutil
import pytest

from tests.calls import HeldProfile, random_dna
from tests.servers import Served, environment, free_port, wait_until


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_sigterm_means_not_ready_then_drain_then_exit(tmp_path):
    with (
        Served(tmp_path, "profile", unready_seconds=2) as served,
        served.wait().channel() as channel,
    ):
        running = HeldProfile(channel, served.metadata).admitted()
        served.process.terminate()
        wait_until(lambda: not served.is_serving())
        with pytest.raises(urllib.error.HTTPError, match="503"):
            urllib.request.urlopen(f"{served.url}/readyz")
        with pytest.raises(subprocess.TimeoutExpired):
            served.process.wait(2.5)
        assert running.finish().bases == 1000
        assert served.process.wait(10) == 0


def test_sigterm_ends_a_server_whichever_thread_it_reaches(tmp_path):
    with Served(tmp_path, "profile") as served:
        threads = psutil.Process(served.wait().process.pid).threads()
        # Given a thread's id, Linux signals the whole process and prefers that thread.
        os.kill(threads[1].id, signal.SIGTERM)
        assert served.process.wait(20) == 0


@pytest.mark.parametrize("taken", ["port", "http_port"])
def test_a_port_in_use_is_refused(suite, cli, taken):
    ports = {"port": free_port(), "http_port": free_port(), taken: suite.settings[taken]}
    refusal = cli("serve", "profile", server=False, exit_code=2, log_level="ERROR", **ports)
    assert f"cannot listen on 127.0.0.1:{ports[taken]}" in refusal.stderr


def test_a_bad_setting_is_named(cli):
    assert "slots" in cli("serve", "profile", server=False, exit_code=2, slots="many").stderr


def test_the_suite_takes_only_its_two_ports(suite):
    connections = [c for process in suite.processes() for c in process.net_connections("tcp")]
    listening = {c.laddr.port for c in connections if c.status == psutil.CONN_LISTEN}
    assert listening == {suite.settings["port"], suite.settings["http_port"]}


def test_the_suite_restarts_a_killed_part_and_dies_with_its_parent(tmp_path):
    with Served(tmp_path) as served, served.wait().client() as client:
        next(p for p in served.processes() if p.cmdline()[-1] == "seqbits_profile").kill()
        assert len(list(client.profile({"one": random_dna(100)}))) == 1
        processes = served.processes()
        served.process.kill()
        wait_until(lambda: all(map(is_gone, processes)))


def test_a_killed_command_leaves_no_process_or_socket(tmp_path):
    script = "import seqbits; c = seqbits.local(); c.list_panels(); print(flush=True); input()"
    temporary = Path(tempfile.mkdtemp())
    with subprocess.Popen(
        [sys.executable, "-c", script],
        env=environment(tmp_path) | {"TMPDIR": os.fspath(temporary)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as command:
        command.stdout.readline()
        [child] = psutil.Process(command.pid).children()
        assert any(temporary.iterdir())
        command.kill()
    wait_until(lambda: is_gone(child))
    assert not any(temporary.iterdir())
    temporary.rmdir()


@pytest.mark.parametrize("name", ["a#b", "long" * 30])
def test_a_command_runs_whatever_its_temporary_folder(cli, tmp_path, monkeypatch, name):
    (tmp_path / name).mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / name))
    assert cli("panel", "list", server=False).stdout.startswith("panel")
