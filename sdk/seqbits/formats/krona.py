"""The text that Krona's `ktImportText` draws."""

from collections.abc import Iterator

from seqbits.formats.tables import inert
from seqbits.samples import Sample


def krona_lines(sample: Sample) -> Iterator[str]:
    """The reads called at each taxon, then its lineage."""
    yield f"{sample.unclassified}\tUnclassified\n"
    for taxid, count in sample.counts.items():
        if count.reads:
            names = [inert(taxon.name) for taxon in sample.lineage(taxid)]
            yield "\t".join([str(count.reads), *names]) + "\n"
