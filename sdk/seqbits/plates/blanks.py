"""The one flag that needs the whole plate: an organism that may have come from its blanks."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from seqbits.results.wells import Well
from seqbits.wording import counted

_FLAG = "shared_with_blank"


def compared_with_blanks(
    wells: Sequence[Well], organisms: Mapping[str, Collection[int]], ratio: float
) -> list[Well]:
    """Flag organisms with under `ratio` times their reads in the blank that has the most of them.

    `organisms` has each sample's taxids that count: no ignored taxon, phage or plasmid.
    """
    most: dict[int, tuple[int, str]] = {}
    for well in wells:
        for finding in well.held if well.is_blank else ():
            taxid = finding.taxon.taxid
            most[taxid] = max(most.get(taxid, (0, "")), (finding.reads, well.id))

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
        # A result that was kept from an earlier run may have the flag of other blanks.
        flags = {name: note for name, note in well.flags.items() if name != _FLAG}
        return replace(well, flags=flags | ({_FLAG: " ".join(notes)} if notes else {}))

    return list(map(compared, wells))
