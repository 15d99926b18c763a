import pytest

from seqbits.errors import InvalidInput
from seqbits.formats.tracks.bed import Feature, read_features
from seqbits.io.inputs import InputFile


def read(tmp_path, text):
    (tmp_path / "genes.bed").write_bytes(text.encode())
    return read_features(InputFile("genes.bed", tmp_path / "genes.bed"))


@pytest.mark.parametrize(
    "text",
    [
        "I\t0\t10\tcen\t0\t+\nII\t5\t9\n",
        "\ufeffI\t0\t10\tcen\r\n\r\nII\t5\t9\t.",
        "\ufeffchr\tstart\tend\rI\t0\t10\tcen\r\ufeffchr\tstart\tend\r\ufeffII\t5\t9\r\x1a",
        'browser hide all\ntrack name="a b"\n# note\nI  0 10 cen\n II 5 9 \n',
        '"chr"\t"start"\t"end"\n"I"\t0\t1e+01\t"cen"\n"II"\t5.0\t9.0\n',
        "chrom\tchromStart\tchromEnd\tname\nI\t0\t10 \tcen\n\t\t\t\nII\t5\t9\t\n",
    ],
)
def test_bed_as_people_save_it(tmp_path, text):
    assert read(tmp_path, text) == {"I": [Feature(0, 10, "cen")], "II": [Feature(5, 9, "")]}


@pytest.mark.parametrize(
    "line", ["I\t9\t5", "I\t-1\t5", "I\t0\t1.2E+06", "I:0-5", "I\tPomBase\tgene\t1\t9", "I\t5"]
)
def test_a_wrong_line_is_named(tmp_path, line):
    with pytest.raises(InvalidInput, match=r"genes\.bed: line 2 "):
        read(tmp_path, f"I\t0\t1\n{line}\n")


@pytest.mark.parametrize("first", [3, 4, 6])
@pytest.mark.parametrize("second", [3, 4, 6])
@pytest.mark.parametrize("top", ["2 5 9 b 0 -", "chr start end name score strand"])
def test_files_joined_without_a_line_end_are_refused(tmp_path, first, second, top):
    def text(lines, columns):
        return "\n".join("\t".join(line.split()[:columns]) for line in lines)

    files = text(["1 0 4 a 0 +"] * 2, first), text([top, "2 6 8 c 0 -"], second)
    assert read(tmp_path, "\n".join(files))["2"][-1][:2] == (6, 8)
    with pytest.raises(InvalidInput, match="line 2 looks like two lines"):
        read(tmp_path, "".join(files))


def test_one_line_may_have_more_columns_than_its_neighbours(tmp_path):
    assert read(tmp_path, "I 0 1\nII 5 9 cen 500\nI 2 3\n")["II"] == [Feature(5, 9, "cen")]
