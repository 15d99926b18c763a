"""What the benchmarks share: a warm gateway, CPU accounting, and rows of figures."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.servers import DATA, SEQBITS, Gateway, environment

__all__ = ["DATA", "Cost", "cpu_seconds", "measure", "peer", "row", "run_seqbits", "warm_gateway"]

ROWS_VARIABLE = "SEQBITS_BENCHMARK_ROWS"


@dataclass(frozen=True)
class Cost:
    cpu: float
    """User and system seconds, of the command and of the servers."""
    wall: float
    client_memory: int
    """The peak resident bytes of the command, sampled."""
    server_memory: int
    """The peak resident bytes of the largest server, sampled."""


@contextmanager
def warm_gateway(*parts, **settings):
    """A gateway and these services. Its `home` doubles as a scratch folder."""
    with tempfile.TemporaryDirectory() as home, Gateway(home, *parts, **settings) as gateway:
        yield gateway.wait()


def run_seqbits(gateway, *arguments):
    """The cost of a command through the gateway, counting client and servers."""
    env = environment(gateway.home, server=gateway.address)
    return measure([SEQBITS, *arguments], servers=gateway.processes(), env=env, cwd=gateway.home)


def measure(command, *, servers=(), **options):
    """The cost of any command. Its output is shown only if it fails."""
    peaks, finished = {"client": 0, "server": 0}, threading.Event()

    def sample(command):
        # The kernel's own figure for a child's peak starts from its parent's, so it is no use.
        while not finished.wait(0.02):
            with suppress(psutil.NoSuchProcess):
                for side, processes in ("server", servers), ("client", [command]):
                    peaks[side] = max([peaks[side], *(p.memory_info().rss for p in processes)])

    def server_cpu():
        return sum(sum(server.cpu_times()[:2]) for server in servers)

    cpu_before, started = server_cpu(), time.perf_counter()
    with tempfile.TemporaryFile() as log:
        child = subprocess.Popen(map(str, command), **{"stdout": log, "stderr": log, **options})
        threading.Thread(target=sample, args=[psutil.Process(child.pid)], daemon=True).start()
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - started
        finished.set()
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read()[-2000:].decode(errors='replace')}")
    cpu = usage.ru_utime + usage.ru_stime + server_cpu() - cpu_before
    return Cost(cpu, wall, peaks["client"], peaks["server"])


def cpu_seconds(function, repeats=3):
    """The least CPU time of a function in this process."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        function()
        times.append(time.process_time() - started)
    return min(times)


def peer(name):
    """A rival program's path. Without it, says so and returns None."""
    if not (path := shutil.which(name)):
        print(f"{name} is not on PATH; leaving its rows out", file=sys.stderr)
    return path


def row(what, ours, theirs="", *, target="", met=None):
    """Report one figure: ours and the peer's, as text with units, and whether a target is met."""
    verdict = {True: "met", False: "MISSED", None: ""}[None if met is None else bool(met)]
    print(" | ".join(filter(None, [what, ours, theirs, target and f"target {target}", verdict])))
    if path := os.environ.get(ROWS_VARIABLE):
        with Path(path).open("a") as rows:
            print(json.dumps([what, ours, theirs, target, verdict]), file=rows)
