"""A cell of a sample sheet may name a folder, such as a Nanopore barcode's."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from seqbits.errors import InvalidInput
from seqbits.formats.sequences.folders import files_of_reads
from seqbits.formats.tables.sample_sheet import Sheet


class OpenedSheet(NamedTuple):
    sheet: Sheet
    """The sheet, in which each folder is replaced by a `FOLDER/FILE` for each of its files."""
    paths: dict[str, Path]
    refusals: dict[str, str]
    """Why a folder gave no files. That fails its sample, and not the plate."""


def open_folders(sheet: Sheet, paths: Mapping[str, Path]) -> OpenedSheet:
    """`paths` may name a folder, or only the files in it, as the record of an earlier run does."""
    files, refusals = dict(paths), {}

    @cache
    def opened(cell: str) -> list[str]:
        prefix = cell.rstrip("/") + "/"
        if cell not in paths:
            return [name for name in paths if name.startswith(prefix)] or [cell]
        try:
            inside = files_of_reads(paths[cell]) if paths[cell].is_dir() else []
        except (InvalidInput, OSError) as error:
            refusals[cell], inside = str(error), []
        files.update(named := {prefix + path.name: path for path in inside})
        return list(named) or [cell]

    def all_opened(cells: list[str]) -> list[str]:
        return [name for cell in cells for name in opened(cell)]

    samples = [
        replace(sample, files={role: all_opened(cells) for role, cells in sample.files.items()})
        for sample in sheet.samples
    ]
    return OpenedSheet(replace(sheet, samples=samples), files, refusals)
