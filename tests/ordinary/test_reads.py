"""Reads as instruments and people leave them."""

import gzip
import json
import re

import pytest

from tests.lims import GENOMES
from tests.motif.outputs import table
from tests.ordinary.routes import Refused
from tests.sdk.formats.sequences.test_sequence_files import bgzip

ALPHA, BETA = GENOMES["Alpha one"], GENOMES["Beta two"]
UNTIDY = [
    ("é", ALPHA[:150].lower().replace("t", "u"), "@" * 150),
    ("empty", "", ""),
    ("007", BETA[:70] + "RYKMN" + BETA[75:150], "+" + "I" * 149),
]
UNTIDY_CALLS = [("Alpha one", ""), ("unclassified", "too_short"), ("Beta two", "")]


def fastq(reads):
    return "".join(f"@{name}\n{bases}\n+\n{quality}\n" for name, bases, quality in reads)


def lane(headers, start):
    return fastq((header, ALPHA[start : start + 100], "I" * 100) for header in headers).encode()


def test_untidy_reads_in_joined_files_are_all_called(file_route, panel):
    text = ("\ufeff" + fastq(UNTIDY).replace("\n@007", "\n\n@007").replace("\n", " \r\n")).encode()
    content = bgzip(text[:99]) + bgzip(text[99:200]) + gzip.compress(text[200:].rstrip())
    rows = table(file_route.run("classify", {"reads": content}, panel=panel) / "reads.tsv")
    assert [row["read_id"] for row in rows] == ["é", "empty", "007"]
    assert [(row["name"], row["reason"]) for row in rows] == UNTIDY_CALLS


def test_untidy_reads_in_a_chunk_are_all_called(stubs, panel):
    chunk, end = stubs.chunks("reads", [read[:2] for read in UNTIDY])
    chunk["reads"]["qualities"] = "".join(read[2] for read in UNTIDY).encode()
    assert stubs.classify_parts(panel, [chunk, end]).calls == UNTIDY_CALLS


def test_mates_of_both_styles_are_paired_until_they_fall_out_of_step(file_route, panel):
    reads = lane(["a/1", "b 1:N:0:ACGT", "c/1"], 0)
    mates = lane(["a/2", "b 2:N:0:ACGT", "c/2"], 300)
    rows = table(
        file_route.run("classify", {"reads": reads, "mates": mates}, panel=panel) / "reads.tsv"
    )
    assert [(row["read_id"], row["name"]) for row in rows] == [(n, "Alpha one") for n in "abc"]
    with pytest.raises(Refused, match="reads and mates are out of step: record 3 "):
        file_route.run(
            "classify", {"reads": reads, "mates": mates.replace(b"@c", b"@d")}, panel=panel
        )


@pytest.mark.parametrize(
    ("route", "content", "cause"),
    [
        ("command", b"<!DOCTYPE html>\n<html>", "HTML"),
        ("command", b"id\tsequence\n1\tACGT\n", "a table"),
        ("jobs", b"id\tsequence\n1\tACGT\n", "a table"),
        ("jobs", b"@a\nAC\n+\nII\n@b\nAC\n+\nI", "record 2 is cut short"),
    ],
    indirect=["route"],
)
def test_a_file_that_is_not_reads_is_named_with_the_cause(route, panel, content, cause):
    with pytest.raises(Refused, match=f"reads: .*{cause}"):
        route.run("classify", {"reads": content}, panel=panel)


@pytest.mark.parametrize(
    ("bases", "cause"), [("MEEPQ", "protein"), ("<html>", "'<' is not a"), ("A\tC", r"'\t' is not")]
)
def test_a_chunk_that_is_not_dna_is_named_with_the_cause(stubs, panel, bases, cause):
    with pytest.raises(Refused, match=f"record 2 .*{re.escape(cause)}"):
        stubs.classify([("a", "ACGT"), ("b", bases)], panel)


def test_a_stream_that_is_cut_short_gives_no_result(stubs, panel):
    with pytest.raises(Refused, match="end"):
        stubs.classify_parts(panel, stubs.chunks("reads", [("a", ALPHA)])[:-1])


def test_an_empty_stream_has_zero_counts(stubs, panel):
    assert stubs.classify([], panel) == ([], 0, {"root": (None, 0, 0)})
    assert stubs.profile([], 10) == {}


def test_an_empty_upload_gives_every_file_and_no_nan(jobs, panel):
    out = jobs.run("classify", {"reads": b""}, panel=panel)
    summary = json.loads((out / "result.json").read_text(), parse_constant=pytest.fail)["summary"]
    assert (summary["reads"], summary["classified"], table(out / "reads.tsv")) == (0, 0, [])
    assert [float(row["abundance"]) for row in table(out / "abundance.tsv")] == [0, 0, 0]
    assert (out / "kraken.report").read_text().split()[:3] == ["0.00", "0", "0"]
