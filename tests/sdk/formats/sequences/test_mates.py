import pytest

from seqbits.errors import InvalidInput
from seqbits.formats.sequences.mates import hidden_pairs, read_fragments
from seqbits.io.inputs import InputFile


@pytest.fixture
def files(tmp_path):
    def files(*lanes):
        for number, names in enumerate(lanes):
            records = (f"@{name}\nAC\n+\nI#\n" for name in names.split())
            (tmp_path / f"{number}.fq").write_text("".join(records))
        return [InputFile(f"{n}.fq", tmp_path / f"{n}.fq") for n in range(len(lanes))]

    return files


def read_pairs(reads, mates):
    return [batch for _, batches in read_fragments(reads, mates) for batch in batches]


def test_only_a_mate_number_that_differs_is_cut(files):
    reads, mates = files("SRR1.1 SRR1.2.1 a/1 b 1", "SRR1.1 SRR1.2.2 a/2 b_2 1")
    names = [name for pairs in read_pairs([reads], [mates]) for name in pairs.names]
    assert names == ["SRR1.1", "SRR1.2", "a", "b", "1"]


def test_single_reads_given_as_their_own_mates_are_refused(files):
    reads = files("SRR1.1 SRR1.2 SRR1.3 SRR1.4")
    with pytest.raises(InvalidInput, match=r"0.fq, read as interleaved .* record 2 is 'SRR1.3'"):
        read_pairs(reads, reads)


@pytest.mark.parametrize(
    ("lanes", "starts"),
    [
        (["a/1 a/2 b/1 b/2"], ["0.fq seems to hold pairs"]),
        (["a a b b"], ["0.fq seems to hold pairs"]),
        (["a/1 b/1 c/1 d/1", "a/2 b/2 c/2 d/2"], ["1.fq seems to hold the mates of 0.fq"]),
        (["SRR1.1 SRR1.2 SRR1.3 SRR1.4", "SRR2.1 SRR2.2 SRR2.3 SRR2.4", "", "r_1 r_2"], []),
    ],
)
def test_pairs_given_as_single_reads_are_noticed(files, lanes, starts):
    assert [warning.partition(";")[0] for warning in hidden_pairs(files(*lanes))] == starts
