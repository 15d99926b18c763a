import pytest

from seqbits.errors import InvalidInput
from seqbits.formats.sequences import lines
from seqbits.formats.sequences.mates import read_fragments
from seqbits.io.inputs import InputFile


def count_reads(tmp_path, comments):
    text = "".join(f"@r{n}{comment}\nACGT\n+\nIIII\n" for n, comment in enumerate(comments))
    (tmp_path / "a.fq").write_text(text)
    [(_, batches)] = read_fragments([InputFile.of(tmp_path / "a.fq")], None)
    return sum(len(batch.names) for batch in batches)


@pytest.mark.parametrize(
    "comment",
    [
        " runid=5e ch=7 barcode=barcode0{0} barcode_alias=barcode0{0}",
        "\tst:Z:2024-01-01\tRG:Z:5e_dna_r10.4.1_sup@v5.0.0_SQK-NBD114-24_barcode0{}",
        "\tBC:Z:SQK-NBD114-24_barcode0{}\tqs:f:20",
        "\tSM:Z:barcode0{}",
    ],
)
@pytest.mark.parametrize("block", [400, 2**20])
def test_fastq_of_several_barcodes_is_refused(tmp_path, monkeypatch, comment, block):
    monkeypatch.setattr(lines, "BLOCK_BYTES", block)
    assert count_reads(tmp_path, [comment.format(1)] * 100) == 100
    with pytest.raises(InvalidInput, match=r"several samples .*barcode01', .*barcode02'.*zgrep"):
        count_reads(tmp_path, [comment.format(1)] * 99 + [comment.format(2)])


@pytest.mark.parametrize(
    "comments",
    [
        [" barcode=barcode01", " barcode=unclassified"],
        [" barcode=barcode12_0_386", " barcode=barcode12_reverse_1407_1992"],
        [" 1:N:0:ACGTAC+GGTTAA", " 1:N:0:ACGTAN+GGTTAA"],
        ["\tBC:Z:ACGTAC", "\tBC:Z:ACGTAN"],
    ],
)
def test_fastq_of_one_sample_is_read(tmp_path, comments):
    assert count_reads(tmp_path, comments) == 2
