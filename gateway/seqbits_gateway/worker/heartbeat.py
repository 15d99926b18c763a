"""Keeps this worker's leases, and revokes those of workers that have died or frozen.

No clocks are compared. A lease expires after a number of our own heartbeats in a row during which
its count stood still. While the database is down we have no heartbeats either, so an outage of any
length expires nothing, and afterwards every worker has the full time to reconnect.
"""

import math
from collections import Counter
from collections.abc import Collection

from seqbits_common.serving.telemetry.logs import log
from seqbits_gateway.jobs import queue
from seqbits_gateway.jobs.database import JobDatabase
from seqbits_gateway.jobs.queue import Lease
from seqbits_gateway.worker.attempt import Attempt

_FEWEST_BEATS_IN_A_LEASE = 5


class Heartbeat:
    def __init__(self, database: JobDatabase, lease_seconds: float) -> None:
        self.seconds = min(1, lease_seconds / _FEWEST_BEATS_IN_A_LEASE)
        self._database = database
        self._beats_in_a_lease = math.ceil(lease_seconds / self.seconds)
        self._times_seen: Counter[tuple[Lease, int]] = Counter()

    def beat(self, attempts: Collection[Attempt]) -> None:
        # If this beat fails, the next one starts from nothing.
        before, self._times_seen = self._times_seen, Counter()
        counts = {}
        if queue.has_leases(self._database):
            with self._database.writing() as connection:
                counts = queue.renew(connection, {a.lease: a.progress for a in attempts})
        for attempt in attempts:
            if attempt.lease not in counts:
                attempt.cancel()
        seen = Counter({sight: before[sight] + 1 for sight in counts.items()})
        for (lease, count), times in seen.items():
            if times > self._beats_in_a_lease:
                with self._database.writing() as connection:
                    if queue.revoke(connection, lease, count):
                        log.warning("taking over a job", job=lease.job_id)
        self._times_seen = seen
