"""Limits concurrent requests, so that no caller can take all the places."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Shares:
    """A caller gets a place while it holds fewer than are free.

    So one caller can have half of them, a second half of the rest, and so on.
    """

    def __init__(self, places: int) -> None:
        self._places = places
        self._held: Counter[str] = Counter()
        self._freed = asyncio.Event()

    def has_room(self, caller: str) -> bool:
        return self._held[caller] < self._places - self._held.total()

    @asynccontextmanager
    async def place(self, caller: str) -> AsyncIterator[None]:
        while not self.has_room(caller):
            self._freed.clear()
            await self._freed.wait()
        self._held[caller] += 1
        try:
            yield
        finally:
            self._held[caller] -= 1
            self._freed.set()
