"""Building the genome model's index from the stored keys."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from seqbits_classify.kernels.lanes import LANES
from seqbits_classify.kernels.postings import (
    FILTER_BITS,
    GENOME_BITS,
    MAX_GROUP,
    Index,
    pack_postings,
)
from seqbits_classify.kernels.spaced_keys import HASH_BITS, SAMPLING
from seqbits_classify.models.features import PART_BITS, unpack_keys
from seqbits_classify.models.index_cache import Arrays, ArrayWriter
from seqbits_classify.panel.contents import Contents
from seqbits_classify.store.panels import PanelStore

_POSTING_BITS = 32
_BUCKET_LOAD_BITS = 3
"""A bucket holds up to eight keys on average, so that one vector nearly always spans it."""


class Layout(NamedTuple):
    """As in `Index`."""

    fingerprint_bits: int
    tail_bits: int
    group_size: int


def choose_layout(contents: Contents) -> Layout:
    """The largest groups that leave room for the fingerprint. Failing that, more buckets."""
    fingerprint_bits = HASH_BITS - _most_keys(contents).bit_length() + _BUCKET_LOAD_BITS
    for group_size in range(MAX_GROUP, 0, -1):
        groups = -(-len(contents.references) // group_size)
        tail_bits = groups.bit_length() + group_size
        if fingerprint_bits + tail_bits <= _POSTING_BITS:
            break
    return Layout(min(fingerprint_bits, _POSTING_BITS - tail_bits), tail_bits, group_size)


def build_memory(contents: Contents, layout: Layout) -> int:
    """For one part: its keys twice and its postings, and a few copies of its buckets."""
    return 24 * _most_keys(contents) + (48 << HASH_BITS - layout.fingerprint_bits) >> PART_BITS


def write_index(
    contents: Contents,
    layout: Layout,
    store: PanelStore,
    writer: ArrayWriter,
    check: Callable[[], None],
) -> None:
    """Each part of the keys is merged by one sort, which is small enough to be fast."""
    genomes_of = defaultdict(list)
    for genome, reference in enumerate(contents.references):
        genomes_of[reference.sequence.digest].append(genome)
    genome_keys = np.zeros(len(contents.references), np.int64)
    written = 0
    for part in range(1 << PART_BITS):
        check()
        pieces = [np.empty(0, np.int64)]
        with store.reading() as reader:
            for digest, data in reader.features(genomes_of, contents.model.scheme, part):
                shifted = unpack_keys(data) << GENOME_BITS
                pieces += [shifted | genome for genome in genomes_of[digest]]
        entries = np.concatenate(pieces)
        entries.sort()
        buckets = np.zeros(1 << HASH_BITS - PART_BITS - layout.fingerprint_bits, np.int64)
        postings = np.empty(entries.size, np.uint32)
        count = pack_postings(entries, Index(buckets, postings, *layout), genome_keys)
        sizes, filters = buckets >> FILTER_BITS, buckets & (1 << FILTER_BITS) - 1
        writer.append("buckets", written + np.cumsum(sizes) - sizes << FILTER_BITS | filters)
        writer.append("postings", postings[:count])
        written += count
    writer.append("buckets", np.array([written << FILTER_BITS]))
    writer.append("postings", np.zeros(LANES, np.uint32))
    writer.append("genome_keys", genome_keys)
    writer.append("layout", np.array(layout))


def open_index(arrays: Arrays) -> Index:
    return Index(arrays["buckets"], arrays["postings"], *arrays["layout"].tolist())


def _most_keys(contents: Contents) -> int:
    return sum(reference.sequence.known_bases for reference in contents.references) // SAMPLING
