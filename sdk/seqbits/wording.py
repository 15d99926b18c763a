"""Small phrases for findings and warnings."""

from collections.abc import Sequence

_NAMES_SHOWN = 8


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun.

    >>> counted(1, "motif"), counted(1200, "match", "matches")
    ('1 motif', '1,200 matches')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """To a tenth of a percent, or to two digits of a smaller share.

    >>> percent(1), percent(0.905), percent(0.00074), percent(0.00000031)
    ('100.0%', '90.5%', '0.074%', '<0.001%')
    """
    if share >= 0.001:
        return f"{share:.1%}"
    return f"{100 * share:.2g}%" if share >= 0.00001 else "<0.001%"


def listed(names: Sequence[str]) -> str:
    """The first few names, and how many more there are."""
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
