"""Simulated logs: how often their intervals cover, and a rise is found or imagined.

Users differ in how often they come and in how often they fail, and keep both all year. Whoever
fails often at first also fails more retries, and gives up after three tries. Each year is broken
down by group and by device, month by month.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from evenface.analyses.attempts import Settings
from evenface.analyses.attempts.rates import run as analyse
from evenface.data.attempt_table import BY

GROUPS = ["north", "east", "south", "west"]
DEVICES = ["phone", "kiosk"]
MOST_TRIES, ATTACKS_ACCEPTED = 3, 0.05
MONTHS = np.arange("2026-01", "2027-02", dtype="datetime64[M]").astype("datetime64[D]").astype(int)


@dataclass(frozen=True)
class Year:
    users: tuple[int, ...] = (3000, 1500, 1500, 300)
    first_rejected: tuple[float, ...] = (0.05, 0.07, 0.12, 0.07)
    visits: float = 2
    """Of a user in a month, on average."""
    unevenness: float = 0.7
    """The standard deviation of the logarithm of users' numbers of visits."""
    alike: float = 8
    """The concentration of the beta distribution of users' own rates."""
    shift: float = 1
    """By December, the third group comes so many times as often."""
    doubled_from: int = 12
    """The month, from 0, from which the second group's users fail twice as often at first."""
    attacks: float = 0.02

    def truth(self) -> pd.DataFrame:
        """Return each group's rates, and everyone's, in a year without a shift or a rise."""
        mean = np.array(self.first_rejected)[: len(self.users), None]
        shares = (np.arange(20_000) + 0.5) / 20_000
        first = betaincinv(mean * self.alike, (1 - mean) * self.alike, shares)
        rates = {
            "first_rejected": first.mean(axis=1),
            "turned_away": (first * _retry_fails(first) ** (MOST_TRIES - 1)).mean(axis=1),
            "attack_accepted": ATTACKS_ACCEPTED,
        }
        table = pd.DataFrame(rates, GROUPS[: len(self.users)])
        table.loc["all"] = np.average(table, axis=0, weights=self.users)
        return table

    def table(self, seed: int) -> pd.DataFrame:
        """Return a year of attempts as the analysis reads them."""
        rng, group = np.random.default_rng(seed), np.repeat(range(len(self.users)), self.users)
        mean = np.array(self.first_rejected)[group]
        fails = rng.beta(mean * self.alike, (1 - mean) * self.alike)
        comes = self.visits * rng.lognormal(-(self.unevenness**2) / 2, self.unevenness, len(group))
        growth = np.where(group[:, None] == 2, np.geomspace(1, self.shift, 12), 1)
        visits = rng.poisson(comes[:, None] * growth)
        person, month = np.divmod(np.repeat(np.arange(visits.size), visits.ravel()), 12)
        doubled = (group[person] == 1) & (month >= self.doubled_from)
        attack = rng.random(len(person)) < self.attacks
        chance = np.where(attack, 1 - ATTACKS_ACCEPTED, fails[person] * (1 + doubled))
        retries = rng.geometric(1 - _retry_fails(fails[person]))
        needed = 1 + retries * (rng.random(len(person)) < chance)
        tries = np.where(attack, 1, needed.clip(max=MOST_TRIES))
        visit = np.repeat(np.arange(len(person)), tries)
        number = np.arange(len(visit)) - (tries.cumsum() - tries)[visit] + 1
        columns = {
            "person": person[visit],
            "day": rng.integers(MONTHS[month], MONTHS[month + 1])[visit],
            "first": number == 1,
            "accepted": number == needed[visit],
            "attack": attack[visit],
            BY + "group": pd.Categorical.from_codes(group[person[visit]], GROUPS),
            BY + "device": pd.Categorical.from_codes(person[visit] % 3 // 2, DEVICES),
        }
        return pd.DataFrame(columns)

    def log(self, seed: int) -> pd.DataFrame:
        """Return the same as a system would export it, in the order of time."""
        table, rng = self.table(seed), np.random.default_rng([seed, 1])
        visit, starts = table["first"].cumsum() - 1, np.flatnonzero(table["first"])
        seconds = rng.integers(0, 86_000, len(starts))[visit] + 9 * (table.index - starts[visit])
        names = [f"user-{number:07d}" for number in range(sum(self.users))]
        columns = {
            "identity": pd.Categorical.from_codes(table["person"], names),
            "time": pd.to_datetime(table["day"] * 86_400 + seconds, unit="s"),
            "transaction": visit,
            "accepted": table["accepted"].astype(int),
            "attack": table["attack"].astype(int),
            "group": table[BY + "group"],
            "device": table[BY + "device"],
        }
        return pd.DataFrame(columns).sort_values("time", ignore_index=True)


def _retry_fails(first: np.ndarray) -> np.ndarray:
    return 0.35 + 0.6 * first


STEADY = {
    "steady": Year(),
    "steady, a few users come and fail most": Year(unevenness=1.3, alike=2),
    "steady, the mix of groups shifts": Year(shift=6),
}
RISING = {
    "doubled": Year(doubled_from=8),
    "doubled, one visit a month": Year(doubled_from=8, visits=1),
    "doubled, a few users come and fail most": Year(doubled_from=8, unevenness=1.3, alike=2),
}
FIRST_TWO = ["2026-09-01", "2026-10-01"]


def steady(year: Year, years: int, seed: int = 0) -> pd.Series:
    """Return the share of years that raise nothing, and of intervals that cover."""
    truth, rows = year.truth().stack(), []
    for number in range(seed, seed + years):
        tables = analyse(year.table(number), Settings())
        rates, drift = tables["attempts"].query("attribute == 'group'"), tables["drift"]
        rates = rates if year.shift == 1 else rates[rates["group"] != "all"]
        true = truth[pd.MultiIndex.from_frame(rates[["group", "rate"]])].to_numpy()
        covers = (rates["value_low"] <= true) & (true <= rates["value_high"])
        whole = rates["period"] == "all"
        row = {
            "nothing raised": not drift["raised"].any(),
            "ratios cover": ((drift["ratio_low"] <= 1) & (drift["ratio_high"] >= 1)).mean(),
            "months cover": covers[~whole].mean(),
        }
        rows.append(
            row | covers[whole].groupby(rates["rate"]).mean().add_suffix(" covers").to_dict()
        )
    return pd.DataFrame(rows).mean()


def rising(year: Year, years: int, seed: int = 0) -> pd.Series:
    """Return the share of years in which the group of 1,500 users is raised within two months."""
    rows = []
    for number in range(seed, seed + years):
        drift = analyse(year.table(number), Settings())["drift"]
        raised = drift[(drift["raised"] == 1) & drift["period"].isin(FIRST_TWO)]
        rates = set(raised["rate"][raised["group"] == GROUPS[1]])
        rows.append({rate: rate in rates for rate in ("first_rejected", "turned_away")})
        rows[-1]["either"] = bool(rates - {"attack_accepted"})
    return pd.DataFrame(rows).mean()
