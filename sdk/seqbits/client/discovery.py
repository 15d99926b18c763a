"""Discovering motifs, and testing known ones for enrichment and for where they lie."""

from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np

from seqbits.client.calls import Calls, upload
from seqbits.client.motif import Motifs, frequencies_of, load_motifs, unnamed
from seqbits.formats.regions.cutting import SequenceSets, open_sets
from seqbits.formats.regions.records import SequenceRecords
from seqbits.formats.sequences.reading import Sequences
from seqbits.motifs import STEPS_PER_BIT, Motif, to_batches
from seqbits.parameters.discovery import (
    CENTRAL_BASES,
    DiscoverParameters,
    EnrichParameters,
    LocateParameters,
    SignificanceTest,
)
from seqbits.results.boxes import Boxes
from seqbits.results.discovery import (
    CentralMotif,
    DiscoveredMotif,
    DiscoverResult,
    EnrichResult,
    LocateResult,
    RejectedMotif,
    SequenceUsage,
    SetSummary,
    Spacing,
)
from seqbits.results.hits import Hits
from seqbits.sequences.chunks import Chunk
from seqbits.v1 import discovery_pb2 as pb
from seqbits.v1.common_pb2 import SequenceChunk
from seqbits.wire.messages import enum_word, from_message, to_message
from seqbits.wire.packed import packed_chunk


class DiscoveryCalls(Calls):
    """With a `genome`, the sequences and the control may be BED or other files of peaks.

    A peak is cut to `peak_width` around its summit, and the default control is drawn from the
    genome. To do that once for several calls, pass them what `open_sets` returns.
    """

    def discover_motifs(
        self,
        sequences: Sequences | SequenceSets,
        parameters: DiscoverParameters | None = None,
        *,
        control: Sequences | None = None,
        genome: Sequences | None = None,
        peak_width: int | None = None,
        on_motif: Callable[[DiscoveredMotif], None] | None = None,
    ) -> DiscoverResult:
        """The significant motifs and their sites. `on_motif` gets each as soon as it is found."""
        parameters = parameters or DiscoverParameters()
        sets = _opened(sequences, control, genome, peak_width, parameters.seed)
        message, records = to_message(parameters, pb.DiscoverParameters), sets.input
        replies = self._connection.stream(
            "DiscoveryService.Discover",
            lambda: upload(
                pb.DiscoverRequest,
                pb.DiscoverHeader(parameters=message),
                sequences=_named(records.chunks(), message.mask_lowercase),
                control=_control_chunks(sets, message.mask_lowercase),
            ),
            pb.DiscoverResponse,
        )
        header, motifs = next(replies).header, []
        while (reply := next(replies)).HasField("motif"):
            motifs.append(_with_sites(reply.motif, replies, records))
            if on_motif:
                on_motif(motifs[-1])
        [summary] = (last.summary for last in (reply, *replies))
        return DiscoverResult(
            motifs=sorted(motifs, key=lambda found: found.log10_pvalue),
            rejected=_rejected(summary.rejected) if summary.HasField("rejected") else None,
            record_names=records.names,
            chromosomes=records.regions.chromosomes if records.regions else records.names,
            sets=_set_summary(summary.sets, sets),
            parameters=from_message(DiscoverParameters, header.parameters),
        )

    def enrich_motifs(
        self,
        motifs: Motifs,
        sequences: Sequences | SequenceSets,
        parameters: EnrichParameters | None = None,
        *,
        control: Sequences | None = None,
        genome: Sequences | None = None,
        peak_width: int | None = None,
    ) -> EnrichResult:
        """How far each motif is over-represented, against shuffles and against any control."""
        loaded, parameters = load_motifs(motifs), parameters or EnrichParameters()
        sets = _opened(sequences, control, genome, peak_width, parameters.seed)
        message = to_message(parameters, pb.EnrichParameters)
        first, result, last = self._connection.stream(
            "DiscoveryService.Enrich",
            lambda: upload(
                pb.EnrichRequest,
                pb.EnrichHeader(parameters=message),
                motifs=to_batches(loaded),
                sequences=_named(sets.input.chunks(), message.mask_lowercase),
                control=_control_chunks(sets, message.mask_lowercase),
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
            sets=_set_summary(last.summary, sets),
            parameters=from_message(EnrichParameters, first.header.parameters),
        )

    def locate_motifs(
        self,
        motifs: Motifs,
        sequences: Sequences | SequenceSets,
        parameters: LocateParameters | None = None,
        *,
        primaries: Motifs = (),
        genome: Sequences | None = None,
    ) -> LocateResult:
        """Which motifs lie at the sequences' centres, and which at a set gap from a primary one."""
        loaded, anchors = load_motifs(motifs), load_motifs(primaries)
        records = _opened(sequences, {}, genome, CENTRAL_BASES, seed=0).input
        message = to_message(parameters or LocateParameters(), pb.LocateParameters)
        first, table, *rest, last = self._connection.stream(
            "DiscoveryService.Locate",
            lambda: upload(
                pb.LocateRequest,
                pb.LocateHeader(parameters=message),
                motifs=to_batches(loaded),
                primaries=to_batches(anchors),
                sequences=unnamed(records.chunks(), message.mask_lowercase),
            ),
            pb.LocateResponse,
        )
        profiles = {
            r.profile.motif: np.array(r.profile.sites) for r in rest if r.HasField("profile")
        }
        return LocateResult(
            central=[
                CentralMotif(loaded[motif], *row, profile=profiles.get(motif))  # type: ignore[misc]
                for motif, *row in _rows(table.centrality)
            ],
            spacings=[
                Spacing(anchors[reply.spacings.primary], loaded[motif], *row)
                for reply in rest
                for motif, *row in _rows(reply.spacings)
            ],
            usage=_usage(last.summary),
            parameters=from_message(LocateParameters, first.header.parameters),
        )


def _opened(
    sequences: Sequences | SequenceSets,
    control: Sequences | None,
    genome: Sequences | None,
    peak_width: int | None,
    seed: int,
) -> SequenceSets:
    if isinstance(sequences, SequenceSets):
        return sequences
    return open_sets(sequences, control, genome, peak_width=peak_width, seed=seed)


def _named(chunks: Iterator[Chunk], mask_lowercase: bool) -> Iterator[SequenceChunk]:
    """With their names, so that the service can say which record is too long."""
    return (packed_chunk(chunk, names=True, mask_lowercase=mask_lowercase) for chunk in chunks)


def _control_chunks(sets: SequenceSets, mask_lowercase: bool) -> Iterator[SequenceChunk]:
    if sets.control is not None:
        # So that a control with no records is refused, and not taken for no control.
        yield SequenceChunk()
        yield from unnamed(sets.control.chunks(), mask_lowercase)


def _rows(table: pb.CentralityTable | pb.SpacingTable) -> Iterator[tuple[Any, ...]]:
    """The fields of these tables are in the order of their results' own."""
    columns = [field.name for field in table.DESCRIPTOR.fields if field.name != "primary"]
    return zip(*(getattr(table, name) for name in columns), strict=True)


def _with_sites(
    message: pb.DiscoveredMotif, replies: Iterator[pb.DiscoverResponse], records: SequenceRecords
) -> DiscoveredMotif:
    """Read replies until all of the motif's sites have arrived."""
    motif, sites = Motif.from_message(message.motif), pb.SiteBatch()
    while len(sites.qvalues) < round(motif.sites):
        sites.MergeFrom(next(replies).sites)
    boxes = _boxes(message.boxes) if message.HasField("boxes") else None
    widths = np.array([motif.width])
    if boxes:
        widths = boxes.first.width + np.array(boxes.spacers) + boxes.second.width
    matched = np.array(sites.matched[:], np.bytes_)
    hits = Hits(
        motifs=np.strings.str_len(matched) - widths[0],
        records=np.array(sites.records, np.int64),
        starts=np.array(sites.starts, np.int64),
        reverse=np.array(sites.reverse, np.bool_),
        scores=np.array(sites.scores) / STEPS_PER_BIT,
        pvalues=np.array(sites.pvalues),
        qvalues=np.array(sites.qvalues),
        matched=matched,
    )
    from_centre = np.sort(hits.starts - records.lengths[hits.records] // 2).tolist()
    return DiscoveredMotif(
        motif=motif,
        log10_pvalue=message.log10_pvalue,
        test=_test(message.test),
        sites=records.regions.in_genome(hits, widths) if records.regions else hits,
        positional=message.positional,
        usual_starts=(from_centre[len(hits) // 4], from_centre[3 * len(hits) // 4]),
        boxes=boxes,
    )


def _boxes(message: pb.Boxes) -> Boxes:
    return Boxes(
        first=Motif.from_message(message.first),
        second=Motif.from_message(message.second),
        spacers=range(message.min_spacer, message.min_spacer + len(message.spacer_sites)),
        spacer_sites=np.array(message.spacer_sites, np.int64),
        filler=frequencies_of(message.filler),
    )


def _rejected(message: pb.RejectedMotif) -> RejectedMotif:
    return RejectedMotif(message.consensus, message.pvalue, _test(message.test))


def _test(value: pb.SignificanceTest.ValueType) -> SignificanceTest:
    return cast(SignificanceTest, enum_word(pb.SignificanceTest.DESCRIPTOR, value))


def _usage(message: pb.SequenceUsage) -> SequenceUsage:
    return SequenceUsage(**{f.name: getattr(message, f.name) for f in message.DESCRIPTOR.fields})


def _set_summary(message: pb.SetSummary, sets: SequenceSets) -> SetSummary:
    return SetSummary(
        input=_usage(message.input),
        control=_usage(message.control) if message.HasField("control") else None,
        background=frequencies_of(message.background),
        shuffled_word_length=message.shuffled_word_length,
        control_matched=message.control_matched,
        control_drawn=sets.is_control_drawn,
    )
