"""Can one caller crowd out another?

One token floods the classify service in three ways in turn, while another token classifies one
read twenty times, or submits one job at a time, five times. All settings are the defaults.
"""

import statistics
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import datetime

from benchmarks.measuring import row, table, warm_gateway
from seqbits.v1 import classify_pb2, classify_pb2_grpc
from seqbits_common.serving.access.tokens import TokenFile
from tests.lims import GENOMES, Lims, add_panel, reads
from tests.servers import Served, environment, wait_until

STREAMS = 32
JOBS = 100
# In its own process, so that it does not slow the client whose calls are timed.
FLOOD = f"""
import sys, time, seqbits
from concurrent.futures import ThreadPoolExecutor
deadline = time.monotonic() + 120
def flood(_):
    with seqbits.connect(sys.argv[1]) as client:
        while time.monotonic() < deadline:
            client.classify(sys.argv[2], "lab")
list(ThreadPoolExecutor({STREAMS}).map(flood, range({STREAMS})))
"""


@contextmanager
def idle_streams(gateway):
    over = threading.Event()

    def requests():
        yield classify_pb2.ClassifyRequest(header={"parameters": {"panel": "lab"}})
        over.wait(120)

    def keep_trying(stub):
        for _ in range(100):
            if not over.is_set():
                stub.Classify(requests(), metadata=gateway.metadata, timeout=120).exception()

    with ThreadPoolExecutor(STREAMS) as pool, gateway.channel() as channel:
        for _ in range(STREAMS):
            pool.submit(keep_trying, classify_pb2_grpc.ClassifyServiceStub(channel))
        try:
            yield
        finally:
            over.set()


@contextmanager
def busy_streams(gateway):
    command = [sys.executable, "-c", FLOOD, gateway.address, gateway.home / "reads.fa"]
    with subprocess.Popen(command, env=environment(gateway.home)) as flood:
        try:
            yield
        finally:
            flood.kill()


def one_read(gateway, token, title, flood):
    service, times = gateway.services["classify"], []
    with gateway.client(token=token) as client, flood(gateway):
        wait_until(lambda: service.metric("seqbits_busy_slots") == 7)
        for _ in range(20):
            time.sleep(0.3)
            started = time.perf_counter()
            assert client.classify({"r": GENOMES["Alpha one"][:150]}, "lab").calls.taxids.all()
            times.append(time.perf_counter() - started)
    wait_until(lambda: not service.metric("seqbits_open_calls"))
    figures = f"{statistics.median(times):.2f} s", f"{max(times):.2f} s"
    row(title, "one read is answered", *figures, target="2 s", met=max(times) <= 2)


def seconds(job, start, end):
    return (datetime.fromisoformat(job[end]) - datetime.fromisoformat(job[start])).total_seconds()


def one_job(gateway, token):
    greedy, modest = Lims(gateway), Lims(gateway, token)
    content = (gateway.home / "reads.fa").read_bytes()
    inputs = {lims: {"reads": [lims.upload(content)]} for lims in (greedy, modest)}

    def submit(lims):
        return lims.submit("classify", inputs[lims], parameters={"panel": "lab"})

    flood = [submit(greedy) for _ in range(JOBS)]
    with ExitStack() as stack:
        stack.enter_context(Served(gateway.home, "worker", server=gateway.address))
        greedy.finished(flood[3])
        waits = [seconds(modest.finished(submit(modest)), "created", "started") for _ in range(5)]
        assert greedy.call("GET", "/jobs?state=queued")["items"], "the flood ended too soon"
        ended = greedy.call("GET", "/jobs?state=succeeded&owner=local")["items"]
        job_time = statistics.median(seconds(job, "started", "finished") for job in ended)
        stack.callback(lambda: [greedy.call("POST", f"/jobs/{job['id']}/cancel") for job in flood])
    title = f"{JOBS} jobs of {job_time:.1f} s each"
    figures = f"{statistics.median(waits):.2f} s", f"{max(waits):.2f} s"
    row(title, "one job starts", *figures, target="two jobs' time", met=max(waits) <= 2 * job_time)


def main():
    with warm_gateway("classify") as gateway:
        add_panel(gateway, "lab")
        (gateway.home / "reads.fa").write_bytes(reads("Beta two", 300_000))
        token = TokenFile(gateway.home / "tokens.json").create("modest", ["analyse"])
        table("The flood", "The other caller's", "Median", "Slowest")
        one_read(gateway, token, f"{STREAMS} idle streams", idle_streams)
        one_read(gateway, token, f"{STREAMS} streams of 300,000 reads", busy_streams)
        one_job(gateway, token)


if __name__ == "__main__":
    main()
