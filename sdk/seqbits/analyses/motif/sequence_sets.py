"""What `motif discover` and `motif enrich` both say about their sequences."""

from dataclasses import asdict
from typing import Any

from seqbits.motifs import BASES
from seqbits.results.discovery import SetSummary
from seqbits.wording import counted

_NOTABLE_SHARE = 0.1
_FEW_CONTROLS = 20


def summary_of(sets: SetSummary) -> dict[str, Any]:
    return {
        "input": asdict(sets.input),
        "control": sets.control and asdict(sets.control),
        "background": dict(zip(BASES, sets.background.round(6).tolist(), strict=True)),
    }


def compared_with(sets: SetSummary) -> str:
    if sets.control is None:
        return "their shuffles"
    return f"their shuffles and {counted(sets.control.tested_sequences, 'control sequence')}"


def warnings_about(sets: SetSummary) -> list[str]:
    used, warnings = sets.input, []
    if used.tested_sequences < 2:
        warnings.append(
            f"{used.tested_sequences} of {counted(used.sequences, 'sequence')} had enough "
            "unmasked A, C, G and T to hold a site, which is too few to test."
        )
    if used.sampled:
        warnings.append(
            f"Motifs were sought and tested in a random {used.tested_sequences:,} of the "
            "sequences, so a very rare one may be missed. Sites are listed for all of them."
        )
    repeats = used.repeat_bases / max(1, used.repeat_bases + used.tested_bases)
    if repeats >= _NOTABLE_SHARE:
        warnings.append(
            f"{repeats:.0%} of the bases are in duplicates, overlaps or repeats, and were not "
            "counted as evidence. --keep-repeats counts them."
        )
    if sets.control and sets.control.tested_sequences < _FEW_CONTROLS:
        warnings.append(
            f"Against only {sets.control.tested_sequences} control sequences, little can be "
            "significant."
        )
    return warnings
