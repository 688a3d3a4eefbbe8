"""What finding the beard areas costs a study: each group's photos left out, and those mistaken."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from evenface.analyses.beards import CONFUSION, PRINTED_AREAS
from evenface.stats import intervals
from evenface.stats.people import effective_people
from evenface.stats.support import MIN_PEOPLE

NEGLIGIBLE = 0.02
"""A smaller difference between two groups' shares is not told of, however certain it is."""


def shares(members: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Return each group's share of photos left out, and whether it is clearly above another's.

    `members` has each group's rows of the table that `photos.screen` gives.
    """
    groups = list(members.values())
    left_out = _share(groups, [~photos["status"].isin(PRINTED_AREAS) for photos in groups])
    compared = np.array([photos["identity"].nunique() >= MIN_PEOPLE for photos in groups])
    more = np.zeros(len(groups), bool)
    if compared.sum() > 1:
        rates = left_out.at(compared)
        lower = rates.value[:, None] - rates.value >= NEGLIGIBLE
        more[compared] = intervals.above_another(rates, against=lower)
    low, high = intervals.reported_interval(left_out)
    columns = {"left_out": left_out.value, "left_out_low": low, "left_out_high": high}
    return pd.DataFrame(columns | {"left_out_more": more.astype(int)}, index=list(members))


def confusion(photos: pd.DataFrame) -> pd.DataFrame:
    """Return what became of one group's photos of each true area, if they show a face."""
    rows = []
    for area in PRINTED_AREAS:
        labelled = photos[(photos["true_area"] == area) & (photos["row"] >= 0)]
        kept = labelled[labelled["status"].isin(PRINTED_AREAS)]
        right = [np.nan] * 3
        if len(kept):
            share = _share([kept], [kept["status"] == area])
            right = list(np.concatenate([share.value, *intervals.reported_interval(share)]))
        taken_for = [(kept["status"] == other).sum() for other in PRINTED_AREAS]
        if len(labelled):
            rows.append([area, *taken_for, len(labelled) - len(kept), len(labelled), *right])
    return pd.DataFrame(rows, columns=CONFUSION.without("study", "group"))


def _share(parts: Sequence[pd.DataFrame], marked: Sequence[pd.Series]) -> intervals.Estimate:
    """Return each part's share of marked photos. A person's photos go together."""
    person, people = pd.factorize(pd.concat(part["identity"] for part in parts))
    part_of = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    hits, photos = np.zeros((2, len(parts), len(people)), np.int64)
    np.add.at(hits, (part_of, person), np.concatenate(marked).astype(int))
    np.add.at(photos, (part_of, person), 1)
    return intervals.jackknife(hits, photos, effective_people(photos))
