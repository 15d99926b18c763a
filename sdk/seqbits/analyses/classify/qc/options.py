"""What a sample is held to. These stay with the client, and are recorded in the result."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from seqbits.formats.tables.sample_sheet import MAX_CELL_LENGTH
from seqbits.parameters import Parameters

_Name = Annotated[str, Field(max_length=MAX_CELL_LENGTH, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")]
_Names = Annotated[
    tuple[_Name, ...],
    BeforeValidator(
        lambda names: [names] if isinstance(names, str) else names,
        json_schema_input_type=_Name | list[_Name],
    ),
]


class QcOptions(Parameters):
    expected: _Names = Field(default=(), max_length=1000)
    """A taxon that the sample should hold, by name or taxid. For several, repeat this or put `;`
    between them."""
    watch: _Names = Field(default=(), max_length=1000)
    """A taxon that is flagged however little of it there is, named as for `expected`."""
    max_other_share: float = Field(default=0.001, ge=0, le=1)
    """An unexpected organism under this share of the sample, and under a depth of 1, is listed and
    raises no flag, except in a blank."""
    min_bases: int = Field(default=20_000, ge=0, lt=2**53)
    """A sample with fewer bases fails. A blank with this many that are unexplained fails."""
    max_unknown_share: float = Field(default=0.25, ge=0, le=1)
    """A sample fails if more than this share of it is from no organism that it is shown to hold."""
