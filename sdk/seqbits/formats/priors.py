"""A table of prior weights for taxa."""

from seqbits.errors import InvalidInput
from seqbits.formats.tables import read_table
from seqbits.inputs import InputFile
from seqbits.parameters.classify import Prior


def read_priors(file: InputFile) -> tuple[Prior, ...]:
    priors = []
    for row in read_table(file, required=Prior.model_fields):
        try:
            priors.append(
                Prior.checked({name: row.cells.get(name, "") for name in Prior.model_fields})
            )
        except InvalidInput as error:
            raise InvalidInput(f"{row.place}: {error}") from None
    return tuple(priors)
