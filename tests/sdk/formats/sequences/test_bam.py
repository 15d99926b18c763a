import gzip
import random
import subprocess

import pytest
from Bio.bgzf import BgzfWriter

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.formats.sequences import bam_mates, lines
from seqbits.formats.sequences.bam import first_records
from seqbits.formats.sequences.bam_tags import find_tags
from seqbits.formats.sequences.mates import mates_of, read_fragments
from seqbits.formats.sequences.reading import read_chunks
from seqbits.io.inputs import InputFile
from seqbits.sequences.chunks import Chunk
from seqbits.sequences.texts import Texts

COMPLEMENTS = str.maketrans("ACGTRYKMN", "TGCAYRMKN")
HEADER = "@HD\tVN:1.6\n@SQ\tSN:c\tLN:9999\n"


def sequenced(seed):
    chance = random.Random(seed)
    length = chance.randrange(1, 40)
    return tuple("".join(chance.choices(s, k=length)) for s in ("ACGTRYKMN", "!#5I~"))


def sam_line(name, flag, read, cigar=None, tags="RG:Z:x"):
    """Aligned at a random place, unless the flag says that it is unmapped."""
    bases, qualities = read
    if flag & 0x10:
        bases, qualities = bases.translate(COMPLEMENTS)[::-1], qualities[::-1]
    place = f"c\t{random.Random(bases).randrange(1, 9000)}\t60\t{cigar or f'{len(bases)}M'}"
    place = "*\t0\t0\t*" if flag & 4 else place
    return f"{name}\t{flag}\t{place}\t*\t0\t0\t{bases}\t{qualities}\t{tags}\n"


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
    assert Chunk.join(read_chunks(file)).sequences() == [read[0].encode() for _, read in reads]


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
    with pytest.raises(InvalidInput, match=r"two reads are named 'r'.*samtools sort -n"):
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


def paired(names, *order):
    """Each pair's lines, in the order of the given sides, and the fragments that they make."""
    reads = {n: (sequenced(n), sequenced(-n - 1)) for n in range(1, 30)}
    sam = [
        sam_line(names[side].format(n), (77, 141)[side], both[side])
        for n, both in reads.items()
        for side in order or (0, 1)
    ]
    return sam, list(reads.values())


@pytest.mark.parametrize(
    ("first", "second", "stem"),
    [
        ("p{}/1", "p{}/2", "p{}"),
        ("SRR1.{}.1", "SRR1.{}.2", "SRR1.{}"),
        ("SRR1.{}", "SRR1.{}", "SRR1.{}"),
        ("p{} 1:N:0:ACGT", "p{} 2:N:0:ACGT", "p{}"),
    ],
)
@pytest.mark.parametrize("block", [300, 2**20])
def test_mates_are_named_as_in_fastq(bam, monkeypatch, block, first, second, stem):
    monkeypatch.setattr(lines, "BLOCK_BYTES", block)
    sam, reads = paired((first, second))
    assert fragments(bam(sam)) == [(stem.format(n), *both) for n, both in enumerate(reads, 1)]


@pytest.mark.parametrize("order", [(0, 0, 1), (0, 1, 1), (0, 1, 0, 1)])
@pytest.mark.parametrize("block", [100, 2**20])
def test_a_repeated_record_counts_once(bam, monkeypatch, block, order):
    monkeypatch.setattr(lines, "BLOCK_BYTES", block)
    sam, reads = paired(("p{}", "p{}"), *order)
    with pytest.warns(UserWarning, match=f"skipped {29 * (len(order) - 2)} records"):
        assert fragments(bam(sam)) == [(f"p{n}", *both) for n, both in enumerate(reads, 1)]


def test_sorting_by_name_mends_a_file_that_is_joined_to_itself(bam):
    sam, reads = paired(("p{}", "p{}"))
    with pytest.warns(UserWarning, match="skipped 58 records"):
        assert len(fragments(bam(sam * 2, "sort", "-n"))) == len(reads)


def test_equal_reads_without_names_all_count(bam):
    assert len(fragments(bam([sam_line("*", 4, sequenced(0))] * 3))) == 3


@pytest.mark.parametrize("writer", ["htslib", "records across blocks"])
def test_pairs_are_found_after_many_single_reads(bam, writer):
    singles = [sam_line(f"s{n}", 4, sequenced(n)) for n in range(2000)]
    pairs = [sam_line(f"p{n}", flag, sequenced(n)) for n in range(1000) for flag in (77, 141)]
    file = bam(singles)
    assert mates_of([file], None) is None
    file = bam(singles + pairs)
    if writer != "htslib":
        content = gzip.decompress(file.path.read_bytes())
        with BgzfWriter(file.path) as blocks:
            blocks.write(content)
    assert [bool(second[0]) for _, _, second in fragments(file)] == [False] * 2000 + [True] * 1000


def test_pairs_that_the_first_look_misses_are_never_read_as_single_reads(bam):
    singles = [sam_line(f"s{n}", 4, ("A" * 2000, "I" * 2000)) for n in range(50)]
    file = bam(singles + [sam_line("p", flag, sequenced(flag)) for flag in (77, 141)])
    with pytest.raises(InvalidInput, match=r"a\.bam: holds pairs among .*--interleaved"):
        fragments(file)
    [(_, batches)] = read_fragments([file], [file])
    assert sum(len(batch.names) for batch in batches) == 51


def test_a_base_that_is_left_to_the_reference_is_refused_with_its_cause(bam):
    with pytest.raises(InvalidInput, match=r"record 1 \('r'\), base 2: '='.*calmd -e"):
        list(read_chunks(bam([sam_line("r", 0, ("A=G", "III"))])))


OTHER_TAGS = f"qs:f:9.5\tMM:Z:{'C+m,1' * 20}\tML:B:C,0,100,120,99,255\tts:i:70000\tXE:Z:\tXH:H:1A"


def test_tags_are_found_behind_others_of_every_type(bam):
    tags = [f"{OTHER_TAGS}\tBC:Z:one", "BC:Z:two\tXA:A:c", OTHER_TAGS, "XS:B:s,1,-2\tBC:Z:3"]
    with bam([sam_line("r", 4, sequenced(0), tags=text) for text in tags]).open() as stream:
        found = find_tags(first_records(stream, "a.bam"), [b"BC"])
    assert list(Texts.of_spans(found[b"BC"])) == ["Zone\0", "Ztwo\0", "", "Z3\0"]


def test_a_duplex_molecule_counts_once(bam):
    reads = {"t": -1, "c": -1, "t;c": 1, "s": 0}
    sam = [sam_line(n, 4, sequenced(n), tags=f"{OTHER_TAGS}\tdx:i:{dx}") for n, dx in reads.items()]
    with pytest.warns(UserWarning, match="skipped 2 strands"):
        assert [name for name, _ in fragments(bam(sam))] == ["t;c", "s"]
    del sam[2]
    assert [name for name, _ in fragments(bam(sam))] == ["t", "c", "s"]


def tagged(groups, tags):
    header = [f"@RG\tID:{group}\tSM:{sample}\n" for group, sample in groups.items()]
    return header + [sam_line(f"r{n}", 4, sequenced(n), tags=tag) for n, tag in enumerate(tags)]


@pytest.mark.parametrize(
    ("groups", "tags", "message"),
    [
        ({"1": "a", "2": "b"}, ["RG:Z:1"] * 99 + ["RG:Z:2"], "'a', 'b'.*samtools split"),
        (
            {"r_barcode01": "run", "r_barcode02": "run"},
            ["RG:Z:r_barcode01", "RG:Z:r_barcode02"],
            "'barcode01', 'barcode02'.*samtools split",
        ),
        ({}, ["BC:Z:KIT_barcode01", "BC:Z:patient"], "'KIT_barcode01', 'patient'.*-d BC:NAME"),
        ({}, ["bc:B:S,0,0", "bc:B:S,1,1"], "'0--0', '1--1'.*lima"),
    ],
    ids=["Picard", "older dorado", "dorado", "lima"],
)
def test_several_samples_are_refused_as_one(bam, groups, tags, message):
    file = bam(tagged(groups, tags))
    with pytest.raises(InvalidInput, match=f"a.bam: holds several samples .{message}"):
        fragments(file)
    assert len(Chunk.join(read_chunks(file))) == len(tags)


@pytest.mark.parametrize(
    ("groups", "tags"),
    [
        ({"L1": "a", "L2": "a"}, ["RG:Z:L1", "RG:Z:L2"]),
        ({"1": "a", "2": "b"}, ["RG:Z:2", "RG:Z:2"]),
        ({}, ["BC:Z:ACGTAC-GGTTAA", "BC:Z:ACNTAC-GGTTAC", "BC:Z:TTTTGG+CCAA"]),
        ({}, ["BC:Z:KIT_barcode01", "BC:Z:unclassified", "qs:i:9"]),
        ({}, ["bc:B:S,0,1", "bc:B:S,1,0"]),
    ],
    ids=["lanes", "unused group", "barcodes with errors", "unclassified", "either strand"],
)
def test_one_sample_is_not_taken_for_several(bam, groups, tags):
    assert len(fragments(bam(tagged(groups, tags)))) == len(tags)


@pytest.mark.parametrize("advice", ["split", "view -b -d BC:barcode01 -o a_0.bam"])
def test_the_advice_for_splitting_works(bam, program, tmp_path, advice):
    tags = [f"RG:Z:{n}\tBC:Z:barcode0{n}" for n in "121"]
    bam(tagged({"1": "a", "2": "b"}, tags))
    subprocess.run([program("samtools"), *advice.split(), "a.bam"], cwd=tmp_path, check=True)
    assert [name for name, _ in fragments(InputFile.of(tmp_path / "a_0.bam"))] == ["r0", "r2"]
