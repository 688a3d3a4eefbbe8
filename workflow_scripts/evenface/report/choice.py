"""Which of a data set's systems to take, by how much, and who loses by it.

Every two systems are compared, so their order decides only which one a switch is told from.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from evenface.exhibits.disparities import FNMR
from evenface.exhibits.display_names import value_label
from evenface.exhibits.findings import Duel
from evenface.report.ranking import ranked_rates
from evenface.study.allowances import TOLERATED
from evenface.study.results import Results, Value
from evenface.util.groups import ALL, NOT_IN_GAPS

UNCLEAR = "{errors} look higher in {groups}, but that could be chance."
LEVELLED = "{errors} rise in {groups}, but stay near or below the overall rate."


@dataclass(frozen=True, kw_only=True)
class Choice:
    """The choice between the systems of one data set."""

    studies: Mapping[str, Results]
    """By system. The first is the baseline."""
    duels: Sequence[Duel]
    ranking: pd.DataFrame
    """As in `ranking.csv`."""

    @property
    def baseline(self) -> str:
        """The system that comes first in the config."""
        return next(iter(self.studies))

    @property
    def dataset(self) -> str:
        """The name of the data set."""
        return self.studies[self.baseline].dataset

    @cached_property
    def target(self) -> float:
        """The lowest target of those at which most can be compared, or with none the highest."""
        targets = sorted(self.ranking["target_fmr"].unique().tolist())
        counts = [sum(d.comparable for d in self.duels if d.target_fmr == t) for t in targets]
        return targets[counts.index(max(counts))] if max(counts) else targets[-1]

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The ranking at the target, by system."""
        return self.ranking[self.ranking["target_fmr"] == self.target].set_index("model")

    @cached_property
    def candidates(self) -> list[str]:
        """The systems that have not failed the gate, or all if all have. The best comes first."""
        return list(self.rows.index[self.rows["gate"] != "failed"]) or list(self.rows.index)

    @property
    def leader(self) -> str:
        """The candidate that rejects fewest, whether or not that is clear."""
        return self.candidates[0]

    @cached_property
    def undecided(self) -> list[str]:
        """The other candidates that the leader does not clearly beat.

        The best is set against each other one, so no allowance for their number is needed.
        """
        duels = {other: self.duel(other) for other in self.candidates[1:]}
        return [other for other, duel in duels.items() if not (duel and duel.rejects_fewer)]

    @property
    def chosen(self) -> str | None:
        """The system to take, if one is clearly best."""
        return None if self.undecided else self.leader

    @property
    def rival(self) -> str:
        """The system that the leader is told against: a close one, the baseline, or the next."""
        others = (*self.undecided, self.baseline, *self.rows.index)
        return next(other for other in others if other != self.leader)

    def duel(self, other: str, own_thresholds: bool = False) -> Duel | None:
        """Return the leader against another system, at the target or as each is deployed."""
        for duel in self.duels:
            here = math.isnan(duel.target_fmr) if own_thresholds else duel.target_fmr == self.target
            if here and (duel.model, duel.rival) == (self.leader, other):
                return duel
        return None

    @cached_property
    def rates(self) -> dict[str, dict[str, dict[str, Value]]]:
        """By system, rate and group. Values of `report_by` are there if the leader harms them."""
        duels = [duel for duel in self.duels if duel.model == self.leader]
        harmed = {label for duel in duels for labels in duel.worse.values() for label in labels}
        rates = {name: ranked_rates(results, self.target) for name, results in self.studies.items()}
        for name, results in self.studies.items():
            for attribute in results.attributes if harmed else ():
                for rate, by_value in ranked_rates(results, self.target, attribute).items():
                    sides = results.sides(attribute)
                    labelled = {
                        value_label(attribute, key, sides): v for key, v in by_value.items()
                    }
                    rates[name][rate] |= {key: labelled[key] for key in harmed & labelled.keys()}
        return rates

    @cached_property
    def rises(self) -> dict[tuple[str, str], list[str]]:
        """The groups with a notable rise that is no clear loss, by rate and by wording."""
        duel, rises = self.duel(self.rival), defaultdict(list)
        for rate, clear in duel.worse.items() if duel and duel.comparable else ():
            before, after = (self.rates[name][rate] for name in (self.rival, self.leader))
            groups = set(before).intersection(after).difference([ALL, *NOT_IN_GAPS, *clear])
            for group in sorted(groups, key=lambda group: (-after[group].value, group)):
                if not after[group].value > TOLERATED * before[group].value:
                    continue
                if rate == FNMR or after[group].value > TOLERATED * self.target:
                    rises[rate, UNCLEAR].append(group)
                elif after[group].ci_low > before[group].ci_high:
                    rises[rate, LEVELLED].append(group)
        return dict(sorted(rises.items(), key=lambda rise: rise[0][1] == LEVELLED))
