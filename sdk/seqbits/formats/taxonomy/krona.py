"""The text that Krona's `ktImportText` draws."""

import html
from collections.abc import Iterator

from seqbits.formats.tables.delimited import inert
from seqbits.results.samples import Sample


def krona_lines(sample: Sample) -> Iterator[str]:
    """One line for each taxon: the number of reads called there, then its lineage."""
    yield f"{sample.unclassified}\tUnclassified\n"
    for taxid, count in sample.counts.items():
        if count.reads:
            names = [_label(taxon.name) for taxon in sample.lineage(taxid)]
            yield "\t".join([str(count.reads), *names]) + "\n"


def _label(name: str) -> str:
    """Escape a name, because `ktImportText` copies it into an HTML attribute unescaped."""
    return inert(html.escape(name, quote=False).replace('"', "&quot;"))
