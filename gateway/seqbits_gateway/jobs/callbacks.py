"""Announces the end of a job at its `callback_url`, as Standard Webhooks specifies.

A callback is recorded with its job, and falls due once the job has finished. Any gateway may send
it. One that dies while sending leaves it due again, so it arrives at least once.

A key belongs to one caller at one origin, so a signature that verifies also says whose job it is.
"""

import base64
import hmac
import http.client
import json
import random
import ssl
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from datetime import timedelta
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import sqlalchemy as sa
from prometheus_client import Counter
from pydantic import HttpUrl, SecretStr

from seqbits.errors import InvalidInput
from seqbits.hosting.parts import VERSION
from seqbits.plates import BATCH
from seqbits_common.serving.telemetry.logs import log
from seqbits_gateway.jobs import lookup
from seqbits_gateway.jobs.database import JobDatabase, now
from seqbits_gateway.jobs.records import Job, JobBrief
from seqbits_gateway.jobs.tables import callbacks, jobs

_TIMEOUT_SECONDS = 15
_TIME_TO_SEND = timedelta(seconds=60)  # A claimed callback falls due again after this long.
_LONGEST_PAUSE_SECONDS = 3600
_MAX_TRIES = 84  # With pauses that double up to an hour, these tries take three days.
_SECRET_PREFIX = "whsec_"
_SHORTEST_KEY_BYTES = 24

_SENT = Counter("seqbits_callbacks", "Tries to deliver a callback.", ["outcome"])


class Receiver(NamedTuple):
    caller: str
    origin: str

    def __str__(self) -> str:
        return self.origin.replace("://", f"://{self.caller}@")


def receivers_in(setting: SecretStr | None) -> dict[Receiver, list[bytes]]:
    """The signing keys of each receiver in SEQBITS_CALLBACK_HOSTS."""
    keys = defaultdict(list)
    for number, entry in enumerate(setting.get_secret_value().split() if setting else (), 1):
        address, _, secret = entry.partition(f"={_SECRET_PREFIX}")
        try:
            url, key = HttpUrl(address), base64.b64decode(secret, validate=True)
        except ValueError:
            url, key = None, b""
        if not (url and url.username) or url.path != "/" or len(key) < _SHORTEST_KEY_BYTES:
            raise InvalidInput(
                f"entry {number} of SEQBITS_CALLBACK_HOSTS must be https://CALLER@HOST=whsec_KEY, "
                "with no path, where CALLER is the name of the token that submits the jobs and KEY "
                f"is {_SHORTEST_KEY_BYTES} or more random bytes in base64"
            )
        keys[Receiver(unquote(url.username), origin_of(url))].append(key)
    return dict(keys)


def origin_of(url: HttpUrl) -> str:
    return f"{url.scheme}://{url.host}:{url.port}"


def add(connection: sa.Connection, job_id: str, url: HttpUrl) -> None:
    row = {"job_id": job_id, "url": str(url), "origin": origin_of(url)}
    connection.execute(callbacks.insert().values(**row, state="pending", tries=0, due=now()))


def send_due(
    database: JobDatabase, receiver: Receiver, keys: Sequence[bytes], tls: ssl.SSLContext
) -> None:
    """Each receiver has its own loop, so that a slow one delays no other caller or origin."""
    while job := _claim(database, receiver):
        assert job.callback
        try:
            status = _post(receiver.origin, job.callback.url, job, keys, tls)
            error = None if 200 <= status < 300 else f"the receiver answered with status {status}"
        except (OSError, http.client.HTTPException) as failure:
            # The system's errors explain themselves. The others may quote what the receiver sent.
            cause = failure if isinstance(failure, OSError) else type(failure).__name__
            status, error = 0, f"the receiver could not be reached: {cause}"
        tries = job.callback.tries
        gives_up = status == HTTPStatus.GONE or tries >= _MAX_TRIES
        state = "delivered" if not error else "abandoned" if gives_up else "pending"
        pause = min(2**tries, _LONGEST_PAUSE_SECONDS) * random.uniform(0.8, 1.2)
        ours = callbacks.update().filter_by(job_id=job.id, state="pending")
        with database.writing() as connection:
            due = now() + timedelta(seconds=pause)
            connection.execute(ours.values(state=state, error=error, due=due))
        _SENT.labels("failed" if state == "pending" else state).inc()
        log.info("callback sent", job=job.id, origin=receiver.origin, state=state, error=error)


def _claim(database: JobDatabase, receiver: Receiver) -> Job | None:
    due = sa.select(callbacks.c.job_id).filter_by(state="pending", origin=receiver.origin)
    # This looks each job up by key, which avoids a scan of the caller's finished jobs.
    has_ended = sa.exists().where(
        jobs.c.id == callbacks.c.job_id,
        jobs.c.owner == receiver.caller,
        jobs.c.finished.is_not(None),
    )
    due = due.where(callbacks.c.due <= now(), has_ended)
    first = due.order_by(callbacks.c.due).limit(1)
    with database.reading() as connection:
        if not connection.scalar(first):
            return None
    with database.writing() as connection:
        if not (job_id := connection.scalar(first)):
            return None
        sending = {"tries": callbacks.c.tries + 1, "due": now() + _TIME_TO_SEND}
        connection.execute(callbacks.update().filter_by(job_id=job_id).values(sending))
        return lookup.read_job(connection, job_id)


def _post(origin: str, url: str, job: Job, keys: Sequence[bytes], tls: ssl.SSLContext) -> int:
    data = job.model_dump(mode="json", include=set(JobBrief.model_fields))
    event = f"{'batch' if job.analysis == BATCH else 'job'}.{job.state}"
    body = json.dumps({"type": event, "timestamp": data["finished"], "data": data})
    message_id, timestamp = f"msg_{job.id}", str(int(time.time()))
    signed = f"{message_id}.{timestamp}.{body}".encode()
    signatures = (base64.b64encode(hmac.digest(key, signed, "sha256")).decode() for key in keys)
    headers = {
        "Content-Type": "application/json",
        "User-Agent": f"seqbits/{VERSION}",
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": " ".join(f"v1,{signature}" for signature in signatures),
    }
    # http.client follows no redirect and uses no proxy, so only the listed origin is ever called.
    scheme, _, host = origin.partition("://")
    connection = (
        http.client.HTTPSConnection(host, timeout=_TIMEOUT_SECONDS, context=tls)
        if scheme == "https"
        else http.client.HTTPConnection(host, timeout=_TIMEOUT_SECONDS)
    )
    target = urlsplit(url)
    with closing(connection):
        path = f"{target.path}?{target.query}" if target.query else target.path
        connection.request("POST", path, body.encode(), headers)
        return connection.getresponse().status
