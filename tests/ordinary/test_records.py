"""Records of awkward names, lengths and contents."""

import resource
import subprocess

import pytest

from seqbits.v1.motif_pb2 import ScanSequencesRequest
from seqbits.v1.motif_pb2_grpc import MotifServiceStub
from tests.calls import random_dna
from tests.lims import AWKWARD_IDS, GENOMES
from tests.ordinary.routes import Refused, fasta
from tests.servers import SEQBITS, environment

MEMORY_CAP = 2**30
LONG_READ = [("long", (GENOMES["Beta two"] * 167)[:5_000_000])]


def test_names_stay_as_they_are_and_a_last_bin_is_clipped(route):
    bins = route.profile([(name, "ACGTT" * 5) for name in AWKWARD_IDS], step=10)
    edges = {name: [bin_[:2] for bin_ in its_bins] for name, its_bins in bins.items()}
    assert edges == {name: [(0, 10), (10, 20), (20, 25)] for name in AWKWARD_IDS}


def test_hits_by_name_refuse_a_repeated_one(stubs):
    request = ScanSequencesRequest(sequences=[{"name": "a", "bases": "ACGT"}] * 2)
    with pytest.raises(Refused, match="two records are named 'a'"):
        stubs.call(MotifServiceStub(stubs.channel).ScanSequences, request)


def test_a_stream_to_profile_refuses_a_repeated_name(stubs):
    with pytest.raises(Refused, match="two records are named 'a'"):
        stubs.profile([("a", "ACGTA"), ("a", "ACGTA")], step=10)


def test_megabases_of_satellite_and_100_000_contigs_are_profiled(route):
    """Work that grew with the square of either would run into the test's time limit."""
    text = random_dna(2_000_000).decode()
    contigs = [(f"c{start}", text[start : start + 20]) for start in range(0, len(text), 20)]
    repeats = [("satellite", random_dna(171, 1).decode() * 6000), ("poly-A", "A" * 1_000_000)]
    bins = route.profile(repeats + contigs, step=1000)
    assert len(bins) == 100_002
    assert max(bits for name, _ in repeats for *_, bits in bins[name]) < 0.3
    assert sum(bins[name][0][2] for name, _ in contigs) / len(contigs) == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("route", ["jobs", "stubs"], indirect=True)
def test_a_read_of_5_mb_is_classified(route, panel):
    assert route.classify(LONG_READ, panel).calls == [("Beta two", "")]


def test_a_read_of_5_mb_is_classified_under_a_cap_on_memory(suite, panel, tmp_path):
    """The command runs by itself, so that its service is under the cap too."""
    subprocess.run(
        [SEQBITS, "classify", "-", "--panel", panel, "--no-report", "-o", tmp_path / "out"],
        input=fasta(LONG_READ),
        env=environment(suite.home),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP)),
        check=True,
    )
    assert "\tspecies\tBeta two\t" in (tmp_path / "out/reads.tsv").read_text()
