"""Deleting a panel, and freeing its space.

Its name can be used again. A result records its panel's digest, so the two are never confused.
"""

from seqbits_classify.models.library import PanelLibrary
from seqbits_classify.panel.contents import Version
from seqbits_common.serving.access.callers import Caller


def delete(library: PanelLibrary, name: str, caller: Caller | None) -> Version:
    """Delete every version of the panel, and return the one that was latest."""
    with library.without_indexes(name), library.store.writing(name, deleting=True) as writer:
        latest = writer.version(name)
        versions = writer.history(latest)
        writer.delete(name)
        writer.audit_versions("panel.delete", versions, caller)
    return latest
