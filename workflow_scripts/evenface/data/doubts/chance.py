"""Scores that do not tell people apart, for everyone or for one group."""

import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from evenface.data.columns import Column
from evenface.data.doubts import Stop
from evenface.data.labels import examples
from evenface.stats import rates
from evenface.util import groups

BEYOND_CHANCE = 3
"""An AUROC differs from chance when it lies this many standard errors from a half."""
USELESS, USEFUL = 0.6, 0.75
"""An AUROC below the first is taken for chance, and one above the second never is."""
BELOW_USEFUL, BELOW_THE_OTHERS = 2.5, 4
"""The standard errors by which everyone's AUROC, and one group's, must fall short for a stop. A
study has many groups, and any of them may be unlucky."""
EXPECTED_OF_A_GROUP = 0.72, 0.9
"""A group's AUROC is set against that of the others, brought within these limits."""
AT_CHANCE = Stop("at_chance", "some results are little or no better than chance")


def auroc_with_error(scores: np.ndarray, same: np.ndarray) -> tuple[float, float]:
    """Return the AUROC, and its standard error by chance (Mann and Whitney). Both may be NaN."""
    contests = int(same.sum()) * int((~same).sum())
    return rates.auroc(scores, same), math.sqrt((len(same) + 1) / 12 / (contests or math.nan))


def check_chance(
    subject: str,
    scores: np.ndarray,
    same: np.ndarray,
    group: Sequence[str] | np.ndarray,
    confirm: Collection[str],
    advice: str,
) -> None:
    """Stop where the scores are at chance, and too many for bad luck to explain it.

    Args:
        subject: what the message begins with, such as "The vectors in a.npy".
        scores, same, group: of each pair. A higher score means the same person.
        confirm: the data set's key.
        advice: a sentence on the likely cause.
    """
    same, start = np.asarray(same, dtype=bool), f"{subject} do little or no better than chance"
    auroc, error = auroc_with_error(scores, same)
    if auroc < USELESS and auroc + BELOW_USEFUL * error < USEFUL:
        AT_CHANCE.unless_confirmed(confirm, f"{start} (AUROC {auroc:.3f}). {advice}")
    elif failing := _groups_at_chance(scores, same, group):
        message = f"{start} in {examples(failing)} (AUROC {min(failing.values()):.3f}). {advice}"
        AT_CHANCE.unless_confirmed(confirm, message)


def _groups_at_chance(
    scores: np.ndarray, same: np.ndarray, group: Sequence[str] | np.ndarray
) -> dict[str, float]:
    failing = {}
    for name, inside in members(group):
        auroc, error = auroc_with_error(scores[inside], same[inside])
        if auroc < USELESS:
            others = np.nan_to_num(rates.auroc(scores[~inside], same[~inside]))
            if auroc + BELOW_THE_OTHERS * error < np.clip(others, *EXPECTED_OF_A_GROUP):
                failing[name] = auroc
    return failing


def members(group: Sequence[str] | np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each group of people, and which pairs are its own."""
    column = Column.of(group)
    for name in sorted({*column.distinct} - {*groups.NOT_IN_GAPS}):
        yield name, column.holds(name)
