"""Uploads and results, in a folder or on S3. An object appears whole or not at all."""

import os
import shutil
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from anyio.to_thread import run_sync
from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from seqbits.errors import InvalidInput, Unavailable
from seqbits_common.serving.authorities import extra_authorities
from seqbits_common.serving.telemetry.logs import log
from seqbits_gateway.settings import JobSettings

if TYPE_CHECKING:
    from obstore import GetOptions
    from obstore.store import ClientConfig

# S3 takes 10,000 parts. A transfer holds one part more than it has in flight.
_PART_BYTES = 8 * 2**20
_PARTS_IN_FLIGHT = 2
_READ_BYTES = 2**20
_RETRY_SECONDS = 60


class Missing(Unavailable):
    """A stored file is missing. That is retried, as the usual cause is an unmounted volume."""


class Storage:
    def __init__(self, settings: JobSettings) -> None:
        location = settings.storage_url or str(settings.home / "files")
        self._folder: Path | None = None
        self._store: LocalStore | S3Store
        if location.startswith("s3://"):
            self._store = _open_bucket(location, settings)
        elif "://" in location.removeprefix("file://"):
            raise InvalidInput("SEQBITS_STORAGE_URL must be s3://BUCKET/PREFIX or a folder")
        else:
            self._folder = Path(location.removeprefix("file://")).absolute()
            try:
                self._folder.mkdir(mode=0o770, parents=True, exist_ok=True)
            except OSError as error:
                raise InvalidInput(f"{self._folder}: cannot be made ({error.strerror})") from None
            self._store = LocalStore(self._folder)

    def put(self, key: str, source: Path) -> None:
        with _reaching_storage():
            self._store.put(key, source, chunk_size=_PART_BYTES, max_concurrency=_PARTS_IN_FLIGHT)
            self._flush(key)

    async def put_stream(self, key: str, blocks: AsyncIterator[bytes]) -> None:
        with _reaching_storage():
            await self._store.put_async(
                key, blocks, chunk_size=_PART_BYTES, max_concurrency=_PARTS_IN_FLIGHT
            )
            await run_sync(self._flush, key)

    def size(self, key: str) -> int:
        with _reaching_storage():
            return self._store.head(key)["size"]

    def read(self, key: str, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        """An object's bytes from `start` up to `end`. A download that is cut off is resumed."""
        with _reaching_storage():
            while True:
                asked = start
                found = self._store.get(key, options=_range(start, end))
                try:
                    for block in found.stream(min_chunk_size=_READ_BYTES):
                        start += len(block)
                        yield bytes(block)
                    return
                except BaseError:
                    # obstore resumes only within its retry timeout, counted from the request.
                    if start == asked:
                        raise

    def fetch(self, key: str, scratch: Path) -> Path:
        """A path to read the object at: its own in a folder, or else a copy under `scratch`."""
        if self._folder:
            with _reaching_storage():
                return (self._folder / key).resolve(strict=True)
        copy = scratch / key
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            with copy.open("wb") as stream:
                stream.writelines(self.read(key))
        return copy

    def delete(self, prefix: str) -> None:
        with _reaching_storage():
            if self._folder:
                # obstore does not list the part files that a killed writer leaves.
                with suppress(FileNotFoundError):
                    shutil.rmtree(self._folder / prefix)
            else:
                for objects in self._store.list(prefix):
                    self._store.delete([found["path"] for found in objects])

    def _flush(self, key: str) -> None:
        """Sync to disk before the database records the object, in case the power fails."""
        if self._folder:
            with (self._folder / key).open("rb") as stream:
                os.fsync(stream.fileno())


def _range(start: int, end: int | None) -> "GetOptions":
    if end is not None:
        return {"range": (start, end)}
    return {"range": {"offset": start}} if start else {}


def _open_bucket(url: str, settings: JobSettings) -> S3Store:
    options: ClientConfig = {
        # The default of 30 s covers the whole body, and would cut off a large download.
        "timeout": timedelta(seconds=settings.max_call_seconds),
        "read_timeout": timedelta(seconds=settings.stall_seconds),
        "allow_http": os.environ.get("AWS_ALLOW_HTTP", "").lower() in ("true", "1"),
    }
    if authorities := extra_authorities(settings):
        options["root_certificate"] = authorities
    try:
        return S3Store.from_url(
            url,
            client_options=options,
            # Either limit ends the retries. The count is set high, so that the time decides.
            retry_config={
                "max_retries": 1000,
                "retry_timeout": timedelta(seconds=_RETRY_SECONDS),
                "backoff": {"max_backoff": timedelta(seconds=5)},
            },
        )
    except BaseError as error:
        raise InvalidInput(f"SEQBITS_STORAGE_URL: {str(error).splitlines()[0]}") from None


@contextmanager
def _reaching_storage() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        log.warning("stored file is missing", cause=str(error).partition("\n")[0])
        raise Missing("a stored file is missing; is this the right file storage?") from error
    except (BaseError, OSError) as error:
        # obstore gives the root cause, such as a certificate's fault, only after its first line.
        log.warning("storage failed", cause=" ".join(str(error).split()))
        raise Unavailable("the file storage is unavailable or full") from error
