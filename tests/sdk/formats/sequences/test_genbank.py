import gzip

import pytest

from seqbits.errors import InvalidInput
from seqbits.formats.sequences.reading import read_chunks
from seqbits.sequences.chunks import Records
from tests.genbank import genbank

TEXT = genbank("NC_1.2", "ACGTN" * 30, "Alphus primus chromosome") + genbank("NC_2.1", "GGCC")


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        gzip.compress(TEXT.encode()),
        ("\ufeff\n" + TEXT).replace("\n", "\r\n").encode(),
    ],
    ids=["plain", "gzip", "Windows"],
)
def test_genbank_reads_as_its_fasta(tmp_path, content):
    (tmp_path / "genome").write_bytes(content)
    records = Records.join(read_chunks(tmp_path / "genome"))
    assert list(records.headers) == ["NC_1.2 Alphus primus chromosome", "NC_2.1"]
    assert records.sequences() == [b"ACGTN" * 30, b"GGCC"]


def test_a_genbank_file_that_is_cut_anywhere_in_a_record_is_refused(tmp_path):
    for end in range(TEXT.rindex("LOCUS") + 1, len(TEXT) - 1):
        (tmp_path / "genome").write_text(TEXT[:end])
        with pytest.raises(InvalidInput, match="cut short"):
            list(read_chunks(tmp_path / "genome"))


def test_a_record_that_only_lists_its_parts_is_refused(tmp_path):
    (tmp_path / "genome").write_text(TEXT.split("ORIGIN")[0] + "CONTIG      join(A.1:1..150)\n//\n")
    with pytest.raises(InvalidInput, match=r"record 1 has no bases.*GenBank \(full\)"):
        list(read_chunks(tmp_path / "genome"))
