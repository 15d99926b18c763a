"""Checks what a client says of a reference."""

from seqbits.errors import InvalidInput, LimitExceeded
from seqbits.formats.lineages import parse_lineage
from seqbits.taxa import NO_RANK, ROOT_TAXID, Ancestor, Lineage, with_domain
from seqbits.v1.panel_pb2 import Reference
from seqbits_classify.taxonomy import FIRST_MINTED_TAXID

MAX_NAME_LENGTH = 300
MAX_LINEAGE_STEPS = 100
MAX_LINEAGE_LENGTH = 4000


def reference_name(message: Reference) -> str:
    return _text(message.name, "reference.name")


def reference_place(message: Reference) -> Lineage | int:
    """A lineage, or the taxid of a taxon that the panel should have."""
    try:
        return _place(message)
    except InvalidInput as error:
        raise type(error)(f"reference {message.name!r}: {error}") from None


def _place(message: Reference) -> Lineage | int:
    if message.ancestors:
        steps = [Ancestor(t.rank or NO_RANK, t.name, t.taxid) for t in message.ancestors]
        taxids = {taxon.taxid for taxon in message.ancestors}
        in_range = min(taxids) > ROOT_TAXID and max(taxids) < FIRST_MINTED_TAXID
        if len(taxids) < len(steps) or not in_range:
            raise InvalidInput(f"taxids must differ, and be from 2 to {FIRST_MINTED_TAXID - 1:,}")
    elif message.lineage:
        steps = list(parse_lineage(message.lineage))
    elif message.taxid:
        return message.taxid
    else:
        raise InvalidInput("it needs a lineage or a taxid")
    length = sum(len(step.name.encode()) for step in steps)
    if len(steps) > MAX_LINEAGE_STEPS or length > MAX_LINEAGE_LENGTH:
        raise LimitExceeded(
            f"a lineage has at most {MAX_LINEAGE_STEPS} taxa and {MAX_LINEAGE_LENGTH:,} bytes"
        )
    return with_domain(
        Ancestor(_text(rank, "rank"), _text(name, "taxon"), taxid) for rank, name, taxid in steps
    )


def _text(text: str, field: str) -> str:
    """Names go into tab-separated files, so all white space becomes one space."""
    name = " ".join(text.split())
    if not name or not name.isprintable():
        raise InvalidInput(f"{name[:60]!r} is empty or holds a control character", field)
    if len(name) > MAX_NAME_LENGTH:
        raise LimitExceeded(f"{name[:60]!r}... is over {MAX_NAME_LENGTH} characters long", field)
    return name
