import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqbits.formats.motifs import format_motifs
from seqbits.parameters.motif import ScanParameters
from seqbits_motif.kernels.clusters.chaining import CHAIN, ScoredSites, chain_sites
from tests.motif.discovery.simulation import motif_of, random_dna
from tests.motif.outputs import result_in, table

WORDS = ["TAATCCGA", "GCACGTGA", "CTTAACGG"]
MOTIFS = [motif_of(word) for word in WORDS]


def plain_chains(sites, gap_cost, max_gap):
    """For sites that do not overlap: each run whose score stays positive, cut at its highest."""
    runs, end = [], None
    for start, stop, score in sites:
        carried = runs[-1][-1][-1] - gap_cost * (start - end) if runs else 0
        if carried > 0 and start - end <= max_gap:
            runs[-1].append((runs[-1][0][0], stop, len(runs[-1]) + 1, carried + score))
        else:
            runs.append([(start, stop, 1, score)])
        end = stop
    best = (max(run, key=lambda chain: chain[-1]) for run in runs)
    return [(0, *chain) for chain in best if chain[2] > 1]


def chained(sites, gap_cost, max_gap, batch):
    rows = [*((0, *site) for site in sites), (1, 0, 1, 0), (2, 0, 1, 0)]
    state, chains = np.array([(-1, 0, 0, 0, 0)] * 3, CHAIN), []
    for first in range(0, len(rows), batch):
        found, columns = np.empty(batch + 1, CHAIN), np.array(rows[first:][:batch]).T.copy()
        chains += found[
            : chain_sites(ScoredSites(*columns), float(gap_cost), max_gap, state, found)
        ].tolist()
    return chains


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 60))), st.integers(1, 9))
def test_sites_are_chained_as_plainly_in_batches_of_any_size(steps, batch):
    starts = np.cumsum([gap + 8 for gap, _ in steps]).tolist()
    sites = [(start, start + 8, score) for start, (_, score) in zip(starts, steps, strict=True)]
    assert chained(sites, 2, 20, batch) == plain_chains(sites, 2, 20)


def test_of_overlapping_sites_the_best_counts():
    sites = [(0, 8, 50), (10, 18, 5), (12, 20, 30), (13, 21, 9), (22, 30, 10)]
    assert chained(sites, 1, 20, 9) == [(0, 0, 30, 3, 84)]


def test_a_planted_cluster_is_placed_in_the_genome_and_mapped(cli, tmp_path):
    rng = np.random.default_rng(0)
    enhancer = "".join(word + random_dna(rng, 15) for word in WORDS * 2)[:-15]
    genome = random_dna(rng, 9000) + "N" * 60 + enhancer + "N" * 60 + random_dna(rng, 9000)
    (tmp_path / "g.fa").write_text(f">c\n{genome}\n")
    (tmp_path / "r.bed").write_text("c\t5000\t15000\n")
    (tmp_path / "m.meme").write_text(format_motifs(MOTIFS, "meme"))
    cli("motif", "scan", "m.meme", "r.bed", "--genome", "g.fa", "--clusters", "-o", "out")
    best, out = table(tmp_path / "out/clusters.tsv")[0], tmp_path / "out"
    assert [best[c] for c in ("sequence_name", "start", "sites")] == ["c", "9061", "6"]
    assert float(best["q-value"]) < 1e-3
    assert (out / "clusters.bed").read_text().startswith(f"c\t9060\t{9060 + len(enhancer)}\t")
    assert all(word in (out / "clusters.svg").read_text() for word in WORDS)
    assert result_in(out)["parameters"]["pvalue"] == 5e-4
    assert result_in(out)["summary"]["regions_read"][0]["format"] == "BED"
    assert "Read 1 region as BED: starts from 0" in (out / "report.html").read_text()


def test_the_map_of_a_long_array_has_a_site_for_each_pixel_at_most(cli, tmp_path):
    rng = np.random.default_rng(0)
    unit = "".join(word + random_dna(rng, 15) for word in WORDS)
    (tmp_path / "g.fa").write_text(f">c\n{unit * 2000}\n")
    (tmp_path / "m.meme").write_text(format_motifs(MOTIFS, "meme"))
    cli("motif", "scan", "m.meme", "g.fa", "--clusters", "-o", "out")
    assert int(table(tmp_path / "out/clusters.tsv")[0]["sites"]) >= 6000
    assert 600 <= (tmp_path / "out/clusters.svg").read_text().count("<rect") <= 1200 + len(WORDS)


@pytest.mark.parametrize("length", [0, 5, 200_000])
def test_random_sequence_has_no_cluster(client, length):
    sequence = {"s": random_dna(np.random.default_rng(0), length)}
    clusters = client.scan_motifs(MOTIFS, sequence, ScanParameters(clusters=True)).clusters
    assert [cluster for cluster in clusters if cluster.qvalue < 0.05] == []
