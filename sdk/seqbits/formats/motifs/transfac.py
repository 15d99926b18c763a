"""TRANSFAC's matrix records, also as JASPAR, RSAT and RegulonDB write them."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile

import numpy as np

from seqbits.formats.motifs.rows import Line, as_counts, as_word, format_count
from seqbits.motifs import BASES, Motif

_MATRIX_KEYS = ("P0", "PO")
_END = "//"
_KEY = re.compile(r"[A-Z]{2}\b")
_POSITION = re.compile(r"[0-9]{1,9}")


def is_transfac(lines: Sequence[Line]) -> bool:
    return any(_opens_matrix(line) for line in lines)


def _opens_matrix(line: Line) -> bool:
    return line.text.startswith(_MATRIX_KEYS) and line.cells[0] in _MATRIX_KEYS


def _is_row(line: Line) -> bool:
    return bool(_POSITION.fullmatch(line.cells[0]))


def parse_transfac(lines: Sequence[Line], default_id: str) -> Iterator[Motif]:
    if lines[-1].text != _END and any(line.text == _END for line in lines):
        raise lines[-1].fault(f"the last record does not end with {_END}; is the file cut short?")
    records = (list(run) for ends, run in groupby(lines, lambda x: x.text == _END) if not ends)
    for record in records:
        openings = [index for index, line in enumerate(record) if _opens_matrix(line)]
        if len(openings) > 1:
            raise record[openings[1]].fault(f"a second matrix needs {_END} before it")
        if openings:  # a record without one, such as the release's version, is no motif
            yield _parse_record(record, openings[0], default_id)


def _parse_record(record: Sequence[Line], matrix_at: int, default_id: str) -> Motif:
    opening = record[matrix_at]
    order = "".join(opening.cells[1:5]).upper().replace("U", "T") or BASES
    rows = list(takewhile(_is_row, record[matrix_at + 1 :]))
    if sorted(order) != list(BASES) or not rows:
        raise opening.fault("expected the columns A, C, G and T, with rows of counts under them")
    for position, row in enumerate(rows, min(1, int(rows[0].cells[0]))):
        if int(row.cells[0]) != position:
            raise row.fault(f"expected the row of position {position}")
    # Text in place of a row, or among the rows, must not end the matrix early.
    rest = record[matrix_at + 1 + len(rows) :]
    if rest and (not _KEY.match(rest[0].text) or any(map(_is_row, rest))):
        raise rest[0].fault(f"expected a row of the matrix or XX, found {rest[0].text[:40]!r}")
    # A row is its position, four counts, and perhaps a consensus letter or other headed columns.
    cells = [row.cells[1:-1] if row.cells[-1].isalpha() else row.cells[1:] for row in rows]
    if opening.cells[5:]:
        cells = [row[: len(BASES)] for row in cells]
    matrix = np.array([row.numbers(c, len(BASES)) for row, c in zip(rows, cells, strict=True)])
    fields = {line.text[:2]: line.text[2:].strip() for line in reversed(record)}
    identifier = as_word(fields.get("AC") or fields.get("ID") or fields.get("NA") or default_id)
    name = " ".join((fields.get("NA") or fields.get("ID", "")).split())
    counts = as_counts(matrix[:, [order.index(base) for base in BASES]], opening)
    return Motif(identifier, counts, "" if as_word(name) == identifier else name)


def format_transfac(motifs: Sequence[Motif]) -> str:
    return "".join(map(_format_record, motifs))


def _format_record(motif: Motif) -> str:
    lines = [f"AC  {motif.id}", "XX", f"ID  {motif.name or motif.id}", "XX"]
    lines.append("P0" + "".join(f" {base:>7}" for base in BASES))
    for position, (counts, letter) in enumerate(zip(motif.counts, motif.consensus, strict=True), 1):
        cells = "".join(f"  {format_count(count):>6}" for count in counts)
        lines.append(f"{position:02}{cells}      {letter}")
    return "\n".join([*lines, "XX", _END, ""])
