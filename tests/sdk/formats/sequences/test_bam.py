import gzip
import random
import subprocess

import pytest

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.formats.sequences import bam_mates, lines
from seqbits.formats.sequences.mates import mates_of, read_fragments
from seqbits.formats.sequences.reading import read_chunks
from seqbits.io.inputs import InputFile
from seqbits.sequences.chunks import Records
from seqbits.sequences.texts import Texts

COMPLEMENTS = str.maketrans("ACGTRYKMN", "TGCAYRMKN")
HEADER = "@HD\tVN:1.6\n@SQ\tSN:c\tLN:9999\n"


def sequenced(seed):
    chance = random.Random(seed)
    length = chance.randrange(1, 40)
    return tuple("".join(chance.choices(s, k=length)) for s in ("ACGTRYKMN", "!#5I~"))


def sam_line(name, flag, read, cigar=None):
    """Aligned at a random place, unless the flag says that it is unmapped."""
    bases, qualities = read
    if flag & 0x10:
        bases, qualities = bases.translate(COMPLEMENTS)[::-1], qualities[::-1]
    place = f"c\t{random.Random(bases).randrange(1, 9000)}\t60\t{cigar or f'{len(bases)}M'}"
    place = "*\t0\t0\t*" if flag & 4 else place
    return f"{name}\t{flag}\t{place}\t*\t0\t0\t{bases}\t{qualities}\tRG:Z:x\n"


@pytest.fixture
def bam(program, tmp_path):
    def bam(sam_lines, *command):
        text = (HEADER + "".join(sam_lines)).encode()
        command = [program("samtools"), *(command or ["view", "-b"]), "-o", tmp_path / "a.bam", "-"]
        subprocess.run(command, input=text, check=True)
        return InputFile("a.bam", tmp_path / "a.bam")

    return bam


def fragments(file):
    found = []
    for _, batches in read_fragments([file], mates_of([file], None)):
        for names, sides in batches:
            texts = (zip(*map(Texts.of_spans, (s.bases, s.qualities)), strict=True) for s in sides)
            found += zip(names, *texts, strict=True)
    return found


def test_each_read_comes_once_and_as_it_was_sequenced(bam, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 500)
    reads = [(f"r{n}", sequenced(n)) for n in range(60)]
    file = bam(
        sam_line(name, [0, 4, 16][n % 3] | extra, read)
        for n, (name, read) in enumerate(reads)
        for extra in (0x100, 0, 0x800)
    )
    assert fragments(file) == reads
    assert Records.join(read_chunks(file)).sequences() == [read[0].encode() for _, read in reads]


@pytest.mark.parametrize("command", [(), ("sort",)], ids=["collated", "by position"])
def test_mates_are_brought_together(bam, monkeypatch, command):
    pairs = [(f"p{n}", sequenced(n), sequenced(-n - 1)) for n in range(80)]
    sam = [
        sam_line(name, flag, read)
        for n, (name, *both) in enumerate(pairs)
        for flag, read in zip([(77, 141), (65, 145), (81, 129)][n % 3], both, strict=True)
    ]
    read = sequenced("alone")
    sam += [sam_line("first", 65, read), sam_line("second", 145, read), sam_line("single", 0, read)]
    pairs += [("first", read, ("", "")), ("second", ("", ""), read), ("single", read, ("", ""))]
    found = fragments(file := bam(sam, *command))
    assert sorted(found) == sorted(pairs)
    monkeypatch.setattr(lines, "BLOCK_BYTES", 300)
    assert fragments(file) == found


def test_a_read_without_qualities_gets_those_of_samtools(bam):
    assert fragments(bam([sam_line("r", 4, ("ACG", "*"))])) == [("r", ("ACG", '"""'))]


def test_hard_clipping_is_warned_of(bam):
    with pytest.warns(UserWarning, match="hard-clipped"):
        fragments(bam([sam_line("r", 0, ("ACG", "III"), "3M5H")]))


def test_two_first_reads_of_one_name_are_refused(bam):
    with pytest.raises(InvalidInput, match="two reads are named 'r'"):
        fragments(bam([sam_line("r", 77, sequenced(n)) for n in range(2)]))


def test_reads_that_wait_for_mates_are_limited(bam, monkeypatch):
    monkeypatch.setattr(bam_mates, "MAX_WAITING_BYTES", 1000)
    with pytest.raises(LimitExceeded, match="samtools collate"):
        fragments(bam([sam_line(f"r{n}", 77, sequenced(n)) for n in range(9)]))


def test_pairs_and_single_reads_are_not_mixed(bam, tmp_path):
    (tmp_path / "b.fa").write_text(">r\nAC\n")
    files = [bam([sam_line("r", 77, sequenced(0))]), InputFile("b.fa", tmp_path / "b.fa")]
    with pytest.raises(InvalidInput, match=r"a\.bam holds pairs, but b\.fa single reads"):
        mates_of(files, None)


def test_a_cut_or_damaged_file_is_refused_and_never_crashes(bam):
    file = bam([sam_line("r", flag, sequenced(flag)) for flag in (65, 145)])
    whole = file.path.read_bytes()
    content = gzip.decompress(whole)
    for cut in whole[:-28], whole[:-40], gzip.compress(content[:-1]), gzip.compress(content[:30]):
        file.path.write_bytes(cut)
        with pytest.raises(InvalidInput, match=r"a\.bam: .*cut short"):
            fragments(file)
    refused = 0
    for place in range(len(content) - 250, len(content)):
        for byte in b"\0", b"\xff":
            file.path.write_bytes(content[:place] + byte + content[place + 1 :])
            try:
                fragments(InputFile("a.bam", file.path, warn=len))
            except InvalidInput:
                refused += 1
    assert refused > 20
