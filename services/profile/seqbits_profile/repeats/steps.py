"""Long computations as generators: they yield their progress often, and return their result."""

from collections.abc import Callable, Generator
from typing import NamedTuple, TypeVar

from seqbits_common.serving.admission.work import Work

R = TypeVar("R")
Core = tuple[int, int]
"""The range of a genome that one window reports on."""


class Step(NamedTuple):
    stage: str
    done: int = 0
    total: int = 0


Steps = Generator[Step, None, R]


def for_each_core(
    stage: str, task: Callable[[Core], R], cores: list[Core], work: Work
) -> Steps[list[R]]:
    results: list[R] = []
    for result in work.map(task, cores):
        if result is not None:
            results.append(result)
        yield Step(stage, cores[len(results) - 1][1] if results else 0, cores[-1][1])
    return results
