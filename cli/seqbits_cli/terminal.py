"""What a command shows while it runs, and afterwards."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from seqbits.results.record import Result
    from seqbits.v1.common_pb2 import Progress


def printable(text: str) -> str:
    """Escape control characters: names come from users' files, and must not drive the terminal."""
    return "".join(c if c.isprintable() or c == "\t" else repr(c)[1:-1] for c in text)


@contextmanager
def progress_bar(title: str) -> Iterator["Callable[[Progress], None] | None"]:
    """A callback that moves a bar, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import console, progress

    with progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        transient=True,
    ) as bar:
        task = bar.add_task(title, total=None)

        def show(update: "Progress") -> None:
            bar.tasks[0].total = update.total or None
            bar.update(task, description=printable(update.stage), completed=update.done)

        yield show


def show_warning(warning: str) -> None:
    print(f"Warning: {printable(warning)}", file=sys.stderr)


def show_result(result: "Result", folder: Path) -> None:
    for finding in result.findings:
        print(printable(finding))
    if "qc" in result.summary:
        print(printable(" ".join([f"QC: {result.summary['qc']}.", *result.summary["notes"]])))
    for warning in result.warnings:
        show_warning(warning)
    report = folder / "report.html"
    print(f"Open {report}" if report.exists() else f"Results are in {folder}")
