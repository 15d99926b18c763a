"""The names and lengths of all records, for requests that must state them in advance."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from seqbits.errors import LimitExceeded
from seqbits.sequences.chunks import Chunk, with_unique_names


@dataclass(frozen=True, eq=False)
class Census:
    names: list[str]
    lengths: NDArray[np.int64]

    @classmethod
    def of(cls, chunks: Iterable[Chunk], *, max_records: int, max_bases: int | None = None) -> Self:
        """Raises at the first repeated name, or as soon as a limit is passed."""
        names: list[str] = []
        starts, bases = [np.empty(0, np.int64)], 0
        for chunk in with_unique_names(chunks):
            names += chunk.names
            starts.append(chunk.starts + bases)
            bases += len(chunk.bases)
            if len(names) > max_records:
                raise LimitExceeded(f"{chunk.source}: past the limit of {max_records:,} records")
            if max_bases is not None and bases > max_bases:
                raise LimitExceeded(f"{chunk.source}: past the limit of {max_bases:,} bases")
        return cls(names, np.diff(np.concatenate(starts), append=bases).astype(np.int64))
