"""Sample sheets: a row for each sample of a plate, or for each of its lanes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.formats.tables.delimited import Row, read_table
from seqbits.io.inputs import SMALL_TEXT, InputFile
from seqbits.wording import listed

MAX_SAMPLES = 1536
MAX_FILES = 10_000
MAX_CELL_LENGTH = 1000
MAX_SAMPLE_ID_LENGTH = 255
MAX_SHEET_BYTES = 4 * 2**20

_OTHER_NAMES = {
    "sample_id": ("sampleid", "sample", "sample_name", "id"),
    "reads": ("file", "files", "fastq", "fastq_1", "fastq1", "fasta", "r1", "read1", "read_1"),
    "mates": ("fastq_2", "fastq2", "r2", "read2", "read_2"),
    "expected": ("expected_organism", "expected_species", "expected_taxon", "organism", "species"),
    "role": ("sample_type", "type"),
    "well": ("sample_well",),
    "lane": (),
}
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


@dataclass(frozen=True)
class Sheet:
    file: InputFile
    samples: list[PlateSample]
    warnings: list[str]


def read_sheet(file: InputFile) -> Sheet:
    """Parse and check a sheet, without opening the files that it names."""
    limit = SMALL_TEXT._replace(size=MAX_SHEET_BYTES)
    rows = read_table(file, ("sample_id", "reads"), _OTHER_NAMES, limit)
    lanes: dict[str, list[Row]] = {}
    for row in rows:
        _check_cells(row)
        lanes.setdefault(row.cells["sample_id"], []).append(row)
    if not lanes:
        raise InvalidInput(f"{file.name}: names no sample")
    samples = [_sample(its_rows) for its_rows in lanes.values()]
    names = Counter(name for s in samples for role in s.files.values() for name in role)
    if len(samples) > MAX_SAMPLES or names.total() > MAX_FILES:
        raise LimitExceeded(
            f"{file.name}: a plate may have {MAX_SAMPLES:,} samples and {MAX_FILES:,} files"
        )
    return Sheet(file, samples, list(_warnings(rows, names)))


def _check_cells(row: Row) -> None:
    if "sample_id" not in row.cells:
        raise InvalidInput(f"{row.place} has no sample_id")
    for column in _OTHER_NAMES:
        cell = row.cells.get(column, "")
        longest = MAX_SAMPLE_ID_LENGTH if column == "sample_id" else MAX_CELL_LENGTH
        if len(cell) > longest:
            raise LimitExceeded(f"{row.place}: {column} has over {longest:,} characters")
        if re.search(r"[\x00-\x1f\x7f-\x9f]", cell):
            raise InvalidInput(f"{row.place}: {column} holds a line break or a control character")


def _sample(rows: Sequence[Row]) -> PlateSample:
    first, sample_id = rows[0], rows[0].cells["sample_id"]
    # Spreadsheets turn 007 into 7, so two rows with the same id may be different samples.
    if len(rows) > 1 and len({row.value("lane") for row in rows} - {None}) < len(rows):
        raise InvalidInput(
            f"{rows[-1].place} repeats the sample id {sample_id!r}; if its rows are lanes of one "
            "sample, number them in a `lane` column"
        )
    descriptions = {(row.taxon("expected"), _is_blank(row), row.value("well")) for row in rows}
    if len(descriptions) > 1:
        raise InvalidInput(f"{first.place}: the lanes of {sample_id!r} describe it differently")
    [(expected, is_blank, well)] = descriptions
    files = {
        role: [name for row in rows if (name := row.value(role))] for role in ("reads", "mates")
    }
    return PlateSample(sample_id, files, None if is_blank else expected, is_blank, well)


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
