"""Blanking the beard areas whose confidence is below a minimum. Needs no torch."""

import numpy as np
import pandas as pd

from evenface.facial_hair.attributes import BEARD_AREAS

PROBABILITIES = [f"probability_{code}" for code in BEARD_AREAS]
MIN_CONFIDENCE = 0.9


def at_confidence(table: pd.DataFrame, min_confidence: float) -> pd.DataFrame:
    """Return the table with `beard_area` empty wherever its confidence is too low.

    A classifier's table has `PROBABILITIES`, of which exactly one must reach `min_confidence`, so
    it can be filtered again at any value. A user's row without a confidence is kept.
    """
    if PROBABILITIES[0] in table:
        sure = table[PROBABILITIES].to_numpy(float) >= min_confidence
        areas = np.array(list(BEARD_AREAS))[sure.argmax(axis=1)]
        return table.assign(beard_area=np.where(sure.sum(axis=1) == 1, areas, ""))
    doubtful = table["confidence"] < min_confidence
    return table.assign(beard_area=np.where(doubtful, "", table["beard_area"].fillna("")))
