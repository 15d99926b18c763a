"""The plate's decisions as MultiQC's custom content, which it finds by the file's name."""

import json
from collections.abc import Mapping
from pathlib import Path

from seqbits.results.wells import Well


def write_multiqc_table(folder: Path, wells: Mapping[str, Well]) -> None:
    """Samples go by their folders' names, as their Kraken reports do. No user's text goes in."""
    colours = {"pass": [{"s_eq": "pass"}], "warn": [{"s_eq": "review"}], "fail": [{"s_eq": "fail"}]}
    content = {
        "id": "seqbits_qc",
        "section_name": "seqbits QC",
        "description": "The decision on each sample, and its reasons.",
        "plot_type": "table",
        "pconfig": {"id": "seqbits_qc_table", "title": "seqbits: QC"},
        "headers": {
            "qc": {"title": "QC", "cond_formatting_rules": colours},
            "flags": {"title": "Flags"},
            "reads": {"title": "Reads", "format": "{:,.0f}"},
            "unknown": {"title": "Unknown", "suffix": "%", "min": 0, "max": 100, "scale": "Reds"},
        },
        "data": {name: _row(well) for name, well in wells.items()},
    }
    (folder / "seqbits_mqc.json").write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")


def _row(well: Well) -> dict[str, object]:
    unknown = None if well.unknown_share is None else round(100 * well.unknown_share, 2)
    row = {"qc": well.qc, "flags": ", ".join(well.flags or ()), "reads": well.reads}
    return {name: cell for name, cell in (row | {"unknown": unknown}).items() if cell is not None}
