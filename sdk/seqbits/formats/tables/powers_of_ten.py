"""Writing p-values that are kept as logarithms, since they may be too small for a double."""

import math


def format_power_of_ten(exponent: float) -> str:
    """Three significant digits of 10^exponent, however small that is.

    >>> format_power_of_ten(-802.3188), format_power_of_ten(-1e-9)
    ('4.80e-803', '1.00e+00')
    """
    whole = math.floor(exponent)
    digits, carry = f"{10 ** (exponent - whole):.2e}".split("e")
    return f"{digits}e{whole + int(carry):+03d}"
