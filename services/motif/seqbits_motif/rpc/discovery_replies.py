"""The results of DiscoveryService as messages."""

import math
from collections.abc import Iterator
from dataclasses import asdict

from seqbits.results.boxes import Boxes
from seqbits.v1 import discovery_pb2 as pb
from seqbits.wire.messages import enum_number
from seqbits_motif.discovery.discovering import DiscoveredMotif, Discovery
from seqbits_motif.discovery.enriching import Enrichment
from seqbits_motif.discovery.sampler.search import SearchResult
from seqbits_motif.discovery.sites import ScoredSites
from seqbits_motif.rpc.motif_replies import composition

_SITES_PER_BATCH = 8_192


def discovered_motif(found: DiscoveredMotif) -> pb.DiscoveredMotif:
    return pb.DiscoveredMotif(
        motif=found.motif.to_message(),
        log10_pvalue=found.log_pvalue / math.log(10),
        test=enum_number(pb.SignificanceTest.DESCRIPTOR, found.test),
        positional=found.positional,
        boxes=_boxes(found.boxes) if found.boxes else None,
    )


def _boxes(boxes: Boxes) -> pb.Boxes:
    return pb.Boxes(
        first=boxes.first.to_message(),
        second=boxes.second.to_message(),
        min_spacer=boxes.spacers.start,
        spacer_sites=boxes.spacer_sites.tolist(),
        filler=composition(boxes.filler),
    )


def _rejected_motif(tested: SearchResult) -> pb.RejectedMotif:
    return pb.RejectedMotif(
        consensus=tested.consensus,
        pvalue=math.exp(tested.log_pvalue),
        test=enum_number(pb.SignificanceTest.DESCRIPTOR, tested.test),
    )


def site_batches(motif_number: int, sites: ScoredSites) -> Iterator[pb.SiteBatch]:
    for first in range(0, sites.scores.size, _SITES_PER_BATCH):
        rows = slice(first, first + _SITES_PER_BATCH)
        records, starts, reverse, _ = (column[rows].tolist() for column in sites.locations)
        yield pb.SiteBatch(
            motif=motif_number,
            records=records,
            starts=starts,
            reverse=reverse,
            scores=sites.scores[rows].tolist(),
            pvalues=sites.pvalues[rows].tolist(),
            qvalues=sites.qvalues[rows].tolist(),
            matched=sites.matched[rows].tolist(),
        )


def set_summary(method: Discovery | Enrichment) -> pb.SetSummary:
    return pb.SetSummary(
        input=pb.SequenceUsage(**asdict(method.input.usage)),
        control=pb.SequenceUsage(**asdict(method.control.usage)) if method.control else None,
        background=composition(method.background),
        shuffled_word_length=1 + method.shuffle_order,
        control_matched=method.is_control_matched,
    )


def discover_summary(discovery: Discovery) -> pb.DiscoverSummary:
    rejected = discovery.rejected
    return pb.DiscoverSummary(
        sets=set_summary(discovery),
        rejected=_rejected_motif(rejected) if rejected else None,
    )
