"""Variants from VCF, and the genome's bases on each side of them."""

import re
from collections.abc import Callable, Iterator

import numpy as np

from seqbits.errors import InvalidInput
from seqbits.formats.regions.genome import Intervals, Piece, check_within, cut_out
from seqbits.formats.sequences.reading import Held
from seqbits.io.inputs import InputFile, TextLimit
from seqbits.parameters.motif import MAX_ALLELE
from seqbits.results.variants import Variants
from seqbits.sequences.texts import Texts
from seqbits.wording import counted

MAX_VARIANTS = 10_000_000

_LIMIT = TextLimit(2**40, MAX_VARIANTS)  # only the first five columns are kept
_BASES = re.compile("[ACGTNacgtn]+")
# Structural variants, breakends, spanning deletions and reference blocks.
_SYMBOLIC = re.compile(r"<.*>|.*[\[\]].*|\*|\..*|.*\.")
_NOT_VCF = "is not VCF, which has the columns CHROM, POS, ID, REF and ALT, parted by tabs"


def read_variants(file: InputFile) -> Variants:
    rows, skipped = [], 0
    for number, line in enumerate(file.lines(_LIMIT), 1):
        if line.startswith(("#", '"#')) or not line.strip():
            continue
        cells = line.split("\t", 5) if "\t" in line else line.split()
        if len(cells) < 5 or not cells[1].isdecimal() or len(cells[1]) > 12 or not int(cells[1]):
            raise InvalidInput(f"{file.name}: line {number} {_NOT_VCF}")
        chromosome, position, identifier, reference, alternates = cells[:5]
        for alternate in alternates.strip().strip('"').split(","):
            if _BASES.fullmatch(reference + alternate) and reference and alternate:
                is_usable = max(len(reference), len(alternate)) <= MAX_ALLELE
            elif _SYMBOLIC.fullmatch(alternate):
                is_usable = False
            else:
                raise InvalidInput(
                    f"{file.name}: line {number} has the alleles {reference[:20]!r} and "
                    f"{alternate[:20]!r}; VCF writes both in bases, with one before an indel"
                )
            skipped += not is_usable
            if is_usable:
                rows.append((chromosome, int(position), identifier, reference, alternate, number))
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


class Flanks:
    """The bases before and after each variant's reference allele, which must be the genome's."""

    def __init__(
        self,
        variants: Variants,
        source: str,
        genome: Held,
        size: int,
        on_piece: Callable[[Piece], None] | None = None,
    ) -> None:
        def place(row: int) -> str:
            return f"{source}: line {variants.lines[row]}"

        stated = Texts.of(variants.references)
        starts = variants.positions - 1
        alleles = Intervals.of(variants.chromosomes, starts, starts + stated.lengths)
        wider = Intervals(alleles.names, alleles.chromosomes, starts - size, alleles.ends + size)
        self._size = size
        self._bases, lengths = cut_out(genome, wider, on_piece)
        check_within(alleles, lengths, place)
        found = Texts.gather(self._bases.data, self._bases.starts + size, self._bases.stops - size)
        if found.data.upper() != stated.data.upper():
            # VCF has N where the genome has any ambiguous letter.
            pairs = enumerate(zip(stated, found, strict=True))
            wrong = [n for n, (a, b) in pairs if a.upper() != re.sub("[^ACGT]", "N", b.upper())]
            for row in wrong[:1]:
                [bases] = found[row : row + 1]
                raise InvalidInput(
                    f"{place(row)}: the reference allele is {variants.references[row][:20]}, but "
                    f"the genome has {bases[:20].upper()} at {variants.chromosomes[row]}:"
                    f"{variants.positions[row]}; {len(wrong):,} of "
                    f"{counted(len(variants), 'variant')} disagree. Are they of the same assembly?"
                )

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return ((bases[: self._size], bases[-self._size :]) for bases in self._bases)
