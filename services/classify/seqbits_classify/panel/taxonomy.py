"""A panel's tree of taxa, built from its references' lineages."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, count, islice, takewhile

import numpy as np

from seqbits.errors import InvalidInput
from seqbits.taxa import MAIN_RANKS, MAX_TAXID, NO_RANK, ROOT_TAXID, Ancestor, Lineage, Taxon
from seqbits_classify.kernels.clades import ROOT, Tree

FIRST_MINTED_TAXID = 1_000_000_000
"""Taxa that come without a taxid get one from here up: far above NCBI's, but among GTDB's."""

_NAMESAKES = 8
"""A name shared by more taxa than this, such as "Incertae Sedis", does not identify a taxon."""
_COLLISIONS = 8
"""A generated taxid is assumed to be among the first this many candidates for its taxon."""
_ROOT = Taxon(ROOT_TAXID, 0, NO_RANK, "root")


class Taxonomy:
    """Taxa in depth-first order, with siblings sorted by name. A node is an index into them."""

    def __init__(self, taxa: Iterable[Taxon]) -> None:
        children = defaultdict(list)
        for taxon in sorted(taxa, key=lambda taxon: (taxon.name, taxon.taxid), reverse=True):
            children[taxon.parent_taxid].append(taxon)
        self.taxa: list[Taxon] = []
        waiting = [_ROOT]
        while waiting:
            self.taxa.append(waiting.pop())
            waiting += children.pop(self.taxa[-1].taxid, [])
        self.node_of = {taxon.taxid: node for node, taxon in enumerate(self.taxa)}
        self._parents = [self.node_of.get(taxon.parent_taxid, ROOT) for taxon in self.taxa]
        stops = list(range(1, len(self.taxa) + 1))
        for node in reversed(range(len(self.taxa))):
            stops[self._parents[node]] = max(stops[self._parents[node]], stops[node])
        self.tree = Tree(np.array(self._parents, np.int32), np.array(stops, np.int32))

    def __len__(self) -> int:
        return len(self.taxa)

    def path(self, node: int) -> list[int]:
        """The nodes from below the root down to this one."""
        nodes = []
        while node != ROOT:
            nodes.append(node)
            node = self._parents[node]
        return nodes[::-1]

    def path_name(self, node: int) -> str:
        return ";".join(self.taxa[step].name for step in self.path(node))

    def clade(self, node: int) -> range:
        return range(node, self.tree.stops[node])

    def at_rank(self, node: int, rank: str) -> int | None:
        return next((step for step in self.path(node) if self.taxa[step].rank == rank), None)

    def species(self, node: int) -> int:
        """The species above a node, or else the node. Reads are never called below species."""
        return self.at_rank(node, "species") or node

    def genus(self, species: int) -> int:
        """The taxon to call for a read from a relative of this species."""
        if self.taxa[species].rank in MAIN_RANKS[:-1]:
            return species
        return self.at_rank(species, "genus") or self._parents[species]

    def domain(self, species: int) -> int:
        """The taxon to call for a contig that is only distantly related to this species."""
        return min(self.at_rank(species, "domain") or ROOT, self.genus(species))

    def lineage(self, node: int) -> Lineage:
        """A node's lineage. Generated taxids are left out, so that NCBI's can replace them."""
        return tuple(self._ancestors[step] for step in self.path(node))

    def completed(self, lineage: Lineage) -> Lineage:
        """A new lineage as this tree would have it: in its spelling, and with its ancestors."""
        return self.with_ancestors(self._in_own_spelling(lineage))

    def with_ancestors(self, lineage: Lineage) -> Lineage:
        """Fill in the ancestors that a lineage skips, if the tree leaves no doubt about them."""
        labels = [step[:2] for step in lineage]
        for depth in range(len(lineage), 0, -1):
            rank, name, taxid = lineage[depth - 1]
            if taxid in self.node_of and not all(step.taxid for step in lineage[:depth]):
                own = self.lineage(self.node_of[taxid])
                if len(own) >= depth and own != lineage[:depth]:
                    return own + lineage[depth:]
            nodes = self._nodes_by_label.get(name.casefold(), [])
            if taxid is not None or is_placeholder(name) or len(nodes) > _NAMESAKES:
                continue
            above, below = set(labels[:depth]), labels[depth:]
            fuller = {
                node: known
                for node in nodes
                if self.taxa[node].rank == rank
                and self._depths[node] > depth
                and above < (known := {self.taxa[step][2:] for step in self.path(node)})
                and known.isdisjoint(below)
            }
            fullest = [node for node in fuller if all(fuller[node] >= k for k in fuller.values())]
            if len(fullest) == 1:
                return self.lineage(fullest[0]) + lineage[depth:]
        return lineage

    def find(self, taxid_or_name: str, field: str) -> int:
        wanted = " ".join(taxid_or_name.split()).casefold()
        nodes = self._nodes_by_label.get(wanted, [])
        if len(nodes) != 1:
            fault = "names several taxa; use a taxid" if nodes else "is not in the panel"
            raise InvalidInput(f"{taxid_or_name!r} {fault}", field)
        return nodes[0]

    def _in_own_spelling(self, lineage: Lineage) -> Lineage:
        """Panels from release 0.1.0 may call a species `Escherichia_coli`, or only `coli`."""
        *above, (rank, name, taxid) = lineage
        if rank == "species" and not taxid and above:
            for spelling in (name.replace(" ", "_"), name.removeprefix(f"{above[-1].name} ")):
                for node in self._nodes_by_label.get(spelling.casefold(), []):
                    if self.taxa[self._parents[node]].name == above[-1].name:
                        return (*above, Ancestor(rank, self.taxa[node].name))
        return lineage

    @cached_property
    def _depths(self) -> list[int]:
        depths = [0] * len(self)
        for node in range(1, len(self)):
            depths[node] = depths[self._parents[node]] + 1
        return depths

    @cached_property
    def _ancestors(self) -> list[Ancestor]:
        return [Ancestor(t.rank, t.name, None if _is_minted(t) else t.taxid) for t in self.taxa]

    @cached_property
    def _nodes_by_label(self) -> dict[str, list[int]]:
        nodes = defaultdict(list)
        for node, taxon in enumerate(self.taxa):
            for label in {str(taxon.taxid), taxon.name.casefold()}:
                nodes[label].append(node)
        return nodes


def is_placeholder(name: str) -> bool:
    """Whether a name is one that many taxa share, like SILVA's "uncultured" or "metagenome"."""
    return name[0].islower()


def build_taxonomy(lineages: Sequence[Lineage]) -> tuple[Taxonomy, list[int]]:
    """The tree of these lineages, and the taxid that each ends at.

    A lineage that skips ancestors gets them from the others, whichever came first.
    """
    while True:
        lineages = _agreed(lineages)
        taxonomy, ends = _joined(lineages)
        completed = {lineage: taxonomy.with_ancestors(lineage) for lineage in ends}
        if all(lineage == full for lineage, full in completed.items()):
            return taxonomy, [ends[lineage] for lineage in lineages]
        lineages = [completed[lineage] for lineage in lineages]


def _agreed(lineages: Sequence[Lineage]) -> list[Lineage]:
    """Give a taxon the rank and the taxid that another lineage has for the same names.

    SILVA shows that Saccharomyces is a genus only where a species follows it, and a GenBank record
    has a taxid only for its last taxon.
    """
    paths = {lineage: list(accumulate((step.name,) for step in lineage)) for lineage in lineages}
    known: dict[tuple[str, ...], Ancestor] = {}
    for lineage in sorted(paths, key=repr):
        for path, step in zip(paths[lineage], lineage, strict=True):
            known[path] = _merged(known.get(path, step), step)
    agreed = {
        lineage: tuple(_merged(step, known[path]) for path, step in zip(own, lineage, strict=True))
        for lineage, own in paths.items()
    }
    return [agreed[lineage] for lineage in lineages]


def _merged(step: Ancestor, other: Ancestor) -> Ancestor:
    if step.taxid or step.rank not in (NO_RANK, other.rank):
        return step
    return other


def _joined(lineages: Sequence[Lineage]) -> tuple[Taxonomy, dict[Lineage, int]]:
    """Merge lineages into a tree, without completing them. Also gives each one's last taxid.

    Where lineages disagree about a taxid, the last one wins. A taxon without a taxid is matched
    by its parent, rank and name, so lineage strings and taxdumps can be mixed.
    """
    distinct = list(dict.fromkeys(reversed(lineages)))
    taxa = {ROOT_TAXID: _ROOT}
    for lineage in reversed(distinct):
        parent = ROOT_TAXID
        for rank, name, taxid in takewhile(lambda step: step.taxid, lineage):
            assert taxid
            taxa[taxid] = Taxon(taxid, parent, rank, name)
            parent = taxid
    places = {place: taxid for taxid in sorted(taxa) for place in _places(taxa, taxid)}
    given = {step.taxid for lineage in distinct for step in lineage}

    ends = {}
    for lineage in sorted(distinct, key=_precedence):
        parent = ROOT_TAXID
        for rank, name, taxid in lineage:
            taxid = taxid or places.get((parent, rank, name))
            if taxid is None:
                candidates = _minted_taxids(parent, rank, name)
                taxid = next(t for t in candidates if t not in taxa and t not in given)
            if taxid not in taxa:
                taxa[taxid] = Taxon(taxid, parent, rank, name)
                places.setdefault((parent, rank, name), taxid)
            parent = taxid
        ends[lineage] = parent

    used = {taxid for end in ends.values() for taxid in (end, *_ancestors(taxa, end))}
    return Taxonomy(taxa[taxid] for taxid in used), ends


def _precedence(lineage: Lineage) -> tuple[int, list[tuple[str, str]]]:
    """A sort key. The longest lineage places a taxid, and names settle a collision of hashes."""
    return -len(lineage) * any(step.taxid for step in lineage), [step[:2] for step in lineage]


def _ancestors(taxa: dict[int, Taxon], taxid: int) -> Iterator[int]:
    while taxid := taxa[taxid].parent_taxid:
        yield taxid


def _places(taxa: dict[int, Taxon], taxid: int) -> Iterator[tuple[int, str, str]]:
    """The (parent, rank, name) keys that match a taxon. A lineage may omit minor ranks."""
    for ancestor in _ancestors(taxa, taxid):
        yield ancestor, taxa[taxid].rank, taxa[taxid].name
        if taxa[ancestor].rank in MAIN_RANKS:
            return


def _is_minted(taxon: Taxon) -> bool:
    """Whether we generated this taxid. GTDB uses the same range, so the test is to generate it."""
    candidates = _minted_taxids(taxon.parent_taxid, taxon.rank, taxon.name)
    return taxon.taxid >= FIRST_MINTED_TAXID and taxon.taxid in islice(candidates, _COLLISIONS)


def _minted_taxids(parent: int, rank: str, name: str) -> Iterator[int]:
    """Candidate taxids from a hash of the lineage, so that panels agree barring a collision."""
    for attempt in count():
        digest = hashlib.sha256(f"{parent};{rank};{name};{attempt}".encode()).digest()
        yield FIRST_MINTED_TAXID + int.from_bytes(digest[:8]) % (MAX_TAXID - FIRST_MINTED_TAXID)
