"""The name of each sample's folder. An id such as `../x` must not act as a path."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence

_PLAIN = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,78}[A-Za-z0-9])?")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def folder_names(sample_ids: Sequence[str]) -> list[str]:
    """The id if it is a safe, distinct name on every file system; else its letters and a hash.

    >>> folder_names(["007", "../x"])
    ['007', 'x~d6b96a97d147']
    """
    uses = Counter(sample_id.casefold() for sample_id in sample_ids)
    return [
        sample_id
        if _PLAIN.fullmatch(sample_id)
        and not _WINDOWS_DEVICE.fullmatch(sample_id)
        and uses[sample_id.casefold()] == 1
        else _hashed(sample_id)
        for sample_id in sample_ids
    ]


def _hashed(sample_id: str) -> str:
    letters = "_".join(re.findall("[A-Za-z0-9]+", sample_id))[:60] or "sample"
    return f"{letters}~{hashlib.sha256(sample_id.encode()).hexdigest()[:12]}"
