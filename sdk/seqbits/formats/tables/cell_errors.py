"""What a spreadsheet leaves in a cell whose formula failed. Such a cell is not an empty one."""

import re

from seqbits.errors import InvalidInput

UNCALCULATED = "#UNCALCULATED!"
"""Stands for a workbook's formula that has no stored value."""

# Text is saved with the errors in the user's language, such as #WERT! and #¿NOMBRE?. Most end in
# ! or ?, but #N/A and its translations do not. Err:502 is LibreOffice's.
_ERROR = re.compile(
    r"#(\S{2,30}[!?]|[^\W\d]/[^\W\d]|NA|NV|YOK|HIÁNYZIK|NENÍ_K_DISPOZICI|GETTING_DATA|##+)"
    r"|(Err|Fehler) ?:5\d\d",
    re.IGNORECASE,
)


def is_error(cell: str) -> bool:
    """
    >>> is_error("#Н/Д"), is_error("#DIV/0!"), is_error("#12"), is_error("N/A")
    (True, True, False, False)
    """
    return bool(_ERROR.fullmatch(cell))


def refuse_error(cell: str, subject: str) -> None:
    """`subject` names the cell in the message."""
    if cell == UNCALCULATED:
        raise InvalidInput(
            f"{subject} is a formula with no stored value; "
            "recalculate the workbook in a spreadsheet program, and save it"
        )
    if is_error(cell):
        raise InvalidInput(
            f"{subject} is the spreadsheet error {cell[:40]}; correct the formula or clear it"
        )
