"""Thresholds for readers: few digits, and still the same decision on every counted pair."""

import numpy as np
import pandas as pd

from evenface.util import wording

DIGITS = range(4, wording.THRESHOLD_DIGITS + 1)
RULES = {">": "above", ">=": "at least", "<": "below", "<=": "at most"}


def shortened(point: pd.Series, column: str = "threshold") -> str:
    """Return the `threshold` or `lowest_match` of a row of `operating_points.csv`.

    No score lies between those two, so a shorter number between them decides every pair alike,
    under either rule for ties. Plain rounding could admit a whole block of tied scores.
    """
    text = wording.threshold(point[column])
    if not text.startswith(wording.ABOUT) or np.isnan(point["target_fmr"]):
        return text
    low, high = np.sort(point[["threshold", "lowest_match"]].to_numpy(dtype=float))
    for digits in DIGITS:
        short = float(f"{(low + high) / 2:.{digits}g}")
        if low < short < high and np.float32(low) < np.float32(short) < np.float32(high):
            return wording.threshold(short)
    return text


def match_rule(point: pd.Series, words: bool = False) -> str:
    """Return when a pair matches, such as `> 0.4123`, or in words `above 0.4123`."""
    return f"{RULES[point['match_rule']] if words else point['match_rule']} {shortened(point)}"
