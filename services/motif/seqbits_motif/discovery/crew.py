"""What the methods need from whoever runs them."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Crew(Protocol):
    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Apply a function on any number of threads, lazily, and keep the order."""

    def check(self) -> None:
        """Raise if the result is no longer wanted."""

    def report(self, stage: str, done: int = 0, total: int = 0) -> None:
        """Say how far the work has come."""
