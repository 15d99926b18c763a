import asyncio
import random

import pytest

from seqbits.errors import Unavailable
from seqbits_gateway.jobs.storage import Storage
from seqbits_gateway.settings import JobSettings


@pytest.fixture(params=["folder", "s3"])
def storage(request, tmp_path):
    url = request.getfixturevalue("bucket") if request.param == "s3" else None
    return Storage(JobSettings(home=tmp_path, storage_url=url))


def content_of(storage, key, span=None):
    return b"".join(storage.read(key, span))


@pytest.mark.parametrize("size", [0, 1, 8 * 2**20, 8 * 2**20 + 1])
def test_an_object_of_any_number_of_parts_reads_back_whole_and_in_spans(storage, tmp_path, size):
    content = random.Random(size).randbytes(size)

    async def blocks():
        for start in range(0, size + 1, 2**20):
            yield content[start : start + 2**20]

    (tmp_path / "source").write_bytes(content)
    storage.put("sized/file", tmp_path / "source")
    asyncio.run(storage.put_stream("sized/stream", blocks()))
    assert storage.fetch("sized/file", tmp_path).read_bytes() == content
    assert content_of(storage, "sized/stream") == content
    if size:
        assert content_of(storage, "sized/stream", (size - 1, size)) == content[-1:]


def test_names_that_a_url_would_escape_stay_apart(storage, tmp_path):
    names = ["x~1.svg", "x%7E1.svg", "a b+c", "a#1.svg", "a?b", "é[1]"]
    for name in names:
        (tmp_path / "source").write_text(name)
        storage.put(f"named/logos/{name}", tmp_path / "source")
    assert [content_of(storage, f"named/logos/{name}").decode() for name in names] == names


def test_deletion_takes_every_page_of_a_listing_and_no_longer_prefix(storage, tmp_path):
    (source := tmp_path / "source").write_bytes(b"x")
    for key in [*(f"job-1/{number:04}" for number in range(1001)), "job-10/kept"]:
        storage.put(key, source)
    for _ in range(2):
        storage.delete("job-1")
    for key in ("job-1/0000", "job-1/1000"):
        with pytest.raises(Unavailable):
            storage.read(key)
    assert content_of(storage, "job-10/kept") == b"x"
