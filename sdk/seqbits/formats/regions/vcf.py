"""Variants from VCF, and the genome's bases on each side of them, a batch at a time."""

import pickle
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.formats.regions.excerpt import Excerpt
from seqbits.formats.regions.genome import GenomeIntervals, Piece, check_within
from seqbits.formats.sequences.reading import Held
from seqbits.formats.tracks.bed import POSITION
from seqbits.io.inputs import InputFile
from seqbits.io.spool import Spool
from seqbits.parameters.motif import MAX_ALLELE
from seqbits.results.motif.variants import Variants
from seqbits.wording import counted

MAX_VARIANTS = 10_000_000
MAX_ALLELES_IN_A_LINE = 10_000
MAX_CHROM, MAX_ID = 255, 10_000
"""The most characters in these columns, which each row of the result repeats."""
MAX_CHROMOSOMES = 1_000_000

_LINE_START = 32 * 2**20
"""The first five columns must lie within this many characters. The rest of a line is not kept."""
_BATCH = 8192
_N = ord("N")
_BASES = re.compile("[ACGTNacgtn]+")
_AMBIGUOUS = re.compile("[ACGTRYSWKMBDHVN]+", re.IGNORECASE)
# Structural variants, breakends, spanning deletions and reference blocks.
_SYMBOLIC = re.compile(r"<.*>|[^\[\]]*[\[\]].*|\*|\..*|.*\.")
_NOT_VCF = "is not VCF, which has the columns CHROM, POS, ID, REF and ALT, parted by tabs"
_STANDS_FOR = {
    "A": "A",
    "C": "C",
    "G": "G",
    "T": "T",
    "U": "TN",
    "R": "AGN",
    "Y": "CTN",
    "S": "CGN",
    "W": "ATN",
    "K": "GTN",
    "M": "ACN",
    "B": "CGTN",
    "D": "AGTN",
    "H": "ACTN",
    "V": "ACGN",
}
"""The bases that REF may have for each letter of the genome. Other letters allow any base."""

_Row = tuple[str, int, str, str, str, int]


def read_variants(file: InputFile) -> Iterator[Variants]:
    """Yield the variants in batches. There is at least one, which may be empty."""
    rows: list[_Row] = []
    skipped = alleles = comments = 0
    with file.parsing("VCF"):
        for number, line in enumerate(file.line_starts(_LINE_START, "VCF"), 1):
            if line.startswith(("#", '"#')) or not line.strip():
                comments += 1
            else:
                usable, count = _alleles_in(line, number, file.name)
                rows += usable
                skipped, alleles = skipped + count - len(usable), alleles + count
            if alleles > MAX_VARIANTS or comments > MAX_VARIANTS:
                raise LimitExceeded(
                    f"{file.name}: past the limit of {MAX_VARIANTS:,} alternate alleles, or as "
                    "many comments; split it, as by chromosome"
                )
            if len(rows) >= _BATCH:
                yield _batch(rows, skipped)
                rows, skipped = [], 0
    yield _batch(rows, skipped)


def _alleles_in(line: str, number: int, source: str) -> tuple[list[_Row], int]:
    """The alternate alleles that can be scored, and how many there are in all."""
    cells = line.split("\t" if "\t" in line else None, 5)
    if len(cells) <= 5 and len(line) == _LINE_START:
        raise LimitExceeded(
            f"{source}: line {number} has over {_LINE_START >> 20} MiB in its first five columns"
        )
    if line[0] == '"':  # as R writes text
        cells = [cell.strip().strip('"') for cell in cells[:5]]
    if len(cells) < 5 or not POSITION.fullmatch(cells[1]):
        raise InvalidInput(f"{source}: line {number} {_NOT_VCF}")
    chromosome, position, identifier, reference = (
        cells[0],
        round(float(cells[1])),
        cells[2],
        cells[3],
    )
    alternates = cells[4].strip().strip('"').split(",", MAX_ALLELES_IN_A_LINE)
    if len(alternates) > MAX_ALLELES_IN_A_LINE:
        raise LimitExceeded(
            f"{source}: line {number} is past the limit of {MAX_ALLELES_IN_A_LINE:,} alleles a line"
        )
    # Position 0 is a telomere, before the first base.
    is_placed = position and len(reference) <= MAX_ALLELE and _BASES.fullmatch(reference)
    is_dna = is_placed or _AMBIGUOUS.fullmatch(reference)
    rows = []
    for alternate in alternates:
        if is_placed and len(alternate) <= MAX_ALLELE and _BASES.fullmatch(alternate):
            rows.append((chromosome, position, identifier, reference, alternate, number))
        elif not ((is_dna and _AMBIGUOUS.fullmatch(alternate)) or _SYMBOLIC.fullmatch(alternate)):
            raise InvalidInput(
                f"{source}: line {number} has the alleles {reference[:20]!r} and "
                f"{alternate[:20]!r}; VCF writes both in bases, with one before an indel"
            )
    if rows and (len(chromosome) > MAX_CHROM or len(identifier) > MAX_ID):
        raise LimitExceeded(
            f"{source}: line {number} has over {MAX_CHROM} characters in CHROM, or {MAX_ID:,} in ID"
        )
    return rows, len(alternates)


def _batch(rows: list[_Row], skipped: int) -> Variants:
    chromosomes, positions, ids, references, alleles, lines = (
        list(zip(*rows, strict=True)) or [()] * 6
    )
    return Variants(
        chromosomes=list(chromosomes),
        positions=np.array(positions, np.int64),
        ids=list(ids),
        references=list(references),
        alternates=list(alleles),
        lines=np.array(lines, np.int64),
        skipped=skipped,
    )


class VariantsInGenome:
    """A VCF that was checked against the genome, kept on disk with its flanking bases."""

    def __init__(
        self, vcf: InputFile, genome: Held, flank: int, on_piece: Callable[[Piece], None]
    ) -> None:
        self._source, self._flank = vcf.name, flank
        self._batches = Spool()
        self._excerpt = Excerpt(genome, self._stored(vcf), on_piece)
        self._check_references()

    def batches(self) -> Iterator[Variants]:
        return map(pickle.loads, self._batches)

    def flanks(self, variants: Variants) -> Iterator[tuple[str, str]]:
        """The bases before and after each reference allele of a batch."""
        size, found = self._flank, self._excerpt.bases(_alleles(variants, self._flank))
        text = found.data.decode()
        edges = pairwise(found.offsets.tolist())
        return ((text[start : start + size], text[end - size : end]) for start, end in edges)

    def _stored(self, vcf: InputFile) -> Iterator[GenomeIntervals]:
        chromosomes: set[str] = set()
        for variants in read_variants(vcf):
            self._batches.append(pickle.dumps(variants))
            intervals = _alleles(variants, self._flank)
            chromosomes.update(intervals.names)
            if len(chromosomes) > MAX_CHROMOSOMES:
                raise LimitExceeded(
                    f"{vcf.name}: past the limit of {MAX_CHROMOSOMES:,} chromosomes"
                )
            yield intervals

    def _check_references(self) -> None:
        first, wrong, total = "", 0, 0
        for variants in self.batches():
            for row, bases in self._disagreeing(variants):
                wrong += 1
                first = first or (
                    f"{self._place(variants, row)}: the reference allele is "
                    f"{variants.references[row][:20]}, but the genome has {bases[:20]} at "
                    f"{variants.chromosomes[row]}:{variants.positions[row]}"
                )
            total += len(variants)
        if wrong:
            raise InvalidInput(
                f"{first}; {wrong:,} of {counted(total, 'variant')} disagree. "
                "Are they of the same assembly?"
            )

    def _disagreeing(self, variants: Variants) -> Iterator[tuple[int, str]]:
        alleles, stated = _alleles(variants), "".join(variants.references).upper().encode()
        # The N of a telomere stands just past the last base.
        ends = alleles.ends - (np.frombuffer(stated, np.uint8)[alleles.lengths.cumsum() - 1] == _N)
        place = partial(self._place, variants)
        check_within(replace(alleles, ends=ends), self._excerpt.lengths, place)
        found = self._excerpt.bases(alleles)
        if found.data.upper() != stated:
            pairs = zip(map(str.upper, variants.references), map(str.upper, found), strict=True)
            for row, (reference, bases) in enumerate(pairs):
                if reference != bases and not all(map(_may_be_written, bases, reference)):
                    yield row, bases

    def _place(self, variants: Variants, row: int) -> str:
        return f"{self._source}: line {variants.lines[row]}"


def _may_be_written(letter: str, base: str) -> bool:
    return base in _STANDS_FOR.get(letter, base)


def _alleles(variants: Variants, flank: int = 0) -> GenomeIntervals:
    starts = variants.positions - 1
    lengths = np.fromiter(map(len, variants.references), np.int64, len(variants))
    return GenomeIntervals.of(variants.chromosomes, starts - flank, starts + lengths + flank)
