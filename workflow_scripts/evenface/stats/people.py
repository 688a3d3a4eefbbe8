"""The people in a study's pairs.

Pairs that share a person are correlated, so people are the unit of sampling: the jackknife leaves
out one person at a time.
"""

import numpy as np
import pandas as pd

from evenface.stats.rates import share

MOST_COLUMNS = 8192
"""Beyond this, several people share a column and are left out together. It bounds the memory."""


class People:
    """The person in each photo, and that person's column in a tally.

    Args:
        identities: a name for each photo. A photo without one shows a person of its own.
        partner: a number that nameless rows share if they are one unit, as the two sides of a
            listed pair are.

    Attributes:
        nameless: whether no one is named. Each pair is then taken as independent, so intervals may
            be far too narrow, and no claim may rest on one.
    """

    def __init__(self, identities: pd.Series, partner: np.ndarray | None = None) -> None:
        person, names = numbered(identities)
        unnamed_unit = np.arange(len(person)) if partner is None else partner
        self.person = np.where(person < 0, len(names) + unnamed_unit, person)
        self.column = self.person % MOST_COLUMNS
        self.columns = int(self.column.max(initial=0)) + 1
        self.nameless = not len(names) and partner is not None


def numbered(identities: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Return each identity's place among the sorted names, or -1 if it is blank, and the names."""
    person, names = pd.factorize(identities, sort=True)
    if "" not in names:
        return person, names
    blank = names.get_loc("")
    return np.where(person == blank, -1, person - (person > blank)), names.delete(blank)


def effective_people(pairs: np.ndarray) -> np.ndarray:
    """Return Kish's effective sample size, given each person's pairs along the last axis.

    It is the number of people if all have as many pairs, and less where a few have most of them.
    """
    pairs = np.asarray(pairs, dtype=np.float64)
    return share(pairs.sum(axis=-1) ** 2, (pairs**2).sum(axis=-1))
