"""Checking every stored panel against its digests."""

from collections import deque
from collections.abc import Callable, Iterator

from seqbits.errors import Damaged
from seqbits_classify.panel.contents import StoredSequence, Version
from seqbits_classify.store.panels import PanelStore


def all_versions(store: PanelStore) -> list[Version]:
    with store.reading() as reader:
        return [v for latest in reader.latest_of_each() for v in reader.history(latest)]


class Verifier:
    """Reads each sequence once, however many versions hold it."""

    def __init__(self, store: PanelStore, check: Callable[[], None]) -> None:
        self._store, self._check = store, check
        self._whole: set[StoredSequence] = set()

    def faults(self, version: Version) -> list[str]:
        try:
            return list(self._damaged_sequences(version))
        except Damaged as error:
            return [error.message]

    def _damaged_sequences(self, version: Version) -> Iterator[str]:
        with self._store.reading() as reader:
            unread = [
                r for r in reader.contents(version).references if r.sequence not in self._whole
            ]
            for reference, blocks in zip(unread, reader.codes(unread), strict=True):
                self._check()
                try:
                    deque(blocks, maxlen=0)
                    self._whole.add(reference.sequence)
                except Damaged as error:
                    yield error.message
