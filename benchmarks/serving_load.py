"""How do the servers behave under load?

Fifty clients call all three services for 30 seconds, from the same cores as the servers. Twelve of
them stall, cancel or vanish in the middle of a call.
"""

import random
import statistics
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from benchmarks.measuring import row, table, warm_gateway
from seqbits.errors import SeqbitsError
from seqbits.hosting.parts import SERVICES
from seqbits.panels import NewReference
from seqbits.v1 import motif_pb2, motif_pb2_grpc
from tests.calls import HeldProfile, random_dna
from tests.servers import wait_until

SECONDS = 30
MAX_CALLS_EACH = 2_000
STALL_SECONDS = 5
GENOME = random_dna(100_000)
READS = {str(n): GENOME[n * 100 : n * 100 + 150] for n in range(200)}
VANISHING = """
import os, sys, grpc
from tests.calls import HeldProfile
call = HeldProfile(grpc.insecure_channel(sys.argv[1]), [("authorization", sys.stdin.read())])
try:
    call.admitted()
finally:
    os._exit(0)
"""

ANALYSES = {
    "profile": lambda client: [t.bits.tobytes() for t in client.profile({"a": GENOME[:20_000]})],
    "motif": lambda client: client.build_motif(["TGACTCA", "TGAGTCA"]).scores.tobytes(),
    "classify": lambda client: client.classify(READS, "panel").calls.taxids.tobytes(),
}


class Crowd:
    """Each behaviour makes one call, and says whether it ended as it should."""

    def __init__(self, gateway):
        self.gateway = gateway
        with gateway.client() as client:
            client.add_to_panel("panel", [NewReference("a", {"a": GENOME}, "d__B;g__A;s__A b")])
            self.right = {name: analyse(client) for name, analyse in ANALYSES.items()}

    def ordinary(self, client, chance):
        name = chance.choice(list(ANALYSES))
        return ANALYSES[name](client) == self.right[name]

    def slow(self, client, chance):
        with self.gateway.channel() as channel:
            call = HeldProfile(channel, self.gateway.metadata)
            time.sleep(chance.uniform(0, 1.5 * STALL_SECONDS))
            return call.finish().bases == call.bases

    def cancelling(self, client, chance):
        with self.gateway.channel() as channel:
            call = HeldProfile(channel, self.gateway.metadata, bases=1_000_000)
            call.upload()
            time.sleep(chance.uniform(0, 0.2))
            call.replies.cancel()
            time.sleep(1)
            return call.replies.done()

    def vanishing(self, client, chance):
        command = [sys.executable, "-c", VANISHING, self.gateway.address]
        gone = subprocess.run(command, input=f"Bearer {self.gateway.token}", text=True)
        time.sleep(3)
        return gone.returncode == 0

    def run(self, number, behaviour, deadline):
        outcomes, chance = Counter(), random.Random(number)
        with self.gateway.client(retry_seconds=0, busy_seconds=0) as client:
            while time.monotonic() < deadline and outcomes.total() < MAX_CALLS_EACH:
                try:
                    outcomes["right" if behaviour(client, chance) else "wrong"] += 1
                except SeqbitsError as error:
                    outcomes["retryable" if error.retryable else "wrong"] += 1
        return outcomes


def level(gateway):
    processes = gateway.processes()
    return sum(p.memory_info().rss for p in processes), sum(p.num_threads() for p in processes)


def settled(gateway):
    services = gateway.services.values()
    wait_until(lambda: not any(s.metric("seqbits_open_calls") for s in (gateway, *services)))
    # gRPC's own threads leave after 20 idle seconds.
    time.sleep(30)
    return level(gateway)


def under_load(gateway):
    crowd = Crowd(gateway)
    behaviours = [crowd.ordinary] * 38 + [crowd.slow, crowd.cancelling, crowd.vanishing] * 4
    memory_before, threads_before = settled(gateway)
    health, over = [], threading.Event()

    def check_health():
        while not over.wait(0.2):
            health.extend(s.is_serving() for s in (gateway, *gateway.services.values()))

    threading.Thread(target=check_health).start()
    started = time.monotonic()
    with ThreadPoolExecutor(len(behaviours)) as pool:
        runs = [pool.submit(crowd.run, *each, started + SECONDS) for each in enumerate(behaviours)]
        outcomes = sum((run.result() for run in runs), Counter())
    rate = outcomes["right"] / (time.monotonic() - started)
    over.set()
    memory, threads = settled(gateway)

    row("Calls a second", f"{rate:.0f}")
    row(
        "Calls that were right, were told to retry, and failed",
        f"{outcomes['right']:,}, {outcomes['retryable']:,}, {outcomes['wrong']}",
        target="none otherwise",
        met=not outcomes["wrong"],
    )
    row("Health checks answered", f"{sum(health)} of {len(health)}", target="all", met=all(health))
    row(
        "All servers' memory, before and after",
        f"{memory_before / 1e6:.0f} MB, {memory / 1e6:.0f} MB",
        target="within 10%",
        met=memory <= 1.1 * memory_before,
    )
    row(
        "All servers' threads, before and after",
        f"{threads_before}, {threads}",
        target="within 10%",
        met=threads <= 1.1 * threads_before,
    )


def latency(served):
    request = motif_pb2.BuildSitesRequest(sites=["TGACTCA", "TGAGTCA"])
    times, metadata = [], served.metadata
    with served.channel() as channel:
        stub = motif_pb2_grpc.MotifServiceStub(channel)
        for _ in range(500):
            started = time.perf_counter()
            stub.BuildSites(request, metadata=metadata)
            times.append(time.perf_counter() - started)
    return statistics.median(times)


def main():
    with warm_gateway(*SERVICES, stall_seconds=STALL_SECONDS) as gateway:
        through, direct = latency(gateway), latency(gateway.services["motif"])
        table("", "Result")
        row("Median latency of a small call through the gateway", f"{through * 1e3:.2f} ms")
        row("The same, straight to the service", f"{direct * 1e3:.2f} ms")
        under_load(gateway)


if __name__ == "__main__":
    main()
