"""The options of a plate, and those that each of its samples is run with."""

from pydantic import Field

from seqbits.analyses.classify.sample import ClassifyOptions, SampleOptions
from seqbits.formats.tables.sample_sheet import PlateSample

FROM_SHEET = ("expected", "watch", "max_other_share", "blank", "kraken_report")
"""The options of a sample that its row of the sheet decides."""


class PlateOptions(SampleOptions):
    blank_ratio: float = Field(default=10, ge=0, le=1e9)
    """An organism needs review unless it has this many times the reads that it has in any blank."""

    def for_sample(self, sample: PlateSample, folder: str) -> ClassifyOptions:
        """MultiQC and taxpasta name a sample after its Kraken report."""
        expected = () if sample.is_blank else sample.expected or self.expected
        share = sample.max_other_share
        return ClassifyOptions.taken_from(
            self,
            expected=expected,
            watch=(*self.watch, sample.watch) if sample.watch else self.watch,
            max_other_share=self.max_other_share if share is None else share,
            blank=sample.is_blank,
            kraken_report=f"{folder}.report",
        )
