"""The results of MotifService as messages, none of them near gRPC's limit on size."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from seqbits.motifs import STEPS_PER_BIT, Motif
from seqbits.parameters.motif import LogoParameters
from seqbits.results.hits import PACKED_COLUMNS, unpacked
from seqbits.v1 import motif_pb2
from seqbits_motif.clusters.clustering import Clusters
from seqbits_motif.compare.comparison import Matches
from seqbits_motif.matrices.background import Background
from seqbits_motif.matrices.information import information, letter_heights
from seqbits_motif.matrices.scoring import log_odds, smoothed_frequencies
from seqbits_motif.scan.scanning import Qvalues
from seqbits_motif.scan.search import HitColumns

_BATCH_BYTES = 1 << 20
_BYTES_PER_ROW = 33  # at most, apart from the matched bases


def columns(result: Any, rows: slice = slice(None)) -> dict[str, Any]:
    """The arrays of a dataclass, for the message that has fields of the same names."""
    return {field.name: getattr(result, field.name)[rows].tolist() for field in fields(result)}


def composition(background: Background) -> motif_pb2.Composition:
    a, c, g, t = background.tolist()
    return motif_pb2.Composition(a=a, c=c, g=g, t=t)


def matrices(motif: Motif, background: Background, pseudocount: float) -> motif_pb2.Matrices:
    frequencies = smoothed_frequencies(motif, background, pseudocount)
    return motif_pb2.Matrices(
        motif=motif.to_message(),
        frequencies=frequencies.ravel().tolist(),
        scores=log_odds(frequencies, background).ravel().tolist(),
        information=information(motif).tolist(),
        consensus=motif.consensus,
    )


def logos(motifs: Sequence[Motif], parameters: LogoParameters) -> motif_pb2.LogoBatch:
    return motif_pb2.LogoBatch(logos=[_logo(motif, parameters) for motif in motifs])


def _logo(motif: Motif, parameters: LogoParameters) -> motif_pb2.Logo:
    from seqbits.report.logos import LogoDrawing

    title = motif.label
    if parameters.reverse:
        motif, title = motif.reverse_complement(), f"{title} (reverse)"
    heights = letter_heights(motif, small_sample_correction=parameters.small_sample_correction)
    drawing = LogoDrawing.of(heights, title)
    return motif_pb2.Logo(
        motif_id=motif.id,
        heights=heights.ravel().tolist(),
        svg=drawing.svg(),
        png=drawing.png() if parameters.png else b"",
    )


def matches(results: Sequence[Matches], first_query: int) -> motif_pb2.CompareResponse:
    reply = motif_pb2.CompareResponse()
    for query, own in enumerate(results, first_query):
        reply.matches.queries.add(query=query, **columns(own))
    return reply


def hits(found: HitColumns) -> Iterator[motif_pb2.ScanResponse]:
    offsets = found.letter_offsets
    size = _BATCH_BYTES // (_BYTES_PER_ROW + int(np.diff(offsets).max(initial=0)))
    for first in range(0, found.starts.size, size):
        rows = slice(first, min(first + size, found.starts.size))
        packed = {
            name: getattr(found, name)[rows].astype(kind, copy=False).tobytes()
            for name, kind in PACKED_COLUMNS.items()
        }
        matched = found.letters[offsets[rows.start] : offsets[rows.stop]].tobytes()
        yield motif_pb2.ScanResponse(hits=motif_pb2.HitBatch(**packed, matched=matched))


def clusters(found: Clusters) -> Iterator[motif_pb2.ScanResponse]:
    size = _BATCH_BYTES // (2 * _BYTES_PER_ROW)
    for first in range(0, found.starts.size, size):
        batch = motif_pb2.ClusterBatch(**columns(found, slice(first, first + size)))
        yield motif_pb2.ScanResponse(clusters=batch)


def qvalue_table(qvalues: Qvalues) -> Iterator[motif_pb2.ScanResponse]:
    size = _BATCH_BYTES // _BYTES_PER_ROW
    for first in range(0, qvalues.motifs.size, size):
        batch = motif_pb2.QvalueBatch(**columns(qvalues, slice(first, first + size)))
        yield motif_pb2.ScanResponse(qvalues=batch)


def readable_hits(
    replies: Sequence[motif_pb2.ScanResponse], motifs: Sequence[Motif], names: Sequence[str]
) -> Iterator[motif_pb2.Hit]:
    """A message for each hit of a finished scan, with its names and its q-value."""
    qvalues = {
        (motif, score): qvalue
        for table in (reply.qvalues for reply in replies)
        for motif, score, qvalue in zip(table.motifs, table.scores, table.qvalues, strict=True)
    }
    for batch in (reply.hits for reply in replies):
        letters = io.StringIO(batch.matched.decode())
        rows = zip(*(column.tolist() for column in unpacked(batch).values()), strict=True)
        for number, record, start, reverse, score, pvalue in rows:
            motif = motifs[number]
            yield motif_pb2.Hit(
                motif_id=motif.id,
                sequence_name=names[record],
                start=start,
                end=start + motif.width,
                reverse=reverse,
                score=score / STEPS_PER_BIT,
                pvalue=pvalue,
                qvalue=qvalues[number, score],
                matched=letters.read(motif.width),
            )
