"""The genome model's index: the packed references and their seeds, species by species.

What is indexed of a species depends on that species alone. So a new version of a large panel can
use the index of an earlier one, beside a small index of the species that changed, and give the
same results as one whole index would.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from seqbits_classify.kernels.mapping.indexing import Indexer, indexing_memory, place_bits
from seqbits_classify.kernels.mapping.seeds import SAMPLING
from seqbits_classify.kernels.mapping.table import SeedTable
from seqbits_classify.kernels.placing import Index
from seqbits_classify.models.index_cache import ArrayWriter, IndexArrays, IndexCache
from seqbits_classify.panel.contents import Contents
from seqbits_classify.store.panels import PanelStore
from seqbits_common.placement.packed import Packed
from seqbits_common.placement.references import ReferenceLayout, laid_out
from seqbits_common.serving.admission.work import Work

REUSED_FROM = 256_000_000
"""A panel of this many bases may reuse an earlier index. A smaller one is indexed whole in a few
seconds, and is faster to search that way."""

PREFIX = "seeds1-"
"""The start of each index's key in the cache. Change it when the arrays change their meaning."""
_MOST_CHANGED = 1 / 8  # A reused index may lack at most this share of the panel's bases.
_MOST_UNUSED = 1 / 4
"""Its bases that the panel has dropped may be at most this share of the panel's."""

Group = Sequence[int]
"""The references of one species, in the order in which they are indexed."""


@dataclass(frozen=True)
class Segment:
    index: Index
    shared: NDArray[np.float64]
    """For each of the index's references, the share of its seeds that an earlier one has too."""


def species_groups(contents: Contents) -> list[Group]:
    """The longest reference comes first, since it stands for the species where others agree."""
    references = contents.references
    return [
        sorted(members, key=lambda r: (-references[r].sequence.known_bases, references[r].name))
        for members in contents.members.values()
    ]


def open_segments(
    contents: Contents, store: PanelStore, cache: IndexCache, work: Work
) -> list[Segment]:
    """The one or two indexes that hold the panel, building what this machine lacks."""
    wanted = dict(_keyed(contents, species_groups(contents)))
    sizes = {key: int(_lengths(contents, group).sum()) for key, group in wanted.items()}
    found = []
    if arrays := cache.open(_name(wanted)) or _reusable(sizes, cache):
        found.append(arrays)
    held = set(chain.from_iterable(arrays["species_keys"].tolist() for arrays in found))
    if missing := {key: group for key, group in wanted.items() if key not in held}:
        if not (arrays := cache.open(_name(missing))):
            work.reserve(indexing_memory(_layout(contents, missing.values())))
            write = partial(_write, contents, missing, store, work.check)
            arrays = cache.build(_name(missing), write, work.check)
        found.append(arrays)
    return [_segment(arrays, wanted) for arrays in found]


def indexes_of(versions: Iterable[Contents], cache: IndexCache) -> list[str]:
    """The names of the cached indexes that hold no species but those of these versions."""
    keys = {key for contents in versions for key, _ in _keyed(contents, species_groups(contents))}
    cached = cache.unverified(PREFIX)
    return [name for name, arrays in cached if keys.issuperset(arrays["species_keys"].tolist())]


def index_in_memory(contents: Contents, group: Group, store: PanelStore) -> Index:
    """An index of a few references of one species."""
    layout, species = _layout(contents, [group]), np.zeros(len(group), np.int32)
    packed = np.concatenate(list(_packed(contents, group, store)))
    packed.flags.writeable = False
    table = Indexer(packed, layout, species).table()
    return Index.of(packed, table, layout, group, species)


def _keyed(contents: Contents, groups: Iterable[Group]) -> Iterator[tuple[int, Group]]:
    """A key stands for a species' sequences, whatever it is named."""
    seen: Counter[str] = Counter()
    for group in groups:
        sequences = repr([tuple(contents.references[number].sequence) for number in group])
        seen[sequences] += 1
        digest = hashlib.sha256(f"{sequences}{seen[sequences]}".encode()).digest()
        yield int.from_bytes(digest[:8], signed=True), group


def _name(keys: Iterable[int]) -> str:
    return PREFIX + hashlib.sha256(repr(sorted(keys)).encode()).hexdigest()


def _lengths(contents: Contents, references: Iterable[int]) -> NDArray[np.int64]:
    return np.array([contents.references[number].sequence.codes for number in references])


def _layout(contents: Contents, groups: Iterable[Group]) -> ReferenceLayout:
    return ReferenceLayout.of(_lengths(contents, chain.from_iterable(groups)))


def _reusable(sizes: Mapping[int, int], cache: IndexCache) -> IndexArrays | None:
    """The cached index that holds the most of a large panel, if it is nearly that panel's."""
    if (total := sum(sizes.values())) < REUSED_FROM:
        return None
    covered = {}
    for name, arrays in cache.unverified(PREFIX):
        used = sum(sizes.get(key, 0) for key in arrays["species_keys"].tolist())
        unused = arrays["lengths"].sum() - used
        if total - used <= _MOST_CHANGED * total and unused <= _MOST_UNUSED * total:
            covered[name] = used
    return cache.open(max(covered, key=covered.__getitem__)) if covered else None


def _packed(contents: Contents, references: Iterable[int], store: PanelStore) -> Iterator[Packed]:
    with store.reading() as reader:
        yield from laid_out(reader.codes([contents.references[r] for r in references]))


def _write(
    contents: Contents,
    groups: Mapping[int, Group],
    store: PanelStore,
    check: Callable[[], None],
    writer: ArrayWriter,
) -> None:
    references = list(chain.from_iterable(groups.values()))
    for piece in _packed(contents, references, store):
        check()
        writer.append("packed", piece)
    species = np.repeat(np.arange(len(groups), dtype=np.int32), list(map(len, groups.values())))
    lengths = _lengths(contents, references)
    indexer = Indexer(writer.finished("packed"), ReferenceLayout.of(lengths), species)
    for lines, overflow in indexer.pieces(check):
        writer.append("lines", lines)
        writer.append("overflow", overflow)
    writer.append("lengths", lengths)
    writer.append("species", species)
    writer.append("species_keys", np.array(list(groups), np.int64))
    writer.append("shared_seeds", indexer.shared_seeds)


def _segment(arrays: IndexArrays, wanted: Mapping[int, Group]) -> Segment:
    layout, species = ReferenceLayout.of(arrays["lengths"]), arrays["species"]
    groups = zip(arrays["species_keys"].tolist(), np.bincount(species).tolist(), strict=True)
    references = [r for key, size in groups for r in wanted.get(key, [-1] * size)]
    table = SeedTable(arrays["lines"], arrays["overflow"], place_bits(layout))
    index = Index.of(arrays["packed"], table, layout, references, species)
    return Segment(index, SAMPLING * arrays["shared_seeds"] / arrays["lengths"])
