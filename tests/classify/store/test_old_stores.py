"""Every release must open the stores that earlier ones wrote, and get the same results from them.

Each folder of `stores` has a store, reads, and what they gave. Add one when the schema or a model
changes, and never rewrite one. A table may gain columns.
"""

import lzma
from pathlib import Path

import pytest

from tests.classify.synthetic import table

STORES = sorted((Path(__file__).parent / "stores").iterdir())


@pytest.mark.parametrize("store", STORES, ids=lambda folder: folder.name)
def test_an_old_store_gives_the_results_that_it_gave(cli, store, tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/seqbits.sqlite").write_bytes(
        lzma.decompress((store / "store.sqlite.xz").read_bytes())
    )
    for version in ("genome@1", "composition@1"):
        cli(
            "classify",
            store / "reads.fq.xz",
            "--panel",
            version,
            "--no-report",
            "-o",
            version,
            server=False,
        )
        for name in ("reads.tsv", "abundance.tsv"):
            then, now = table(store / version / name), table(tmp_path / version / name)
            assert [{column: row[column] for column in then[0]} for row in now] == then
