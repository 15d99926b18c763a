"""A genome's repeats, and what two genomes share."""

from collections.abc import Iterator, Mapping
from contextlib import closing

import numpy as np

from seqbits.client.calls import Calls, upload
from seqbits.client.profile import record_lengths
from seqbits.formats.sequences.reading import Sequences, read_chunks, rereadable
from seqbits.parameters.repeats import GenomeComparisonParameters, RepeatParameters
from seqbits.results.repeats import ALIGNMENT, RANGE, REPEAT, Comparison, Repeats, by_record
from seqbits.v1 import repeats_pb2 as wire
from seqbits.wire.columns import from_columns
from seqbits.wire.messages import chunk_message, to_message


class RepeatCalls(Calls):
    """Each input is read twice: once to tell the service its size, and once to send it."""

    def find_repeats(
        self, sequences: Sequences, parameters: RepeatParameters | None = None
    ) -> Repeats:
        """Find and describe the repeats in files, or in sequences by name."""
        genome = rereadable(sequences)
        lengths = record_lengths(genome)
        header = wire.FindRepeatsHeader(
            parameters=to_message(parameters or RepeatParameters(), wire.RepeatParameters),
            sequences=_size(lengths),
        )

        def requests() -> Iterator[wire.FindRepeatsRequest]:
            chunks = map(chunk_message, read_chunks(genome))
            return upload(wire.FindRepeatsRequest, header, sequences=chunks)

        rows, units, bins = [], [], bytearray()
        method = "ProfileService.FindRepeats"
        with closing(
            self._connection.stream(method, requests, wire.FindRepeatsResponse)
        ) as replies:
            for reply in replies:
                rows.append(from_columns(reply.repeats, REPEAT))
                units.append(reply.repeats.units)
                bins += reply.landscape
        return Repeats(
            lengths,
            reply.summary.sequenced_bases,
            np.concatenate(rows),
            "".join(units),
            by_record(np.frombuffer(bins, "<f4"), lengths),
        )

    def compare_genomes(
        self,
        query: Sequences,
        reference: Sequences,
        parameters: GenomeComparisonParameters | None = None,
    ) -> Comparison:
        """Find the best copy in the reference of each part of the query."""
        own, other = rereadable(query), rereadable(reference)
        lengths, other_lengths = record_lengths(own), record_lengths(other)
        header = wire.CompareGenomesHeader(
            parameters=to_message(
                parameters or GenomeComparisonParameters(), wire.GenomeComparisonParameters
            ),
            reference=_size(other_lengths),
            query=_size(lengths),
        )

        def requests() -> Iterator[wire.CompareGenomesRequest]:
            return upload(
                wire.CompareGenomesRequest,
                header,
                reference=map(chunk_message, read_chunks(other)),
                query=map(chunk_message, read_chunks(own)),
            )

        rows, ranges, bins = [], [], bytearray()
        method, reply_type = "ProfileService.CompareGenomes", wire.CompareGenomesResponse
        with closing(self._connection.stream(method, requests, reply_type)) as replies:
            for reply in replies:
                rows.append(from_columns(reply.alignments, ALIGNMENT))
                ranges.append(from_columns(reply.query_only, RANGE))
                bins += reply.bits
        summary = reply.summary
        return Comparison(
            lengths,
            other_lengths,
            summary.sequenced_bases,
            summary.shared_bases,
            summary.ani if summary.HasField("ani") else None,
            np.concatenate(rows),
            np.concatenate(ranges),
            by_record(np.frombuffer(bins, "<f4"), lengths),
        )


def _size(lengths: Mapping[str, int]) -> wire.GenomeSize:
    return wire.GenomeSize(records=len(lengths), bases=sum(lengths.values()))
