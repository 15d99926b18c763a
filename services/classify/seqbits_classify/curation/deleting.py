"""Deleting a panel, and freeing its space.

Its name can be used again. A result records its panel's digest, so no other contents pass for it.
"""

from seqbits_classify.models.library import PanelLibrary
from seqbits_classify.panel.contents import Version
from seqbits_common.serving.access.callers import Caller


def delete(library: PanelLibrary, name: str, caller: Caller | None) -> Version:
    """Gives what was the latest version."""
    with library.without_indexes(name), library.store.writing(name, deleting=True) as writer:
        latest = writer.version(name)
        versions = writer.history(latest)
        writer.delete(name)
        writer.audit_versions("panel.delete", versions, caller)
    return latest
