"""A table of prior weights for taxa."""

import re
from collections.abc import Sequence

from seqbits.errors import InvalidInput
from seqbits.formats.tables.delimited import Row, read_table
from seqbits.io.inputs import InputFile
from seqbits.parameters.classify import Prior

_OTHER_NAMES = {"taxon": ("taxid", "tax_id", "name", "species"), "weight": ("prior",)}
_THOUSANDS = re.compile(r"\+?[1-9]\d{0,2}([.,])\d{3}")
"""1,500 and 1.500 each mean 1.5 in some countries, and 1500 in others."""


def read_priors(file: InputFile) -> tuple[Prior, ...]:
    rows = read_table(file, ("taxon", "weight"), _OTHER_NAMES)
    if not rows:
        raise InvalidInput(f"{file.name}: there are no weights under the header")
    ambiguous_marks = "," if _has_decimal_points(rows) else ",."
    priors = []
    for row in rows:
        taxon, weight = row.taxon("taxon"), row.value("weight")
        if not taxon or not weight:
            raise InvalidInput(f"{row.place} has no {'weight' if taxon else 'taxon'}")
        if (match := _THOUSANDS.fullmatch(weight)) and match[1] in ambiguous_marks:
            raise InvalidInput(
                f"{row.place}: the weight {weight!r} is ambiguous; "
                f"write {weight.replace(match[1], '')} or {weight}0"
            )
        if re.fullmatch(r"\d+,\d+([Ee][-+]?\d+)?", weight):
            weight = weight.replace(",", ".")
        try:
            priors.append(Prior.checked({"taxon": taxon, "weight": weight}))
        except InvalidInput as error:
            raise InvalidInput(f"{row.place}: {error}") from None
    return tuple(priors)


def _has_decimal_points(rows: Sequence[Row]) -> bool:
    """Spreadsheets separate cells with semicolons in the countries that use decimal commas."""
    weights = [row.cells.get("weight", "") for row in rows]
    if any("," in weight for weight in weights):
        return False
    has_plain_point = any("." in w and not _THOUSANDS.fullmatch(w) for w in weights)
    return has_plain_point or all(row.separator != ";" for row in rows)
