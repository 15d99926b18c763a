"""A flipped bit gives the same result or a refusal, and never another result."""

import sqlite3
from contextlib import closing, suppress

import numpy as np
import pytest

from seqbits.errors import Damaged
from seqbits_classify.curation.verifying import Verifier, all_versions
from tests.classify.synthetic import GENOMES, REFERENCES, Lab, reads_from, summary_of

READS = [read for bases, *_ in GENOMES.values() for read in reads_from(bases, 40)]


def summary(home):
    return summary_of(Lab(home).classifier("world"), READS)


@pytest.fixture
def expected(tmp_path):
    Lab(tmp_path).add("world", REFERENCES)
    return summary(tmp_path)


def flipped(value, random):
    if isinstance(value, int):
        return value ^ 1 << int(random.integers(value.bit_length()))
    data = bytearray(value if isinstance(value, bytes) else value.encode())
    data[random.integers(len(data))] ^= 1 << int(random.integers(6))
    return bytes(data) if isinstance(value, bytes) else data.decode()


def test_a_damaged_index_is_built_again(tmp_path, expected):
    random = np.random.default_rng(1)
    for file in sorted(tmp_path.glob("indexes/*/*")):
        damaged = flipped(file.read_bytes(), random)
        file.write_bytes(damaged)
        assert summary(tmp_path) == expected
        assert file.read_bytes() != damaged


@pytest.mark.parametrize(
    "column",
    [
        *("taxa.name", "taxa.rank", "taxa.taxid", "taxa.parent_taxid"),
        *("references.name", "references.taxid", "references.digest", "versions.choices"),
        *("sequences.bases", "sequences.records", "sequences.known_bases", "sequences.gc_bases"),
        *("sequence_blocks.bases", "sequence_blocks.marks", "sequence_blocks.digest"),
    ],
)
def test_a_damaged_panel_is_refused_and_named(tmp_path, expected, column):
    table, name = f"panel_{column}".split(".")
    with closing(sqlite3.connect(tmp_path / "seqbits.sqlite")) as database, database:
        row, value = database.execute(f"SELECT max(rowid), {name} FROM {table}").fetchone()
        damaged = flipped(value, np.random.default_rng(3))
        database.execute(f"UPDATE {table} SET {name} = ? WHERE rowid = ?", [damaged, row])
    with suppress(Damaged):
        assert summary(tmp_path) == expected  # From the index that was built before.
    for manifest in tmp_path.glob("indexes/*/arrays.json"):
        manifest.unlink()
    with pytest.raises(Damaged, match="the panel is damaged"):
        summary(tmp_path)
    store = Lab(tmp_path).store
    [fault] = Verifier(store, lambda: None).faults(*all_versions(store))
    assert "does not match its digest" in fault
