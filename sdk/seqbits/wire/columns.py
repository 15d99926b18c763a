"""Record arrays as messages that have a repeated field for each of their columns, and back."""

from typing import Any

import numpy as np
from google.protobuf.message import Message
from numpy.typing import NDArray


def columns_of(rows: NDArray[np.void]) -> dict[str, Any]:
    """The arguments for the message."""
    return {name: rows[name].tolist() for name in rows.dtype.names or ()}


def rows_of(message: Message, kind: np.dtype[np.void]) -> NDArray[np.void]:
    columns = {name: getattr(message, name)[:] for name in kind.names or ()}
    rows = np.empty(max(map(len, columns.values())), kind)
    for name, values in columns.items():
        rows[name] = values
    return rows
