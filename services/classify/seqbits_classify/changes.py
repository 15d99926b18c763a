"""From one version of a panel to the next, and what differs between two."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from seqbits.errors import Conflict, InvalidInput, LimitExceeded
from seqbits.taxa import Lineage
from seqbits_classify.models import Model
from seqbits_classify.panel import Contents, Reference, StoredSequence
from seqbits_classify.taxonomy import build_taxonomy


class Addition(NamedTuple):
    name: str
    place: Lineage | int
    """A lineage, or a taxid that the panel has."""
    sequence: StoredSequence


class Difference(NamedTuple):
    before: Reference | None
    after: Reference | None


def with_additions(
    old: Contents | None, model: Model, additions: Sequence[Addition], *, replace: bool
) -> Contents:
    if old and old.model != model:
        raise Conflict("the panel has just been created with another model")
    before = {reference.name: reference for reference in old.references} if old else {}
    kept = _placed(old, {addition.name for addition in additions}) if old else {}
    added = {name: (_lineage(place, old), sequence) for name, place, sequence in additions}
    new = _assemble(model, kept | added)
    if old and not replace:
        for reference in new.references:
            if reference.name in added and reference.name in before:
                _require_same(before[reference.name], old, reference, new)
    return new


def without(old: Contents, names: Collection[str], taxids: Collection[int]) -> Contents:
    taxonomy = old.taxonomy
    tops = (taxonomy.node_of[taxid] for taxid in taxids if taxid in taxonomy.node_of)
    doomed = {taxonomy.taxa[node].taxid for top in tops for node in taxonomy.clade(top)}
    kept = _placed(old, {*names, *(r.name for r in old.references if r.taxid in doomed)})
    if not kept:
        raise InvalidInput("that would leave the panel empty")
    return _assemble(old.model, kept)


def differences(old: Contents | None, new: Contents) -> Iterator[Difference]:
    """The references that were added or removed, or whose sequence or lineage changed."""
    before = {reference.name: reference for reference in old.references} if old else {}
    after = {reference.name: reference for reference in new.references}
    for name in sorted(before.keys() | after.keys()):
        was, now = before.get(name), after.get(name)
        if not (old and was and now and was == now and old.lineage(was) == new.lineage(now)):
            yield Difference(was, now)


def split_taxa(old: Contents | None, new: Contents) -> list[str]:
    """Genera and species that a change put in a second place, as mixing taxonomies does."""

    def repeated(contents: Contents) -> set[tuple[str, str]]:
        taxa = (t for t in contents.taxonomy.taxa if t.rank in ("genus", "species"))
        # SILVA's placeholders, such as "uncultured", repeat by design.
        counts = Counter((t.rank, t.name) for t in taxa if t.name[0].isupper())
        return {taxon for taxon, places in counts.items() if places > 1}

    return [f"{rank} {name}" for rank, name in sorted(repeated(new) - repeated(old or new))]


def _placed(old: Contents, but: Collection[str]) -> dict[str, tuple[Lineage, StoredSequence]]:
    return {r.name: (old.lineage(r), r.sequence) for r in old.references if r.name not in but}


def _lineage(place: Lineage | int, old: Contents | None) -> Lineage:
    if not isinstance(place, int):
        return old.taxonomy.completed(place) if old else place
    if old is None or not old.taxonomy.node_of.get(place):
        raise InvalidInput(f"taxid {place} is not in the panel yet; give a taxdump or a lineage")
    return old.taxonomy.lineage(old.taxonomy.node_of[place])


def _assemble(model: Model, placed: Mapping[str, tuple[Lineage, StoredSequence]]) -> Contents:
    if len(placed) > model.max_references:
        raise LimitExceeded(f"a {model.name} panel holds {model.max_references:,} references")
    taxonomy, taxids = build_taxonomy([lineage for lineage, _ in placed.values()])
    sequences = (sequence for _, sequence in placed.values())
    return Contents.of(model, taxonomy, map(Reference, placed, taxids, sequences))


def _require_same(was: Reference, old: Contents, now: Reference, new: Contents) -> None:
    if was.sequence != now.sequence:
        other = "sequence"
    elif was.taxid != now.taxid and old.lineage(was)[-1][:2] != new.lineage(now)[-1][:2]:
        other = "taxon"
    else:
        return
    raise Conflict(
        f"the panel has a reference named {was.name!r} with another {other}; "
        "give this one its own name, or use --replace"
    )
