"""Building the genome model's index from the stored keys."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from seqbits_classify.features import PART_BITS, unpack_keys
from seqbits_classify.index_cache import Arrays, ArrayWriter
from seqbits_classify.kernels.lanes import LANES
from seqbits_classify.kernels.postings import Index, pack_postings
from seqbits_classify.kernels.spaced_keys import HASH_BITS, SAMPLING
from seqbits_classify.panel import Contents
from seqbits_classify.store.panels import PanelStore

_POSTING_BITS = 32
_BUCKET_LOAD_BITS = 3
"""A bucket holds four to eight postings on average, so that one vector nearly always spans it."""
_BUILD_BYTES_PER_KEY = 24


def build_memory(contents: Contents) -> int:
    bucket_bytes = 16 << HASH_BITS - _layout(contents)[0]
    return _BUILD_BYTES_PER_KEY * _most_keys(contents) + bucket_bytes >> PART_BITS


def write_index(
    contents: Contents, store: PanelStore, writer: ArrayWriter, check: Callable[[], None]
) -> None:
    """Each part of the keys is merged by one sort that mostly stays in cache."""
    fingerprint_bits, genome_bits = _layout(contents)
    genomes_of = defaultdict(list)
    for genome, reference in enumerate(contents.references):
        genomes_of[reference.sequence.digest].append(genome)
    genome_keys = np.zeros(len(contents.references), np.int64)
    written = 0
    writer.append("buckets", np.zeros(1, np.int64))
    for part in range(1 << PART_BITS):
        check()
        pieces = [np.empty(0, np.int64)]
        with store.reading() as reader:
            for digest, data in reader.features(genomes_of, contents.model.scheme, part):
                shifted = unpack_keys(data) << genome_bits
                pieces += [shifted | genome for genome in genomes_of[digest]]
        entries = np.concatenate(pieces)
        entries.sort()
        postings = np.empty(entries.size, np.uint32)
        sizes = np.zeros(1 << HASH_BITS - PART_BITS - fingerprint_bits, np.int64)
        count = pack_postings(entries, fingerprint_bits, genome_bits, postings, sizes, genome_keys)
        writer.append("postings", postings[:count])
        writer.append("buckets", written + np.cumsum(sizes))
        written += count
    writer.append("postings", np.zeros(LANES, np.uint32))
    writer.append("genome_keys", genome_keys)


def open_index(contents: Contents, arrays: Arrays) -> Index:
    return Index(arrays["buckets"], arrays["postings"], *_layout(contents))


def _layout(contents: Contents) -> tuple[int, int]:
    """The bits of a posting's fingerprint, and of its genome."""
    genome_bits = len(contents.references).bit_length()
    bucket_bits = _most_keys(contents).bit_length() - _BUCKET_LOAD_BITS
    return min(HASH_BITS - bucket_bits, _POSTING_BITS - genome_bits), genome_bits


def _most_keys(contents: Contents) -> int:
    return sum(reference.sequence.known_bases for reference in contents.references) // SAMPLING
