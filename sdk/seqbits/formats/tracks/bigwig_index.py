"""A bigWig's two trees: records by name, and blocks by position."""

import struct
from collections.abc import Mapping
from typing import IO

import numpy as np
from numpy.typing import NDArray

_RANGE = [(field, "<u4") for field in ("first_record", "start", "last_record", "end")]
BLOCK = np.dtype([*_RANGE, ("offset", "<u8"), ("size", "<u8")])
_BRANCH = np.dtype([*_RANGE, ("offset", "<u8")])

_NAMES_MAGIC, _BLOCKS_MAGIC = 0x78CA8C91, 0x2468ACE0
_NODE_HEADER = struct.Struct("<?xH")
_FAN_OUT = 256


def write_name_index(stream: IO[bytes], lengths: Mapping[str, int]) -> None:
    """Records are numbered in the order of `lengths`."""
    rows = sorted((name.encode(), number, lengths[name]) for number, name in enumerate(lengths))
    key = ("name", f"S{max((len(row[0]) for row in rows), default=1)}")
    levels = [np.array(rows, [key, ("number", "<u4"), ("length", "<u4")])]
    while len(levels[0]) > _FAN_OUT:
        names = levels[0]["name"][::_FAN_OUT]
        levels.insert(0, np.zeros(len(names), [key, ("offset", "<u8")]))
        levels[0]["name"] = names
    key_size = levels[0]["name"].itemsize
    stream.write(struct.pack("<IIIIQQ", _NAMES_MAGIC, _FAN_OUT, key_size, 8, len(rows), 0))
    _write_tree(stream, levels)


def write_block_index(stream: IO[bytes], blocks: NDArray[np.void], items_a_block: int) -> None:
    """The blocks are in order, and do not overlap."""
    levels = [blocks]
    while len(levels[0]) > _FAN_OUT:
        levels.insert(0, _branches(levels[0]))
    extent = _branches(levels[0])[0].item()[:4] if len(blocks) else (0, 0, 0, 0)
    header = _BLOCKS_MAGIC, _FAN_OUT, len(blocks), *extent, stream.tell(), items_a_block, 0
    stream.write(struct.pack("<IIQIIIIQII", *header))
    _write_tree(stream, levels)


def _branches(children: NDArray[np.void]) -> NDArray[np.void]:
    firsts = np.arange(0, len(children), _FAN_OUT)
    lasts = np.append(firsts[1:], 0) - 1
    branches = np.zeros(len(firsts), _BRANCH)
    branches[["first_record", "start"]] = children[["first_record", "start"]][firsts]
    branches[["last_record", "end"]] = children[["last_record", "end"]][lasts]
    return branches


def _write_tree(stream: IO[bytes], levels: list[NDArray[np.void]]) -> None:
    """Write the levels from the root down, pointing each branch at its node in the next."""
    for depth, items in enumerate(levels, 1):
        nodes = range(0, max(len(items), 1), _FAN_OUT)
        is_leaf = depth == len(levels)
        if not is_leaf:
            below = stream.tell() + len(nodes) * _node_size(items)
            items["offset"] = below + np.arange(len(items)) * _node_size(levels[depth])
        for first in nodes:
            node = items[first : first + _FAN_OUT]
            content = _NODE_HEADER.pack(is_leaf, len(node)) + node.tobytes()
            stream.write(content.ljust(_node_size(items), b"\0"))


def _node_size(items: NDArray[np.void]) -> int:
    return _NODE_HEADER.size + _FAN_OUT * items.itemsize
