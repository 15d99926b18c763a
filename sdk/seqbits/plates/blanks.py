"""The flags that need the whole plate: what its blanks hold may have reached its samples."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from seqbits.results.wells import Well
from seqbits.wording import counted, listed

BLANK_FLAGS = "shared_with_blank", "blank_failed"


def compared_with_blanks(
    wells: Sequence[Well], organisms: Mapping[str, Collection[int]], ratio: float
) -> list[Well]:
    """Flag organisms with under `ratio` times their reads in the blank that has the most of them.

    `organisms` has each sample's taxids that count: no ignored taxon, phage or plasmid.
    A blank without a result could hold anything, so it lets no sample pass.
    """
    most: dict[int, tuple[int, str]] = {}
    for well in wells:
        for finding in well.held if well.is_blank else ():
            taxid = finding.taxon.taxid
            most[taxid] = max(most.get(taxid, (0, "")), (finding.reads, well.id))
    failed = [well.id for well in wells if well.is_blank and well.error and ratio]
    unchecked = f"Not compared with a blank that has no result: {listed(failed)}." if failed else ""

    def compared(well: Well) -> Well:
        if well.is_blank or well.error or well.flags is None:
            return well
        notes = [
            f"{finding.taxon.name} has {counted(finding.reads, 'read')}, and {reads:,} in the "
            f"blank {blank}."
            for finding in well.held
            if finding.taxon.taxid in organisms[well.id]
            for reads, blank in [most.get(finding.taxon.taxid, (0, ""))]
            if finding.reads < ratio * reads
        ]
        raised = dict(zip(BLANK_FLAGS, (" ".join(notes), unchecked), strict=True))
        # A result that was kept from an earlier run may have the flags of other blanks.
        own = {name: note for name, note in well.flags.items() if name not in raised}
        return replace(well, flags=own | {name: note for name, note in raised.items() if note})

    return list(map(compared, wells))
