"""Damage in storage never reaches a result or a download."""

import gzip
import random
import sqlite3
from contextlib import closing

import httpx
import pytest

from seqbits.errors import Damaged
from seqbits_gateway.jobs.integrity import BLOCK_BYTES, checked_bytes, store
from seqbits_gateway.jobs.storage import Storage
from seqbits_gateway.settings import JobSettings
from tests.calls import random_dna
from tests.lims import Lims, add_panel
from tests.servers import Gateway, Served, flip_bit, wait_until

CONTENT = random.Random(0).randbytes(2 * BLOCK_BYTES + 5)
DAMAGE = {
    "flipped": lambda path: flip_bit(path, 8 * 20),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-10]),
}


@pytest.mark.parametrize("has_checksums", [True, False], ids=["new", "stored by 0.1.0"])
def test_any_range_reads_back_unless_it_touches_damage(tmp_path, has_checksums):
    storage = Storage(JobSettings(home=tmp_path, storage_url=None))
    (tmp_path / "source").write_bytes(CONTENT)
    file = store(storage, "table", "key", tmp_path / "source")
    file = file if has_checksums else file._replace(checksums=None)
    edges = [0, 1, BLOCK_BYTES, BLOCK_BYTES + 1, len(CONTENT)]
    spans = [(start, end) for start in edges for end in edges if start < end]
    for start, end in spans:
        assert b"".join(checked_bytes(storage, file, start, end)) == CONTENT[start:end]
    flip_bit(tmp_path / "files/key", 8 * (BLOCK_BYTES + 9))
    for start, end in spans:
        if has_checksums and end <= BLOCK_BYTES:
            assert b"".join(checked_bytes(storage, file, start, end)) == CONTENT[start:end]
        else:
            with pytest.raises(Damaged, match="table is damaged"):
                list(checked_bytes(storage, file, start, end))


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with (
        Gateway(tmp_path_factory.mktemp("home"), "classify") as gateway,
        Served(gateway.home, "worker", server=gateway.wait().address) as worker,
    ):
        gateway.worker = worker
        yield gateway


@pytest.fixture
def lims(gateway):
    with Lims(gateway) as lims:
        yield lims


def count_kmers(lims, upload, k=2):
    return lims.finished(lims.submit("kmers", {"sequences": [upload]}, parameters={"k": k}))


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_job_on_a_damaged_upload_fails_and_names_it(gateway, lims, damage):
    upload = lims.upload(b">a\n" + b"C" * 100, "run7.fa")
    DAMAGE[damage](gateway.home / f"files/uploads/{upload}/content")
    error = count_kmers(lims, upload)["error"]
    assert (error["reason"], error["detail"][:18]) == ("DAMAGED", "run7.fa is damaged")


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_output_is_refused_alone_in_part_and_in_its_archive(gateway, lims, damage):
    job = count_kmers(lims, lims.upload(b">a\nACGTAC"))
    DAMAGE[damage](*gateway.home.glob(f"files/results/{job['id']}*/kmers.tsv"))
    for path, headers in [
        ("outputs/kmers.tsv", {}),
        ("outputs/kmers.tsv", {"Range": "bytes=0-3"}),
        ("archive", {}),
    ]:
        problem = lims.call("GET", f"{lims.path(job)}/{path}", 500, headers=headers)
        assert problem["detail"].startswith("kmers.tsv is damaged")
    assert lims.output(job, "result.json")


def test_a_download_that_meets_damage_late_is_broken_off(gateway, lims):
    job = count_kmers(lims, lims.upload(b">a\n" + random_dna(400_000)), k=11)
    [path] = gateway.home.glob(f"files/results/{job['id']}*/kmers.tsv")
    flip_bit(path, 8 * path.stat().st_size - 1)
    with pytest.raises(httpx.RemoteProtocolError):
        lims.output(job, "kmers.tsv")


def test_a_worker_keeps_no_memory_of_a_job_that_failed_on_its_input(gateway, lims):
    endless_record = gzip.compress(b"@r\n") + gzip.compress(b"A" * 2**20) * 1024
    [worker] = gateway.worker.processes()
    assert count_kmers(lims, lims.upload(b">r\nACGT\n"))["state"] == "succeeded"
    before = worker.memory_info().rss
    for _ in range(2):
        assert count_kmers(lims, lims.upload(endless_record))["error"]["reason"] == "LIMIT_EXCEEDED"
    # Each buffers 256 MiB. glibc may keep up to 64 MiB for the next job.
    wait_until(lambda: worker.memory_info().rss < before + 100e6, 20)


def test_verify_names_what_is_damaged_and_nothing_else(gateway, lims, cli):
    add_panel(gateway, "lab")
    whole, flipped, lost = (lims.upload(b">a\nACGTAC" * 9, f"{n}.fa") for n in range(3))
    good, bad, altered, unlisted = (count_kmers(lims, whole)["id"] for _ in range(4))
    DAMAGE["flipped"](gateway.home / f"files/uploads/{flipped}/content")
    (gateway.home / f"files/uploads/{lost}/content").unlink()
    DAMAGE["cut"](*gateway.home.glob(f"files/results/{bad}*/kmers.tsv"))
    with (
        closing(sqlite3.connect(gateway.home / "seqbits.sqlite", timeout=60)) as database,
        database,
    ):
        database.execute("UPDATE panel_taxa SET rank = CAST(x'f3' AS TEXT) WHERE taxid > 1")
        change = "UPDATE jobs SET result = replace(result, 'kmers', 'kmerz') WHERE id = ?"
        database.execute(change, [altered])
        lose = "DELETE FROM job_outputs WHERE job_id = ? AND name = 'kmers.tsv'"
        database.execute(lose, [unlisted])
    assert lims.call("GET", f"/jobs/{unlisted}/archive", 500)["reason"] == "DAMAGED"
    here = {"home": gateway.home, "SERVER": gateway.address}
    report = cli("verify", server=False, exit_code=1, **here).stdout
    for line in (
        "Damaged panel version lab@1: ",
        f"Damaged upload {flipped} (1.fa): it does not have its digest",
        f"Damaged upload {lost} (2.fa): it is missing",
        f"Damaged result file {bad}/kmers.tsv: it does not have its digest",
        f"Damaged result file {altered}/result.json: the job's record in the database differs",
        f"Damaged result file {unlisted}/kmers.tsv: the database has no row for it",
    ):
        assert line in report
    assert whole not in report
    assert good not in report


def test_verify_does_not_take_an_empty_home_for_a_healthy_one(cli):
    assert "found no database" in cli("verify", server=False, exit_code=2).stderr
