"""A log's tables, ready to be looked up, and the words for its rates and periods."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import pandas as pd

from evenface.analyses.attempts import ATTACK_ACCEPTED, FIRST_REJECTED, TURNED_AWAY
from evenface.exhibits.disparities import ANOTHER_WAY, Disparity, ErrorKind, rates_by_group
from evenface.exhibits.standalone import LogResults
from evenface.stats.breakdowns import GROUP
from evenface.util.groups import ALL, UNKNOWN

KINDS = {
    TURNED_AWAY: ErrorKind(
        name=TURNED_AWAY,
        title="Turned away",
        meaning="Every try of a visit is rejected",
        suffers="turned away",
        happens="visits end without getting in",
        safeguard=ANOTHER_WAY,
    ),
    FIRST_REJECTED: ErrorKind(
        name=FIRST_REJECTED,
        title="Rejected at first",
        meaning="The first try of a visit is rejected",
        suffers="rejected at the first try",
        happens="first tries are rejected",
        safeguard="find out what goes wrong at the first try, and mend it for everyone",
    ),
    ATTACK_ACCEPTED: ErrorKind(
        name=ATTACK_ACCEPTED,
        title="Attacks accepted",
        meaning="A photo, a replay or a mask is taken for the user",
        suffers="impersonated",
        happens="attacks are accepted",
        safeguard="strengthen the detection of attacks",
    ),
}
SHARES = {
    TURNED_AWAY: "share of visits turned away",
    FIRST_REJECTED: "share of first tries rejected",
    ATTACK_ACCEPTED: "share of attacks accepted",
}
"""Each rate's name in a sentence."""


@dataclass(frozen=True)
class Log:
    """Each table is read once, with its pseudonyms."""

    results: LogResults

    @cached_property
    def attempts(self) -> pd.DataFrame:
        """`attempts.csv`."""
        return self.results.tables["attempts"]

    @cached_property
    def periods(self) -> pd.DataFrame:
        """`periods.csv`, by period."""
        return self.results.tables["periods"].set_index("period")

    @cached_property
    def tries(self) -> pd.DataFrame:
        """`tries.csv`."""
        return self.results.tables["tries"]

    @cached_property
    def drift(self) -> pd.DataFrame:
        """The rows of `drift.csv` that are on one of `rates`."""
        drift = self.results.tables["drift"]
        return drift[drift["rate"].isin(self.rates)]

    @cached_property
    def has_retries(self) -> bool:
        """Without any, the two rates of rejection are one."""
        return bool((self.tries["tries"] > 1).any())

    @cached_property
    def rates(self) -> list[str]:
        """Those that tell something, the gravest first."""
        measured = set(self.attempts["rate"]) - (set() if self.has_retries else {FIRST_REJECTED})
        return [rate for rate in KINDS if rate in measured]

    @cached_property
    def attributes(self) -> list[str]:
        """The group, and then each entry of `report_by`."""
        return list(dict.fromkeys(self.attempts["attribute"]))

    @property
    def length(self) -> str:
        """That of a period, such as `month`."""
        return self.periods["length"].iloc[0]

    @cached_property
    def latest(self) -> str | None:
        """The last whole period after the reference, or else the one cut short, if there is one."""
        later = self.periods[self.periods["reference"] == 0]
        return max([*later.index[later["cut_short"] == 0]] or later.index, default=None)

    def rows(self, rate: str, attribute: str = GROUP) -> pd.DataFrame:
        """Return the whole log's rate for everyone and for each group, by group."""
        table = self._whole
        return table[(table["rate"] == rate) & (table["attribute"] == attribute)].set_index("group")

    @cached_property
    def _whole(self) -> pd.DataFrame:
        return self.attempts[self.attempts["period"] == ALL]

    def values(self, rate: str, attribute: str = GROUP) -> list[str]:
        """Return an attribute's known values that have trials of this rate."""
        return [name for name in self.rows(rate, attribute).index if name not in (ALL, UNKNOWN)]

    def describes(self, attribute: str, rate: str) -> bool:
        """Tell whether an attribute is one of these trials. The kind of attack is none of users."""
        if attribute == GROUP:
            return True
        if rate == ATTACK_ACCEPTED:
            return bool(self.values(rate, attribute))
        of_users = self.values(rate, attribute)
        return len(of_users) > 1 or {*self.values(ATTACK_ACCEPTED, attribute)} <= {*of_users}

    @cached_property
    def disparities(self) -> list[Disparity]:
        """How each of `rates` is spread over each attribute that describes its trials."""
        return [
            Disparity.of(
                KINDS[rate],
                rates_by_group(rows, "value"),
                rows["trials"],
                rows["standing"],
                attribute,
            )
            for attribute in self.attributes
            for rate in self.rates
            if self.describes(attribute, rate) and len(rows := self.rows(rate, attribute))
        ]

    def period_name(self, period: str) -> str:
        """Return words that follow "in", such as `September 2026`."""
        day = date.fromisoformat(period)
        if self.length == "month":
            return f"{day:%B %Y}"
        if self.length == "quarter":
            return f"quarter {(day.month + 2) // 3} of {day.year}"
        return f"the week of {day_name(period)}" if self.length == "week" else day_name(period)

    def during(self, period: str) -> str:
        """Return the same with its preposition."""
        return f"{'on' if self.length == 'day' else 'in'} {self.period_name(period)}"

    def span(self, reference: bool = False) -> str:
        """Return the first and the last day of the log, or of its reference."""
        periods = self.periods[self.periods["reference"] == 1] if reference else self.periods
        first, last = day_name(periods["first_day"].iloc[0]), day_name(periods["last_day"].iloc[-1])
        return first if first == last else f"{first} to {last}"


def day_name(day: str) -> str:
    """Return a day as `1 September 2026`."""
    parsed = date.fromisoformat(day)
    return f"{parsed.day} {parsed:%B %Y}"


def whose(attribute: str, group: str) -> str:
    """Return `everyone`, `'North'` or `device 'kiosk'`."""
    if group == ALL:
        return "everyone"
    return f"'{group}'" if attribute == GROUP else f"{attribute} '{group}'"
