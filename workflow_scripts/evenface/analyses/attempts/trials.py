"""From attempts to trials, and from those to a `Tally` of each user's trials and errors.

To a tally, a trial is a genuine pair, and a user with one value of an attribute is a photo.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenface.analyses.attempts import ATTACK_ACCEPTED, FIRST_REJECTED, TURNED_AWAY
from evenface.stats.breakdowns import Breakdown, categories
from evenface.stats.intervals import Estimate
from evenface.stats.people import People
from evenface.stats.sources import Block
from evenface.stats.support import carrier_shortfall, enough, expected_fnmr
from evenface.stats.tally import Tally
from evenface.util.groups import UNKNOWN

MOST_CELLS = 1024
"""Of an attribute's values crossed with the groups. Beyond it, the smallest groups are pooled."""


@dataclass(frozen=True)
class Trials:
    """The bona fide transactions of a log, or its attacks."""

    rows: np.ndarray
    """The attempt that gives each its user, its period and its attributes."""
    errors: Mapping[str, np.ndarray]
    """For each rate, the mask of its errors."""
    tries: np.ndarray
    """Its attempts, up to the first that is accepted."""

    @property
    def has_retries(self) -> bool:
        """Whether the two rates of rejection can differ."""
        return bool((self.tries > 1).any())


def trials_of(attempts: pd.DataFrame) -> list[Trials]:
    """Return the transactions and, if there are any, the attacks. Each presentation is a trial."""
    accepted, attack = attempts["accepted"].to_numpy(), attempts["attack"].to_numpy()
    starts, size = np.flatnonzero(attempts["first"]), len(attempts)
    got_in = np.minimum.reduceat(np.where(accepted, np.arange(size), size), starts)
    tries = np.minimum(got_in + 1, np.r_[starts[1:], size]) - starts
    bona_fide = ~attack[starts]
    errors = {FIRST_REJECTED: ~accepted[starts[bona_fide]], TURNED_AWAY: got_in[bona_fide] == size}
    kinds = [Trials(starts[bona_fide], errors, tries[bona_fide])]
    if len(attacks := np.flatnonzero(attack)):
        kinds.append(Trials(attacks, {ATTACK_ACCEPTED: accepted[attacks]}, np.ones_like(attacks)))
    return kinds


class Cells:
    """Trials by the value of one attribute, and within each value by group.

    Attributes:
        names: the values that occur, in the order in which tables show them.
        value: each trial's place among them.
        parts: for each value, its cells.
    """

    def __init__(self, person: np.ndarray, values: pd.Categorical, groups: pd.Categorical) -> None:
        occurring = values.categories[np.flatnonzero(np.bincount(values.codes))]
        ordered = categories(pd.Series(occurring)).categories
        self.names: list[str] = sorted(ordered, key=lambda name: name == UNKNOWN)
        self.value = values.set_categories(self.names).codes
        sizes = np.bincount(groups.codes, minlength=len(groups.categories))
        strata = min(len(sizes), MOST_CELLS // len(self.names))
        by_size = np.argsort(np.lexsort((groups.categories, -sizes))).clip(max=strata - 1)
        cell, keys = pd.factorize(self.value * np.int64(strata) + by_size[groups.codes], sort=True)
        self.parts = [np.flatnonzero(keys // strata == place) for place in range(len(self.names))]
        self._photo, photos = pd.factorize(person * np.int64(len(keys)) + cell)
        cell_of_photo = photos % len(keys)
        self._people = People(pd.Series(photos // len(keys)))
        self._breakdown = Breakdown([*keys], lambda a, _: cell_of_photo[a])

    def tally(
        self,
        chosen: np.ndarray | slice,
        errors: Sequence[np.ndarray],
        weights: np.ndarray | None = None,
    ) -> Tally:
        """Count some of the trials by cell. With `weights`, an error counts so many times."""
        photos = self._photo[chosen]
        block, tally = (
            Block(photos, photos, photos),
            Tally(self._breakdown, self._people, len(errors)),
        )
        tally.add_pairs(block)
        tally.add_errors(block, [np.flatnonzero(wrong[chosen]) for wrong in errors], weights)
        return tally


def supported(rates: Estimate, people: np.ndarray) -> np.ndarray:
    """Return which rates can be quoted, by the rule for an FNMR. The first is everyone's."""
    large = enough(rates.value, rates.pairs, people, expected_fnmr(rates.value[0]))
    return large & (carrier_shortfall(rates) == 1)
