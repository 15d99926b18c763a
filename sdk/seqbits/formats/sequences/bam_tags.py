"""Finds tags in BAM records. All the records of a block step from tag to tag together."""

import re
from collections.abc import Collection

import numpy as np

from seqbits.formats.sequences.bam_records import BamRecords
from seqbits.sequences.spans import Letters, Offsets, Spans, windows

Tags = dict[bytes, Spans]
"""For each key, each record's type letter and value. It is empty where the tag is missing."""

_WIDTHS = np.zeros(256, np.int64)
_WIDTHS[list(b"AcCsSiIfd")] = 1, 1, 1, 2, 2, 4, 4, 4, 8
_KEY_AND_TYPE_BYTES, _ARRAY_HEAD_BYTES = 3, 5
_SHORT_TEXT = 36
"""Text tags are first searched this many bytes at once. No BAM record is shorter than that."""
_MOST_TAGS = 256
_NUL = re.compile(b"\0")


def find_tags(records: BamRecords, keys: Collection[bytes]) -> Tags:
    data, tags = records.data, records.tags
    found = {key: np.zeros((2, len(records)), np.int64) for key in keys}
    owners, places, ends = np.arange(len(records)), tags.starts, tags.stops
    for _ in range(_MOST_TAGS):
        going = places + _KEY_AND_TYPE_BYTES < ends
        if not going.any():
            break
        owners, places, ends = owners[going], places[going], ends[going]
        stops = np.minimum(_stops(data, places + _KEY_AND_TYPE_BYTES, ends), ends)
        codes = windows(data, 2)[places].view("<u2")
        for key, bounds in found.items():
            if (here := codes == int.from_bytes(key, "little")).any():
                bounds[:, owners[here]] = places[here] + len(key), stops[here]
        places = stops
    return {key: Spans(data, *bounds) for key, bounds in found.items()}


def _stops(data: Letters, values: Offsets, ends: Offsets) -> Offsets:
    """Where each value ends. One of an unknown type takes the rest of its record."""
    types = data[values - 1]
    widths = _WIDTHS[types]
    stops = np.where(widths, values + widths, ends)
    if (arrays := (types == ord("B")) & (values + _ARRAY_HEAD_BYTES <= ends)).any():
        starts = values[arrays]
        counts = windows(data, 4)[starts + 1].view("<u4")
        stops[arrays] = starts + _ARRAY_HEAD_BYTES + _WIDTHS[data[starts]] * counts
    if (texts := (types == ord("Z")) | (types == ord("H"))).any():
        stops[texts] = _next_nuls(data, values[texts], ends[texts]) + 1
    return stops


def _next_nuls(data: Letters, starts: Offsets, ends: Offsets) -> Offsets:
    inside = np.minimum(starts, data.size - _SHORT_TEXT)
    letters = windows(data, _SHORT_TEXT)[inside].view(np.uint8).reshape(-1, _SHORT_TEXT)
    nuls: Offsets = inside + letters.argmin(axis=1)
    longer = np.flatnonzero((data[nuls] != 0) | (inside < starts))
    text, bounds = data.data, zip(starts[longer].tolist(), ends[longer].tolist(), strict=True)
    nuls[longer] = [nul.start() if (nul := _NUL.search(text, *b)) else b[1] for b in bounds]
    return nuls
