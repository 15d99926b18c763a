"""A table of prior weights for taxa."""

import re

from seqbits.errors import InvalidInput
from seqbits.formats.tables.delimited import read_table
from seqbits.io.inputs import InputFile
from seqbits.parameters.classify import Prior

_OTHER_NAMES = {"taxon": ("taxid", "tax_id", "name", "species"), "weight": ("prior",)}
# 1,500 could mean 1.5 or 1500, so it does not match, and is refused.
_DECIMAL_COMMA = re.compile(r"(?![1-9]\d{0,2},\d{3}$)\d+,\d+(E[-+]\d+)?")


def read_priors(file: InputFile) -> tuple[Prior, ...]:
    priors = []
    for row in read_table(file, ("taxon", "weight"), _OTHER_NAMES):
        taxon, weight = row.taxon("taxon"), row.value("weight")
        if not taxon or not weight:
            raise InvalidInput(f"{row.place} has no {'weight' if taxon else 'taxon'}")
        if _DECIMAL_COMMA.fullmatch(weight):
            weight = weight.replace(",", ".")
        try:
            priors.append(Prior.checked({"taxon": taxon, "weight": weight}))
        except InvalidInput as error:
            raise InvalidInput(f"{row.place}: {error}") from None
    return tuple(priors)
