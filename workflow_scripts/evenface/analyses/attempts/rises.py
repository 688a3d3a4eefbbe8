"""The rates that have risen since the reference, in words, in a table and as bars."""

import math
from dataclasses import dataclass

import pandas as pd

from evenface.analyses.attempts.log import KINDS, SHARES, Log, whose
from evenface.exhibits import Cell, Table
from evenface.exhibits.findings import Finding
from evenface.exhibits.group_rates import Panel, bars_of, in_percent, rate_cell
from evenface.stats.breakdowns import GROUP
from evenface.study.results import Value
from evenface.util.groups import ALL
from evenface.util.wording import EMPTY, factor, sentence, times

MOST_BARS = 5


@dataclass(frozen=True, kw_only=True)
class Rise(Finding):
    """A rate that is raised in some periods. Its figures are those of the last of them."""

    attribute: str
    group: str
    rate: str
    first_period: str
    period: str
    periods: int
    lasts: bool
    """Whether it is still raised in the last period, or in the last that is not cut short."""
    value: float
    reference: float
    ratio: float


def rises(log: Log) -> list[Rise]:
    """Return them: those that last first, then those of groups, then the clearest."""
    raised = log.drift[log.drift["raised"] == 1].sort_values("period")
    ranked = []
    for (attribute, group, rate), rows in raised.groupby(["attribute", "group", "rate"]):
        first, last = rows["period"].iloc[0], rows.iloc[-1]
        lasts = bool(last["period"] >= log.latest)
        text = (
            f"for {whose(attribute, group)}, the {SHARES[rate]} {'has risen' if lasts else 'rose'} "
            f"from {in_percent(last['reference']) if last['reference'] else 'none'} to "
            f"{in_percent(last['value'])} {log.during(last['period'])}"
        )
        if len(rows) > 1:
            text += f", and was first raised {log.during(first)}"
        rise = Rise(
            text=sentence(text),
            attribute=attribute,
            group=group,
            rate=rate,
            first_period=first,
            period=last["period"],
            periods=len(rows),
            lasts=lasts,
            value=last["value"],
            reference=last["reference"],
            ratio=last["ratio"],
        )
        ranked.append(((not lasts, attribute != GROUP, -rows["least_ratio"].max()), rise))
    return [rise for _, rise in sorted(ranked, key=lambda entry: entry[0])]


def _rows(log: Log, rise: Rise) -> pd.DataFrame:
    keys = log.drift[["attribute", "group", "rate"]] == [rise.attribute, rise.group, rise.rate]
    return log.drift[keys.all(axis=1)].set_index("period").sort_index()


def _value(row: pd.Series) -> Value:
    return Value(row["value"], math.nan, row["value_low"], row["value_high"], row["supported"])


def table(log: Log, risen: list[Rise], name: str) -> Table:
    """Return a row for each rise."""
    rows = []
    for rise in risen:
        row = _rows(log, rise).loc[rise.period]
        who = "Everyone" if rise.group == ALL else rise.group
        who = who if rise.attribute == GROUP else f"{rise.attribute}: {who}"
        ratio = Cell(times(rise.ratio) if rise.reference else EMPTY, {"": rise.ratio})
        ratio.detail = f"at least {factor(row['ratio_low'])}"
        rows.append(
            [
                Cell.name(who),
                Cell.name(KINDS[rise.rate].title, rise.rate),
                Cell.name(log.period_name(rise.first_period), rise.first_period),
                Cell.name(log.period_name(rise.period), rise.period),
                rate_cell(Value(rise.reference)),
                rate_cell(_value(row)),
                ratio,
            ]
        )
    headings = {"group": "For whom", "rate": "What", "first_period": "First raised"}
    headings |= {"period": "Last raised", "reference": "Reference", "value": "When last raised"}
    caption = (
        f"Each is clearly above the reference, {log.span(reference=True)}, and by a quarter or "
        "more. Groups weigh as they did then."
    )
    return Table(name, "What has risen", caption, headings | {"ratio": "Rise"}, rows, names=4)


def panel(log: Log, rise: Rise) -> Panel:
    """Return the bars of the reference, and of the periods up to the last that is raised."""
    rows = _rows(log, rise).truncate(after=rise.period).tail(MOST_BARS)
    names = {period: log.period_name(period).removeprefix("the ") for period in rows.index}
    rates = {"Reference": Value(rise.reference)}
    rates |= {names[period]: _value(row) for period, row in rows.iterrows()}
    looks = {names[period]: "named" for period in rows.index[rows["raised"] == 1]}
    title = f"{KINDS[rise.rate].title}, by {log.length}"
    bars = bars_of(rates, looks | {"Reference": "everyone"})
    return Panel(title, f"For {whose(rise.attribute, rise.group)}. ✗ is a clear rise", bars, 0)
