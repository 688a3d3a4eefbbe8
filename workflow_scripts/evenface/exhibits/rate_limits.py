"""The gate's checks of a table of groups' rates, wherever the table comes from."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from evenface.exhibits.display_names import attribute_label, group_label
from evenface.exhibits.findings import Check, GateSettings, Phrases
from evenface.exhibits.outcomes import Measurement, decide
from evenface.stats import rate_ratios, sample_size
from evenface.stats.rates import share
from evenface.stats.standing import compared
from evenface.stats.support import MIN_PEOPLE, enough_errors
from evenface.util.groups import ALL, NOT_IN_GAPS
from evenface.util.names import BOTH
from evenface.util.wording import MORE_PAIRS, NO_IDENTITIES, factor, percent

Measure = Literal["rate", "over_everyone", "over_lowest"]
"""What a limit is set on: each rate, or its ratio to everyone's or to the lowest group's."""
LIMITS: dict[str, tuple[str, Measure]] = {
    "max_fmr_ratio": ("fmr", "over_lowest"),
    "max_fnmr_ratio": ("fnmr", "over_lowest"),
    "max_fmr": ("fmr", "rate"),
    "max_fnmr": ("fnmr", "rate"),
    "max_fmr_over_everyone": ("fmr", "over_everyone"),
    "max_fnmr_over_everyone": ("fnmr", "over_everyone"),
}
"""The rate that each limit is on, and the measure of it."""
RATIO_WORDS = {"rate": "", "over_everyone": " over everyone's", "over_lowest": " over the lowest"}


@dataclass(frozen=True, kw_only=True)
class RateTable:
    """One error rate, for everyone and for each group of one attribute, at one threshold."""

    rows: pd.DataFrame
    """Indexed by group, with `all` for everyone. Its columns are `value`, with the 95% interval
    from `low` to `high`; `supported`; the `trials` and the `people` behind it; and the group's
    `weight` in everyone's rate, on any scale. Where the trials are a sample, the column
    `available` has the number that they were drawn from."""
    rate: str
    """Its name in a sentence, such as `FMR`."""
    study: str
    """Such as `Model m on d`."""
    place: str
    """Such as `at an overall FMR of 1%`."""
    measured_at: Mapping[str, float] = field(default_factory=dict)
    attribute: str = "group"
    sides: str = BOTH
    trial_name: str = "trials"
    """Such as `impostor pairs`."""
    with_failures: bool = False
    """Whether some of the errors are comparisons that failed."""
    nameless: bool = False
    """Whether the people are unknown. `people` then counts trials, and no interval is trusted."""
    every_pair: bool = False
    """Whether the trials grow with the square of the people."""

    @cached_property
    def groups(self) -> pd.DataFrame:
        """The rows that ratios compare."""
        return compared(self.rows)


def table_checks(
    rates: RateTable, limit: str, measure: Measure, gate: GateSettings, comparisons: int = 1
) -> Iterator[Check]:
    """Yield a check of one of the gate's limits for each group, and for a rate also for everyone.

    Under `lower_limit`, a ratio's lower limit allows for `comparisons`: the groups' rates, of every
    attribute, that the gate takes ratios of. Any of them could be high by chance.
    """
    rows = rates.rows
    if measure == "rate":
        rows = rows.loc[[ALL]] if gate.of_everyone(limit) else rows
        measured = rows = rows[rows["value"].notna() | ~rows.index.isin(NOT_IN_GAPS)]
    else:
        rows = rates.groups
        compared = rows[rows["value"].notna() & ~rows["people"].map(gate.exempts).astype(bool)]
        if len(compared) < 2:
            yield unmeasured(rates, limit, gate, "there are no two groups to compare")
            return
        if not compared["value"].any():
            yield unmeasured(rates, limit, gate, "no group has any errors")
            return
        ratios = _over_everyone if measure == "over_everyone" else _over_lowest
        measured = ratios(rates.rows, compared.index)
        if gate.judge_on == "lower_limit":
            # Everyone is one reference. The lowest is picked from all the other groups.
            references = 1 if measure == "over_everyone" else len(compared) - 1
            widened = rate_ratios.for_many_comparisons(rates.rows, max(comparisons, 1), references)
            measured["low"] = ratios(widened, compared.index)["low"]
    measured = measured.reindex(rows.index)
    for group, (value, low, high, supported) in zip(
        rows.index, measured[[*Measurement._fields]].to_numpy(float).tolist(), strict=True
    ):
        if rates.nameless:
            low = high = math.nan
        measurement = Measurement(value, low, high, supported == 1)
        yield _check(rates, limit, measure, gate, group, measurement)


def unmeasured(
    rates: RateTable, limit: str, gate: GateSettings, cause: str, people_needed: float = math.nan
) -> Check:
    """Return the check of a limit that cannot be measured for anyone."""
    if people_needed > 0:
        unit = "pairs" if rates.nameless else "people"
        cause += f". It takes at least {people_needed:,.0f} {unit} like these"
    ending = f"cannot be measured, since {cause}"
    return Check.worded(
        rates.study,
        f"{rates.place}{_by(rates)}: {limit} {ending}",
        phrases=Phrases(
            rates.study, f"{rates.place}:", limit + _by(rates).removeprefix(","), ending
        ),
        measured_at=rates.measured_at,
        limit=limit,
        attribute=rates.attribute,
        allowed=gate.limits[limit],
        value=math.nan,
        outcome="unproven",
        people_needed=people_needed,
    )


def _supports_a_ratio(rows: pd.DataFrame) -> pd.Series:
    """A ratio takes errors. A group that has few must have the trials to expect them."""
    expected = np.fmax(rows["value"].to_numpy(), rows.at[ALL, "value"]) * rows["trials"].to_numpy()
    return (rows["supported"] == 1) & enough_errors(expected)


def _over_everyone(rows: pd.DataFrame, compared: pd.Index) -> pd.DataFrame:
    ratios = rate_ratios.over_everyone(rows.drop(ALL).dropna(subset="value"), rows.loc[[ALL]])
    return ratios.assign(supported=_supports_a_ratio(rows)).loc[compared]


def _over_lowest(rows: pd.DataFrame, compared: pd.Index) -> pd.DataFrame:
    """Set each group over the lowest that is supported, and give it half an error if it has none.

    A group that is not supported may be the lowest or the highest. That doubt goes into its own
    upper limit, so that it is the one that is called too small, and no other is blamed for it.
    """
    supported, rows = _supports_a_ratio(rows)[compared].to_numpy(), rows.loc[compared]
    low, high = rate_ratios.over_each_other(rows)
    references = rows["value"].mask(rows["value"] == 0, 0.5 / rows["trials"])
    value = share(rows["value"].to_numpy(), references[supported | ~supported.any()].min())
    supported = supported & (supported.sum() > 1)
    upper = np.where(
        supported, high.max(axis=1, where=supported, initial=1), np.fmax(high, high.T).max(axis=1)
    )
    columns = {"value": value, "low": low.max(axis=1), "supported": supported}
    return pd.DataFrame(columns | {"high": rate_ratios.bounded(upper, value)}, compared)


def _check(
    rates: RateTable,
    limit: str,
    measure: Measure,
    gate: GateSettings,
    group: str,
    measured: Measurement,
) -> Check:
    allowed, people = gate.limits[limit], float(rates.rows.at[group, "people"])
    outcome = decide(measured, allowed, gate.judge_on)
    written = percent if measure == "rate" else factor
    who = "everyone" if group == ALL else f"'{group_label(group, rates.attribute)}'"
    measure_words = RATIO_WORDS[measure] + (", failures included," if rates.with_failures else "")
    figure, needed, remedy = written(measured.value), math.nan, ""
    if not math.isnan(measured.low) and (gate.judge_on != "estimate" or not measured.supported):
        upper = "unbounded" if math.isinf(measured.high) else written(measured.high)
        lower = written(measured.low if measured.low > measured.value / 100 else 0)
        figure += f" ({lower} to {upper})"
    clause = f"the {rates.rate} of {who}{measure_words} is {figure}"
    clause, item = f"{clause}, and the limit is {written(allowed)}", f"{who} at {figure}"
    if math.isnan(measured.value):
        clause = f"{limit} cannot be measured, since {who} has no scored {rates.trial_name}"
        item = f"{who}, with no scored {rates.trial_name}"
    elif outcome == "unproven" and rates.nameless and measured.supported:
        clause += f". {NO_IDENTITIES.removesuffix('.')}"
        item += ", for want of identities"
    elif outcome == "unproven" and (sample := _sample_too_small(rates, group, measured)):
        clause += f". Too few to tell: {sample}, so {MORE_PAIRS}"
        item, remedy = f"{item}, from {sample}", MORE_PAIRS
    elif outcome == "unproven":
        needed = _people_needed(rates, group, measured, allowed, gate.judge_on)
        size = f"{people:,.0f} {'pairs' if rates.nameless else 'people'}"
        settled = "" if math.isnan(needed) else f", where about {needed:,.0f} would settle it"
        clause += f". Too few to tell: {size}{settled}"
        item += f", from {size}{settled}"
    place = f"{rates.place}{_by(rates)}"
    subject = f"the limit of {written(allowed)} on the {rates.rate}{measure_words}"
    return Check.worded(
        rates.study,
        f"{place}: {clause}",
        measured_at=rates.measured_at,
        limit=limit,
        attribute=rates.attribute,
        group=group,
        allowed=allowed,
        value=measured.value,
        value_low=measured.low,
        value_high=measured.high,
        outcome=outcome,
        people=math.nan if rates.nameless else people,
        people_needed=needed,
        phrases=Phrases(rates.study, f"{place}: {subject}", item),
        remedy=remedy,
    )


def _sample_too_small(rates: RateTable, group: str, measured: Measurement) -> str:
    """Return the size of a sample that lacks errors, if the same people have pairs to spare."""
    row = rates.rows.loc[group]
    rate = np.fmax(row["value"], rates.rows["value"][ALL])
    trials, available = row["trials"], row.get("available", math.nan)
    if measured.supported or enough_errors(rate * trials) or row["people"] < MIN_PEOPLE:
        return ""
    if not (available > trials and enough_errors(rate * available)):
        return ""
    return f"{trials:,.0f} of its {available:,.0f} {rates.trial_name}"


def _people_needed(
    rates: RateTable, group: str, measured: Measurement, allowed: float, judge_on: str
) -> float:
    """Return the fewest people with whom the same estimate would decide."""
    row, everyone = rates.rows.loc[group], rates.rows["value"][ALL]
    by_interval = sample_size.for_limit(*measured[:3], allowed, row["people"])
    only_by_interval = judge_on == "upper_limit" and measured.value <= allowed and by_interval > 0
    if measured.supported or only_by_interval:
        return by_interval
    rate = np.fmax(row["value"], everyone)
    by_support = sample_size.for_support(row["trials"], row["people"], rate, rates.every_pair)
    return float(np.fmin(by_interval, by_support))


def _by(rates: RateTable) -> str:
    return (
        ""
        if rates.attribute == "group"
        else f", by {attribute_label(rates.attribute, rates.sides)}"
    )
