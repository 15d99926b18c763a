"""JASPAR's format, and plain matrices with a row for each base or for each column."""

from collections.abc import Sequence

import numpy as np

from seqbits.errors import LimitExceeded
from seqbits.formats.motifs.rows import Line, Matrix, as_counts, format_count
from seqbits.motifs import BASES, MAX_WIDTH, Motif


def parse_matrix(header: Line | None, body: Sequence[Line], default_id: str) -> Motif:
    identifier, *name = (header.text.split() if header else None) or [default_id]
    # Either way round, with a row or a column of labels.
    if max(len(body), len(body[0].cells)) > MAX_WIDTH + 1:
        raise LimitExceeded(f"line {body[0].number}: a motif may have at most {MAX_WIDTH} columns")
    if set(_bases(body[0].cells)) >= set(BASES):
        matrix = _under_base_names(body)
    elif any(set(_bases(line.cells[:1])) & set(BASES) for line in body):
        matrix = _beside_base_names(body)
    else:
        matrix = _unlabelled(body)
    return Motif(identifier, as_counts(matrix, body[0]), " ".join(name))


def _bases(cells: Sequence[str]) -> list[str]:
    return ["T" if cell in "Uu" else cell.upper() for cell in cells]


def _under_base_names(body: Sequence[Line]) -> Matrix:
    """A row for each column, perhaps with other cells, such as the position that CIS-BP writes."""
    heading, *rows = body
    if not rows:
        raise heading.fault("the matrix has no rows")
    names = _bases(heading.cells)
    if len(rows[0].cells) == len(names) + 1:
        names.insert(0, "")  # row names, which R and pandas give no heading
    matrix = []
    for row in rows:
        cells = row.cells
        if len(cells) != len(names):
            raise row.fault(f"expected {len(names)} cells, found {len(cells)}")
        matrix.append(row.numbers([cells[names.index(base)] for base in BASES]))
    return np.array(matrix)


def _beside_base_names(body: Sequence[Line]) -> Matrix:
    if len(body) == len(BASES) + 1 and _bases(body[0].cells)[0] not in set(BASES):
        body = body[1:]  # a heading of positions
    order = _bases([line.cells[0] for line in body])
    if sorted(order) != list(BASES):
        raise body[0].fault("expected one row for each of A, C, G and T")
    width = len(body[0].cells) - 1
    rows = [body[order.index(base)] for base in BASES]
    return np.array([row.numbers(row.cells[1:], width) for row in rows]).T


def _unlabelled(body: Sequence[Line]) -> Matrix:
    matrix = np.array([row.numbers(row.cells, len(body[0].cells)) for row in body])
    if len(BASES) not in matrix.shape:
        rows, columns = matrix.shape
        raise body[0].fault(f"a matrix needs four rows or four columns, not {rows} by {columns}")
    if matrix.shape != (4, 4) or (matrix == matrix.T).all():
        return matrix.T if len(matrix) == len(BASES) else matrix
    # Only even totals tell which way a square lies.
    fitting = [m for m in (matrix, matrix.T) if np.allclose(m.sum(axis=1), m[0].sum(), rtol=0.02)]
    if len(fitting) != 1:
        raise body[0].fault("a 4 by 4 matrix can be read both ways; label it with A, C, G and T")
    return fitting[0]


def format_jaspar(motifs: Sequence[Motif]) -> str:
    return "".join(map(_format_motif, motifs))


def _format_motif(motif: Motif) -> str:
    lines = [f">{motif.id}\t{motif.name}".rstrip()]
    for base, counts in zip(BASES, motif.counts.T, strict=True):
        lines.append(f"{base}  [ {' '.join(f'{format_count(count):>6}' for count in counts)} ]")
    return "\n".join([*lines, ""])
