"""BED: annotations in, regions out. And chrom.sizes, which tools for BED ask for."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from seqbits.errors import InvalidInput
from seqbits.inputs import InputFile
from seqbits.tracks import Track


class Feature(NamedTuple):
    start: int
    end: int
    name: str


def read_features(file: InputFile) -> dict[str, list[Feature]]:
    """The features of each record. Columns are parted by tabs or, failing those, by spaces."""
    features: dict[str, list[Feature]] = defaultdict(list)
    for number, line in enumerate(file.open_text(), 1):
        words = line.split()
        if not words or words[0].startswith("#") or words[0] in ("track", "browser"):
            continue
        cells = [cell.strip() for cell in line.split("\t")] if line.count("\t") >= 2 else words
        record, start, end, name, *_ = *cells, "", "", ""
        if not features and "start" in start.lower():  # A spreadsheet's row of titles.
            continue
        if not (_is_position(start) and _is_position(end)):
            raise InvalidInput(
                f"{file.name}: line {number} is not BED, which has a record's name, a start and "
                "an end, parted by tabs"
            )
        if int(start) > int(end):
            raise InvalidInput(f"{file.name}: line {number} starts at {start}, after its end")
        features[record].append(Feature(int(start), int(end), "" if name == "." else name))
    return dict(features)


def region_lines(track: Track) -> str:
    """BED5. Each region is named by its mean bits, which browsers then show beside it."""
    return "".join(
        f"{track.name}\t{start}\t{end}\t{mean_bits:.3f}\t{score}\n"
        for start, end, mean_bits, score in track.regions.tolist()
    )


def write_sizes(path: Path, lengths: Mapping[str, int]) -> None:
    path.write_bytes("".join(f"{name}\t{length}\n" for name, length in lengths.items()).encode())


def _is_position(text: str) -> bool:
    return text.isdecimal() and len(text) <= 12
