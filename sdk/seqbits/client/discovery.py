"""Discovering motifs, and testing known ones for enrichment."""

from collections.abc import Callable, Iterator
from typing import cast

import numpy as np

from seqbits.client.calls import Calls, upload
from seqbits.client.motif import Motifs, frequencies_of, load_motifs
from seqbits.formats.sequences.reading import Sequences, read_chunks, rereadable
from seqbits.motifs import STEPS_PER_BIT, Motif, to_batches
from seqbits.parameters.discovery import (
    MAX_BASES,
    MAX_SEQUENCES,
    DiscoverParameters,
    EnrichParameters,
    SignificanceTest,
)
from seqbits.results.discovery import (
    DiscoveredMotif,
    DiscoverResult,
    EnrichResult,
    RejectedMotif,
    SequenceUsage,
    SetSummary,
)
from seqbits.results.hits import Hits
from seqbits.sequences.census import Census
from seqbits.v1 import discovery_pb2 as pb
from seqbits.v1.common_pb2 import SequenceChunk
from seqbits.wire.messages import chunk_message, enum_word, from_message, to_message


class DiscoveryCalls(Calls):
    def discover_motifs(
        self,
        sequences: Sequences,
        parameters: DiscoverParameters | None = None,
        *,
        control: Sequences | None = None,
        on_motif: Callable[[DiscoveredMotif], None] | None = None,
    ) -> DiscoverResult:
        """The significant motifs and their sites. `on_motif` gets each as soon as it is found."""
        source, control = rereadable(sequences), None if control is None else rereadable(control)
        message = to_message(parameters or DiscoverParameters(), pb.DiscoverParameters)
        census = Census.of(read_chunks(source), max_records=MAX_SEQUENCES, max_bases=MAX_BASES)
        replies = self._connection.stream(
            "DiscoveryService.Discover",
            lambda: upload(
                pb.DiscoverRequest,
                pb.DiscoverHeader(parameters=message),
                sequences=map(chunk_message, read_chunks(source)),
                control=_control_chunks(control),
            ),
            pb.DiscoverResponse,
        )
        header, motifs = next(replies).header, []
        while (reply := next(replies)).HasField("motif"):
            motifs.append(_with_sites(reply.motif, replies))
            if on_motif:
                on_motif(motifs[-1])
        [summary] = (last.summary for last in (reply, *replies))
        return DiscoverResult(
            motifs=sorted(motifs, key=lambda found: found.log10_pvalue),
            rejected=_rejected(summary.rejected) if summary.HasField("rejected") else None,
            record_names=census.names,
            sets=_set_summary(summary.sets),
            parameters=from_message(DiscoverParameters, header.parameters),
        )

    def enrich_motifs(
        self,
        motifs: Motifs,
        sequences: Sequences,
        parameters: EnrichParameters | None = None,
        *,
        control: Sequences | None = None,
    ) -> EnrichResult:
        """How far each motif is over-represented, against shuffles and against any control."""
        loaded = load_motifs(motifs)
        source, control = rereadable(sequences), None if control is None else rereadable(control)
        message = to_message(parameters or EnrichParameters(), pb.EnrichParameters)
        first, result, last = self._connection.stream(
            "DiscoveryService.Enrich",
            lambda: upload(
                pb.EnrichRequest,
                pb.EnrichHeader(parameters=message),
                motifs=to_batches(loaded),
                sequences=map(chunk_message, read_chunks(source)),
                control=_control_chunks(control),
            ),
            pb.EnrichResponse,
        )
        table = result.table
        return EnrichResult(
            motifs=[loaded[number] for number in table.motifs],
            scores=np.array(table.scores) / STEPS_PER_BIT,
            hits=np.array(table.hits, np.int64),
            shuffled_hits=np.array(table.shuffled_hits),
            control_hits=np.array(table.control_hits, np.int64),
            expected_hits=np.array(table.expected_hits),
            ratios=np.array(table.ratios),
            log10_pvalues=np.array(table.log10_pvalues),
            log10_qvalues=np.array(table.log10_qvalues),
            sets=_set_summary(last.summary),
            parameters=from_message(EnrichParameters, first.header.parameters),
        )


def _control_chunks(control: Sequences | None) -> Iterator[SequenceChunk]:
    if control is not None:
        # So that a control with no records is refused, and not taken for no control.
        yield SequenceChunk()
        yield from map(chunk_message, read_chunks(control))


def _with_sites(
    message: pb.DiscoveredMotif, replies: Iterator[pb.DiscoverResponse]
) -> DiscoveredMotif:
    """Read replies until all of the motif's sites have arrived."""
    motif, sites = Motif.from_message(message.motif), pb.SiteBatch()
    while len(sites.qvalues) < motif.sites:
        sites.MergeFrom(next(replies).sites)
    return DiscoveredMotif(
        motif=motif,
        log10_pvalue=message.log10_pvalue,
        test=_test(message.test),
        sites=Hits(
            motifs=np.zeros(len(sites.starts), np.int64),
            records=np.array(sites.records, np.int64),
            starts=np.array(sites.starts, np.int64),
            reverse=np.array(sites.reverse, np.bool_),
            scores=np.array(sites.scores) / STEPS_PER_BIT,
            pvalues=np.array(sites.pvalues),
            qvalues=np.array(sites.qvalues),
            matched=np.array(sites.matched[:], np.bytes_),
        ),
    )


def _rejected(message: pb.RejectedMotif) -> RejectedMotif:
    return RejectedMotif(message.consensus, message.pvalue, _test(message.test))


def _test(value: pb.SignificanceTest.ValueType) -> SignificanceTest:
    return cast(SignificanceTest, enum_word(pb.SignificanceTest.DESCRIPTOR, value))


def _set_summary(message: pb.SetSummary) -> SetSummary:
    def usage(used: pb.SequenceUsage) -> SequenceUsage:
        return SequenceUsage(**{f.name: getattr(used, f.name) for f in used.DESCRIPTOR.fields})

    return SetSummary(
        input=usage(message.input),
        control=usage(message.control) if message.HasField("control") else None,
        background=frequencies_of(message.background),
    )
