"""Bands of a photo condition, within which two groups' photos are alike.

Bands are cut from the conditions and the groups alone. No score and no error is looked at.

A pair's stratum is the two bands of its photos, since two poor photos may match each other better
than a poor and a good one do. For FNMR, `sides` can choose one photo's band instead, which makes
fewer and larger strata. An unknown value is a band of its own. Intervals hold the bands fixed.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from evenface.data.breakdown_settings import BreakdownSettings
from evenface.stats.breakdowns import Breakdown, by_sides, by_two_values
from evenface.stats.support import MIN_PEOPLE
from evenface.study.attributes import banded, labels, numbers, of_the_two
from evenface.util.names import BOTH, DIFFERENCE, OF_THE_TWO

USUAL_BANDS, MOST_BANDS = 3, 8
EVIDENCE = 10
"""The likelihood-ratio statistic from which a cut is taken to part the two groups' photos."""

MOST_FITTED = 50_000
"""Cuts are found on at most this many photos, evenly spaced."""


class Compared(NamedTuple):
    """The photos of a group and of its reference: their rows among all, and who they show."""

    rows: np.ndarray
    in_group: np.ndarray
    person: np.ndarray

    @classmethod
    def of(cls, groups: pd.Series, person: np.ndarray, group: str, reference: str) -> "Compared":
        """Pick them, given every photo's group and person."""
        rows = np.flatnonzero(groups.isin([group, reference]))
        rows = rows[:: -(-len(rows) // MOST_FITTED)]
        return cls(rows, (groups == group).to_numpy()[rows], person[rows])

    def where(self, chosen: np.ndarray) -> "Compared":
        """Return the photos that a mask selects."""
        return Compared(*(column[chosen] for column in self))


class Banded(NamedTuple):
    """Each photo's band, or -1 where the condition is not known, and its value if a number."""

    band: np.ndarray
    value: np.ndarray | None = None
    of_pairs: Breakdown | None = None
    """The strata of a column whose side is `difference` or `mean`."""

    def higher(self, photos: Compared) -> float:
        """Return how often a photo of the group has a higher value than one of the reference."""
        if self.value is None:
            return np.nan
        rank = pd.Series(self.value[photos.rows]).rank()
        ranks, others = rank[photos.in_group].dropna(), rank[~photos.in_group].count()
        return (ranks.mean() - (len(ranks) + 1) / 2) / others if others else np.nan

    def overlap(self, photos: Compared) -> float:
        """Return the share of a group's photos that the other group can match, band for band.

        It is NaN if the condition is not known for any photo of one of the two.
        """
        band = self.band[photos.rows] + 1
        counts = [
            np.bincount(band[photos.in_group == side], minlength=band.max() + 1)
            for side in (True, False)
        ]
        if not all(by_band[1:].any() for by_band in counts):
            return np.nan
        return float(np.minimum(*(by_band / by_band.sum() for by_band in counts)).sum())

    def strata(self, side: str, probe: np.ndarray | None, ordered: bool) -> Breakdown:
        """Sort pairs by one side's band or by both photos'. Unknown is a band like the others."""
        if side in OF_THE_TWO and self.of_pairs:
            return self.of_pairs
        names = [str(band) for band in range(self.band.max() + 2)]
        if side != BOTH:
            return by_sides([(pd.Categorical.from_codes(self.band, names), side)], probe)
        with_unknown = pd.Categorical.from_codes(self.band + 1, names).remove_unused_categories()
        return by_two_values(with_unknown, probe if ordered else None)


def bands_of(
    column: pd.Series, name: str, breakdown_settings: BreakdownSettings, photos: Compared
) -> Banded:
    """Band a column by the user's `bins`, by its few values, or else by `cuts`."""
    values, side = numbers(column), breakdown_settings.sides.get(name)
    if side in OF_THE_TWO and values is not None:
        # The user's `bins` are for pairs, and a higher value need not mean a larger difference.
        of_pairs = of_the_two(column, name, breakdown_settings, slice(None))
        return Banded(_cut(values, photos), None if side == DIFFERENCE else values, of_pairs)
    if values is None:
        band = labels(column, name, breakdown_settings).codes.astype(int)
    elif name in breakdown_settings.bins:
        band = banded(values, breakdown_settings.bins[name]).codes.astype(int)
    else:
        band = pd.factorize(values, sort=True)[0]
    if band.max() < MOST_BANDS:
        return Banded(band, values)
    if values is not None:
        return Banded(_cut(values, photos), values)
    # Of many categories, those in which the group has a like share go together.
    shares = pd.Series(photos.in_group).groupby(band[photos.rows]).mean().drop(-1, errors="ignore")
    return Banded(_cut(shares.reindex(band).to_numpy(float), photos))


def together(conditions: Mapping[str, Banded], photos: Compared) -> Banded:
    """Band photos on all the conditions at once.

    Few combinations are a band each. More are put in order by a propensity score (Rosenbaum and
    Rubin, 1983): the log odds, from a logistic regression, that such a photo is the group's.
    """
    from sklearn.linear_model import LogisticRegression

    bands = pd.DataFrame({name: condition.band for name, condition in conditions.items()})
    combination = bands.groupby(list(bands)).ngroup().to_numpy()
    if combination.max() < MOST_BANDS:
        return Banded(combination)
    features = [
        condition.band == band
        for condition in conditions.values()
        for band in np.unique(condition.band)
    ]
    features += [
        pd.Series(condition.value).rank(pct=True).fillna(0.5).to_numpy()
        for condition in conditions.values()
        if condition.value is not None
    ]
    table = np.array(features, np.float32).T
    fit = LogisticRegression(max_iter=1000).fit(table[photos.rows], photos.in_group)
    return Banded(_cut(fit.decision_function(table).astype(float), photos))


def cuts(values: np.ndarray, in_group: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Return the lowest value of each band but the first.

    Bands of equal size would often put a group's bad photos with the other's fair ones, and leave
    that difference unaccounted for. So a decision tree cuts where the groups' shares of the photos
    change by more than chance. The largest band is then halved until there are `USUAL_BANDS`,
    or two if the people are so few that a third would leave strata too small to compare.
    """
    from sklearn.tree import DecisionTreeClassifier

    distinct, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    rank = pd.Series(values).rank()
    spread = rank - rank.groupby(in_group).transform("mean")
    # A person's photos are alike, and so are worth less than their number.
    design_effect = max((spread.groupby(person).sum() ** 2).sum() / ((spread**2).sum() or 1), 1)
    tree = DecisionTreeClassifier(
        criterion="entropy",
        max_leaf_nodes=MOST_BANDS,
        min_samples_leaf=0.02,
        min_impurity_decrease=EVIDENCE * design_effect / (2 * np.log(2) * len(values)),
        random_state=0,
    ).fit(place[:, None], in_group)
    starts = sorted(np.ceil(tree.tree_.threshold[tree.tree_.feature == 0]).astype(int))
    before = np.r_[0, counts.cumsum()]
    people = min(len(np.unique(person[in_group == side])) for side in (False, True))
    wanted = USUAL_BANDS if people >= USUAL_BANDS * MIN_PEOPLE else 2
    while len(starts) + 1 < min(wanted, len(distinct)):
        ends = np.array([0, *starts, len(distinct)])
        largest = (np.diff(before[ends]) * (np.diff(ends) > 1)).argmax()
        low, high = ends[largest : largest + 2]
        middle = before.searchsorted((before[low] + before[high]) / 2)
        starts = sorted([*starts, np.clip(middle, low + 1, high - 1)])
    return distinct[starts]


def _cut(values: np.ndarray, photos: Compared) -> np.ndarray:
    known = photos.where(~np.isnan(values[photos.rows]))
    edges = (
        cuts(values[known.rows], known.in_group, known.person)
        if len(known.rows) > 1
        else np.empty(0)
    )
    return np.where(np.isnan(values), -1, np.searchsorted(edges, values, "right"))
