"""The number that a pair gets from the numbers of its two photos. It needs no pandas."""

import numpy as np

from evenface.util.names import DIFFERENCE


def pair_number(side: str, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the `difference` or the `mean`, rounded so that 5.3 and 2.3 lie 3 apart."""
    return np.round(np.abs(first - second) if side == DIFFERENCE else (first + second) / 2, 9)
