"""Sample sheets: a row for each sample of a plate, or for each of its runs or lanes.

QIIME 2's manifests and nf-core's sheets are such tables too, with other names for the columns.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.formats.tables.delimited import Row, read_table
from seqbits.io.inputs import InputFile, TextLimit
from seqbits.wording import listed

MAX_SAMPLES = 1536
MAX_FILES = 10_000
MAX_CELL_LENGTH = 1000
MAX_SAMPLE_ID_LENGTH = 255
MAX_SHEET_BYTES = 4 * 2**20
MAX_SHEET_LINES = 100_000

_OTHER_NAMES = {
    "sample_id": ("sampleid", "sample", "sample_name", "id"),
    "reads": (
        *("file", "files", "fastq", "fastq_1", "fastq1", "fasta", "r1", "read1", "read_1"),
        *("forward_absolute_filepath", "absolute_filepath", "filename"),
        *("forwardreads", "short_reads_1", "bam", "folder"),
    ),
    "mates": (
        *("fastq_2", "fastq2", "r2", "read2", "read_2"),
        *("reverse_absolute_filepath", "reversereads", "short_reads_2"),
    ),
    "expected": ("expected_organism", "expected_species", "expected_taxon", "organism", "species"),
    "role": ("sample_type", "type"),
    "watch": (),
    "max_other_share": (),
    "well": ("sample_well",),
    "lane": (),
    "run": ("run_accession", "run_id"),
    "direction": (),
    "instrument_platform": (),
    "fasta": (),
}
_LIKE_EXPECTED = re.compile(r"\bexp(ect\w*)? (organism|species|tax|genus|pathogen|strain)")
_ILLUMINA_LANE = re.compile(r"_L\d{3}(?=_R1_)")
_BLANK = re.compile(r"(?!no[nt]? )(\w+ )?blank|neg(ative)?( control)?|ntc|no template control")
_NAMED_BLANK = re.compile(r"\b(ntc|blank|neg(ative)? ?(control|ctrl)|no template control)\d*\b")
_NOT_BLANK = re.compile(r"sample|specimen|isolate|test|unknown|pos(itive)?( control)?")


@dataclass(frozen=True)
class PlateSample:
    id: str
    files: dict[str, list[str]]
    """Its `reads` and `mates`, as the sheet names them."""
    expected: str | None
    is_blank: bool
    well: str | None
    watch: str | None = None
    max_other_share: float | None = None


@dataclass(frozen=True)
class Sheet:
    file: InputFile
    samples: list[PlateSample]
    warnings: list[str]


def read_sheet(file: InputFile) -> Sheet:
    """Parse and check a sheet, without opening the files that it names."""
    limit = TextLimit(MAX_SHEET_BYTES, MAX_SHEET_LINES)
    rows = read_table(file, ("sample_id", "reads"), _OTHER_NAMES, limit)
    rows = [row for row in rows if not _is_comment(row)]
    by_sample: dict[str, list[Row]] = {}
    for row in rows:
        _check_cells(row)
        by_sample.setdefault(row.text("sample_id"), []).append(row)
    if not by_sample:
        raise InvalidInput(f"{file.name}: names no sample")
    _check_titles(rows, file.name)
    runs = [_with_directions_paired(its_rows) for its_rows in by_sample.values()]
    samples = list(map(_sample, runs))
    names = Counter(name for s in samples for role in s.files.values() for name in role)
    if len(samples) > MAX_SAMPLES or names.total() > MAX_FILES:
        raise LimitExceeded(
            f"{file.name}: a plate may have {MAX_SAMPLES:,} samples and {MAX_FILES:,} files"
        )
    return Sheet(file, samples, [*_warnings(rows, names), *_pooling_warnings(runs)])


def _is_comment(row: Row) -> bool:
    """As QIIME 2's manifests have them. Elsewhere, `#1` may well be a sample."""
    first = next(iter(row.cells.values()), "")
    return first.startswith(("#q2:", "# ")) or (first.startswith("#") and len(row.cells) == 1)


def _check_cells(row: Row) -> None:
    for column in _OTHER_NAMES:
        cell = row.cells.get(column, "")
        longest = MAX_SAMPLE_ID_LENGTH if column == "sample_id" else MAX_CELL_LENGTH
        if len(cell) > longest:
            raise LimitExceeded(f"{row.place}: {column} has over {longest:,} characters")
        if re.search(r"[\x00-\x1f\x7f-\x9f]", cell):
            raise InvalidInput(f"{row.place}: {column} holds a line break or a control character")


def _check_titles(rows: Sequence[Row], source: str) -> None:
    """If `expected` were ignored for its spelling, the wrong organism would pass."""
    columns = sorted({column for row in rows for column in row.cells})
    if "expected" in columns:
        return
    alike = get_close_matches("expected", columns, cutoff=0.85)
    if alike := alike or [column for column in columns if _LIKE_EXPECTED.search(_words(column))]:
        raise InvalidInput(
            f"{source}: if the column {alike[0][:60]!r} says what each sample should be, "
            "name it `expected`; if not, give it a name that is less like that"
        )


def _sample(rows: Sequence[Row]) -> PlateSample:
    first, sample_id = rows[0], rows[0].cells["sample_id"]
    # Spreadsheets turn 007 into 7, so two rows with the same id may be different samples.
    if len(rows) > 1 and not _are_runs(rows):
        raise InvalidInput(
            f"{rows[-1].place} repeats the sample id {sample_id!r}; if its rows are runs or lanes "
            "of one sample, tell them apart in a `run` or `lane` column"
        )
    descriptions = {
        (row.taxon("expected"), _is_blank(row), row.value("well"), row.taxon("watch"), _share(row))
        for row in rows
    }
    if len(descriptions) > 1:
        raise InvalidInput(f"{first.place}: the lanes of {sample_id!r} describe it differently")
    [(expected, is_blank, well, watch, share)] = descriptions
    reads = [name for row in rows if (name := _reads(row))]
    mates = [name for row in rows if (name := row.value("mates"))]
    if _is_partly_paired(rows):
        reads, mates = reads + mates, []
    files = {"reads": reads, "mates": mates}
    return PlateSample(
        sample_id, files, None if is_blank else expected, is_blank, well, watch, share
    )


def _share(row: Row) -> float | None:
    """`max_other_share`, as 0.005, 0,005 or 0.5%."""
    if (cell := row.value("max_other_share")) is None:
        return None
    with suppress(ValueError):
        share = float(cell.removesuffix("%").replace(",", ".")) / (100 if "%" in cell else 1)
        if 0 <= share <= 1:
            return share
    raise InvalidInput(
        f"{row.place}: max_other_share is {cell[:60]!r}; write a share such as 0.005, or 0.5%"
    )


def _reads(row: Row) -> str | None:
    """nf-core/taxprofiler has a column for FASTQ, and another for FASTA."""
    if row.value("reads") and row.value("fasta"):
        raise InvalidInput(f"{row.place} has both reads and a fasta file; give each its own row")
    return row.value("reads") or row.value("fasta")


def _with_directions_paired(rows: list[Row]) -> list[Row]:
    """The first format of QIIME 2's manifest has a row for each file of a pair."""
    directions = [(row.value("direction") or "").lower() for row in rows]
    if sorted(directions) != ["forward", "reverse"]:
        return rows
    forward, reverse = rows if directions[0] == "forward" else reversed(rows)
    cells = forward.cells | {"mates": reverse.value("reads") or "NA"}
    for column in ("expected", "role", "well", "watch", "max_other_share"):
        if len(values := {value for row in rows if (value := row.value(column))}) > 1:
            raise InvalidInput(f"{reverse.place}: {column} differs from the forward file's")
        if values:
            cells[column] = values.pop()
    return [replace(forward, cells=cells)]


def _are_runs(rows: Sequence[Row]) -> bool:
    """Whether the sheet tells the rows apart, or Illumina's file names differ only by lane."""
    runs = {(row.value("run"), row.value("lane")) for row in rows} - {(None, None)}
    files = {_reads(row) or "" for row in rows}
    are_lanes = len({_ILLUMINA_LANE.sub("", name) for name in files}) == 1
    return len(runs) == len(rows) or (are_lanes and len(files) == len(rows))


def _is_partly_paired(rows: Sequence[Row]) -> bool:
    return all(map(_reads, rows)) and len({bool(row.value("mates")) for row in rows}) > 1


def _pooling_warnings(samples: Sequence[Sequence[Row]]) -> Iterator[str]:
    if mixed := [rows[0].cells["sample_id"] for rows in samples if _is_partly_paired(rows)]:
        yield (
            "These have both paired and single runs, so all their reads were classified singly: "
            f"{listed(mixed)}."
        )


def _is_blank(row: Row) -> bool:
    role, expected = row.value("role"), row.value("expected") or ""
    expects_blank = bool(_BLANK.fullmatch(_words(expected)))
    if role is None:
        return expects_blank or _is_blank_by_name(row)
    if _BLANK.fullmatch(_words(role)):
        return True
    if not _NOT_BLANK.fullmatch(_words(role)):
        raise InvalidInput(f"{row.place}: the role {role!r} is none of sample, positive and blank")
    if expects_blank:
        raise InvalidInput(
            f"{row.place}: expecting {expected!r} makes a blank, but the role is {role!r}"
        )
    return False


def _is_blank_by_name(row: Row) -> bool:
    is_described = row.value("role") or row.value("expected")
    return not is_described and bool(_NAMED_BLANK.search(_words(row.cells["sample_id"])))


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


def _warnings(rows: Sequence[Row], file_names: Counter[str]) -> Iterator[str]:
    if unknown := sorted({column for row in rows for column in row.cells} - _OTHER_NAMES.keys()):
        yield f"These columns of the sheet were not used: {listed(unknown)}."
    if blanks := list(dict.fromkeys(r.cells["sample_id"] for r in rows if _is_blank_by_name(r))):
        yield f"These have no role, and were taken for blanks by their names: {listed(blanks)}."
    if repeated := [name for name, count in file_names.items() if count > 1]:
        yield f"The sheet names these files more than once: {listed(repeated)}."
