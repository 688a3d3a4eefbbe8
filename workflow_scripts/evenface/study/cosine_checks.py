"""The doubts that arise only once the pairs' cosines exist. Given scores are checked when read."""

from collections.abc import Collection, Sequence

import pandas as pd

from evenface.data.doubts.chance import check_chance
from evenface.data.doubts.thresholds import check_thresholds

ADVICE = (
    "Check that the labels belong to their rows, and that the model gets faces prepared as it "
    "expects."
)


def check_cosines(listed: pd.DataFrame, confirm: Collection[str]) -> None:
    """Stop if the model does not tell the people of the scored pairs apart."""
    scores, same = listed["score"].to_numpy(), listed["same"].to_numpy(bool)
    check_chance("The model's cosines", scores, same, listed["group"].tolist(), confirm, ADVICE)


def check_cosine_thresholds(
    listed: pd.DataFrame, thresholds: Sequence[float], confirm: Collection[str]
) -> None:
    """Stop if one of the user's thresholds does not fit the cosines of the scored pairs."""
    check_thresholds(listed["score"].to_numpy(), listed["same"].to_numpy(bool), thresholds, confirm)
