"""The parameters of building, drawing, scanning and comparing motifs."""

from typing import Literal

from pydantic import Field

from seqbits.parameters import Parameters

DEFAULT_PSEUDOCOUNT = 0.1

MotifFormat = Literal["meme", "jaspar", "transfac", "homer"]


class ScoringParameters(Parameters):
    pseudocount: float = Field(DEFAULT_PSEUDOCOUNT, ge=0, le=1e6)
    """Added to each column's counts, in proportion to the background."""


class BuildParameters(ScoringParameters):
    id: str | None = Field(None, pattern=r"^[^\s\x00-\x1f\x7f]+$", max_length=500)
    """The motif's id, in one word. By default, the name of the sites' file."""


class LogoParameters(Parameters):
    reverse: bool = False
    """Draw the reverse complement."""
    small_sample_correction: bool = False
    """Subtract the information that a small number of sites shows by chance."""
    png: bool = True
    """Draw a PNG as well as an SVG."""


class ConvertParameters(Parameters):
    to: MotifFormat | None = None
    """The format to write. Without one, the motifs come back as messages."""
    file_name: str = Field("motif", max_length=500)
    """For messages, and as the id of a matrix that has none."""


class StrandParameters(Parameters):
    strands: Literal["both", "forward"] = "both"
    """Search both strands, or only the sequence as given, as for RNA."""

    @property
    def strand_count(self) -> int:
        return 2 if self.strands == "both" else 1


class ScanParameters(StrandParameters, ScoringParameters):
    pvalue: float = Field(1e-4, gt=0, le=1)
    """Report the windows whose p-value is at most this."""
    rank: bool = False
    """Also rank whole sequences by the combined p-value of each motif's best site."""


class CompareParameters(Parameters):
    qvalue: float = Field(0.5, gt=0, le=1)
    """Report the matches whose q-value is at most this."""
