"""The replies of `StudyPeaks`: discovery, enrichment and locating, each using those before it."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from seqbits.motifs import Motif
from seqbits.parameters.discovery import (
    MAX_LENGTH,
    DiscoverParameters,
    EnrichParameters,
    LocateParameters,
    PeakParameters,
)
from seqbits.results.motif.discovery import ENRICHMENT
from seqbits.results.motif.hits import SIGNIFICANT_QVALUE
from seqbits.v1 import discovery_pb2 as pb
from seqbits.v1.motif_pb2 import Matches
from seqbits.wire.columns import from_columns, to_columns
from seqbits.wire.messages import to_message
from seqbits_common.serving.admission.work import Work
from seqbits_motif.compare.comparison import MotifLibrary
from seqbits_motif.rpc.discovery_replies import Sets, discover, enrich, locate


def study_peaks(
    known: Sequence[Motif], sets: Sets, parameters: PeakParameters, work: Work
) -> Iterator[pb.StudyPeaksResponse]:
    library, reply = MotifLibrary(known), pb.StudyPeaksResponse
    yield reply(header=pb.StudyPeaksHeader(parameters=to_message(parameters, pb.PeakParameters)))
    shared = parameters.model_dump(exclude={"motifs", "peak_width"})
    middles = _middles(sets, parameters.peak_width)

    found = []
    for part in discover(middles, DiscoverParameters(**shared, motifs=parameters.motifs), work):
        yield reply(discovery=part)
        if part.HasField("motif"):
            found.append(part.motif)
    found.sort(key=lambda each: each.log10_pvalue)
    new = [Motif.from_message(each.motif) for each in found]
    for number, motif in enumerate(new):
        work.report("Comparing motifs", number, len(new))
        matches = library.compare(motif, SIGNIFICANT_QVALUE, number)
        yield reply(matches=to_columns(Matches, matches, query=number))

    header, table, summary = enrich(known, middles, EnrichParameters(**shared), work)
    yield from (reply(enrichment=part) for part in (header, table, summary))
    rows = from_columns(table.table, ENRICHMENT)
    enriched = rows["motifs"][rows["log10_qvalues"] < math.log10(SIGNIFICANT_QVALUE)]
    work.report("Grouping motifs into families")
    for leader, members in library.families(enriched):
        yield reply(family=to_columns(Matches, members, query=leader))

    primaries = new or [known[number] for number in enriched[:1]]
    for located in locate([*new, *known], primaries, sets[0], LocateParameters(**shared), work):
        yield reply(location=located)


def _middles(sets: Sets, width: int) -> Sets:
    """The middle of each record. A control that is mostly longer than peaks may be stays whole."""
    peaks, control = sets
    if control and np.median(control.lengths) <= MAX_LENGTH:
        control = control.centres(width)
    return peaks.centres(width), control
