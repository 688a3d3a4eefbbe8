"""A log's chapter: each group's rates and tries, and a chart of each over time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes

from evenface.analyses.attempts import ATTACK_ACCEPTED, MOST_TRIES, TURNED_AWAY, rises
from evenface.analyses.attempts.findings import CANNOT_SHOW
from evenface.analyses.attempts.log import KINDS, Log
from evenface.exhibits import COLOURS, FAINT, INK, Cell, Picture, Section, Table, style
from evenface.exhibits.cells import INTERVALS, measured
from evenface.exhibits.disparities import rates_by_group
from evenface.exhibits.display_names import group_label
from evenface.exhibits.standalone import LogResults
from evenface.stats.breakdowns import GROUP, categories
from evenface.study.results import Value
from evenface.util.groups import ALL, UNKNOWN
from evenface.util.wording import number

PANELS = 12
"""In one figure. Every group gets a chart, and so many values of any other attribute do."""
LOOKS: dict[str, dict[str, Any]] = {
    "Rate": {"color": COLOURS[0], "marker": "o", "markersize": 3, "linestyle": "-"},
    "Reference": {"color": FAINT, "marker": "", "linestyle": "--"},
    "At the reference's mix": {"color": INK, "marker": "", "linestyle": ":"},
    "Raised": {"color": COLOURS[1], "marker": "X", "markersize": 7, "linestyle": ""},
    "Cut short": {"color": COLOURS[0], "marker": "o", "markerfacecolor": "white", "linestyle": ""},
}


def sections(results: LogResults, figures: Path) -> list[Section]:
    """Return the sections, whose figures are drawn into the folder."""
    log = Log(results)
    style.find_fonts(log.attempts["group"].unique())
    places = list(enumerate(log.attributes))
    over_time: list[Table | Picture] = []
    if risen := rises.rises(log):
        over_time.append(rises.table(log, risen, "risen"))
    for place, attribute in places if len(log.periods) > 1 else ():
        for rate in (rate for rate in log.rates if log.describes(attribute, rate)):
            raised = [r.group for r in risen if (r.attribute, r.rate) == (attribute, rate)]
            over_time += _charts(log, figures, rate, attribute, place, raised)
    of_users = [(place, name) for place, name in places if log.describes(name, TURNED_AWAY)]
    tries: list[Table | Picture] = [_tries(log, name, place) for place, name in of_users]
    return [
        Section("Over time", [*over_time, _periods(log)]),
        Section("The whole log", [_rates(log, name, place) for place, name in places], CANNOT_SHOW),
        Section("How many tries it takes", tries if log.has_retries else []),
    ]


def _in_order(groups: pd.Index | list[str]) -> list[str]:
    """Order by the names that are shown, so that pseudonyms give no order away."""
    known = categories(pd.Series([g for g in groups if g not in (ALL, UNKNOWN)], dtype="str"))
    return [*known.categories, *(group for group in (UNKNOWN, ALL) if group in groups)]


def _name(group: str) -> Cell:
    return Cell.name(group_label(group), group)


def _rates(log: Log, attribute: str, place: int) -> Table:
    tables = {
        rate: log.rows(rate, attribute) for rate in log.rates if log.describes(attribute, rate)
    }
    groups = _in_order(list({group for rows in tables.values() for group in rows.index}))
    headings, columns = {"group": attribute.capitalize()}, [[*map(_name, groups)]]
    for rate, rows in tables.items():
        counts = {"people": "Users", "trials": "Visits"} if rate == TURNED_AWAY else {}
        for column, heading in (
            {"trials": "Attacks"} if rate == ATTACK_ACCEPTED else counts
        ).items():
            headings[heading.lower()] = heading
            columns.append([Cell.count(rows[column].get(group, np.nan)) for group in groups])
        values = rates_by_group(rows, "value")
        headings[rate] = f"{KINDS[rate].title} (%)"
        columns.append([measured(values.get(group, Value()), "fnmr") for group in groups])
    caption = f"The log {log.results.dataset}, {log.span()}. {INTERVALS} Users are the sample."
    body = [list(row) for row in zip(*columns, strict=True)]
    return Table(f"log_rates_{place}", f"Rates by {attribute}", caption, headings, body)


def _tries(log: Log, attribute: str, place: int) -> Table:
    table = log.tries[log.tries["attribute"] == attribute].set_index("group")
    outcomes = {f"at_try_{n}": f"In at try {n} (%)" for n in range(1, MOST_TRIES)}
    outcomes |= {"later": "Later (%)", "never": "Never (%)"}
    rows = []
    for group, row in table.loc[_in_order(table.index)].iterrows():
        mean = Cell(f"{row['tries']:.2f}", {"": row["tries"]})
        if row["tries_high"] > 0:
            mean.detail = f"{row['tries_low']:.2f} to {row['tries_high']:.2f}"
        shares = (row[outcome] / row["transactions"] for outcome in outcomes)
        cells = [Cell(number(share, "fnmr"), {"": share}) for share in shares]
        rows.append([_name(group), Cell.count(row["transactions"]), mean, *cells])
    headings = {"group": attribute.capitalize(), "visits": "Visits", "tries": "Tries"} | outcomes
    caption = "Tries are counted up to the first that is accepted. Their mean has its 95% interval."
    return Table(f"log_tries_{place}", f"Tries by {attribute}", caption, headings, rows)


def _periods(log: Log) -> Table:
    table = log.attempts
    everyone = table[(table["attribute"] == GROUP) & (table["group"] == ALL)]
    rates = {
        rate: rates_by_group(everyone[everyone["rate"] == rate].set_index("period"), "value")
        for rate in log.rates
    }
    rows = []
    for period, row in log.periods.iterrows():
        name = Cell.name(period)
        name.detail = "cut short" if row["cut_short"] else "reference" if row["reference"] else ""
        cells = [measured(values.get(period, Value()), "fnmr") for values in rates.values()]
        rows.append([name, Cell.count(row["attempts"]), *cells])
    headings = {"period": log.length.capitalize(), "attempts": "Attempts"}
    headings |= {rate: f"{KINDS[rate].title} (%)" for rate in rates}
    caption = f"As counted, whatever the mix of groups. {INTERVALS} attempts.csv has each group's."
    return Table("log_periods", f"Everyone, by {log.length}", caption, headings, rows)


def _charts(
    log: Log, figures: Path, rate: str, attribute: str, place: int, raised: list[str]
) -> Iterator[Picture]:
    rows = log.rows(rate, attribute)
    groups = [ALL, *_in_order(rows.index.drop(ALL))]
    if attribute != GROUP:
        largest = rows.drop(ALL).sort_index().sort_values("trials", ascending=False, kind="stable")
        groups = _in_order([*dict.fromkeys([*raised, *largest.index])][:PANELS])
    counted, drift = (
        table[
            (table["attribute"] == attribute) & (table["rate"] == rate) & (table["period"] != ALL)
        ]
        for table in (log.attempts, log.drift)
    )
    top = 1.3 * counted["value"][counted["supported"] == 1].max()
    top = np.fmax(top, 1.1 * drift["value"][drift["raised"] == 1].max())
    top = min(top if top > 0 else counted["value_high"].max(), 1.02)
    title = f"{KINDS[rate].title}, by {attribute} and {log.length}"
    caption = (
        f"The log {log.results.dataset}. The band is the 95% interval. A rate is raised if it is "
        f"clearly above that of {log.span(reference=True)}, and by a quarter or more. A triangle "
        "marks a rate beyond the scale, on too little data."
    )
    if left_out := len(rows) - len({*groups, ALL}):
        caption += f" {left_out} smaller values are in attempts.csv."
    for start in range(0, len(groups), PANELS):
        shown = groups[start : start + PANELS]
        figure, grid = style.panels(len(shown), 2, columns=3, sharey=True)
        used: set[str] = set()
        for axes, group in zip(grid, shown, strict=True):
            axes.set_title(style.label(group, lines=2))
            its_rates, its_drift = (
                table[table["group"] == group].set_index("period") for table in (counted, drift)
            )
            used |= _draw(axes, log, its_rates, its_drift, top)
        style.legend(figure, {name: look for name, look in LOOKS.items() if name in used})
        name = f"log_{rate}_{place}" + (f"_{start // PANELS + 1}" if start else "")
        style.save(figure, figures, name)
        yield Picture(name, f"{title}, continued" if start else title, caption)


def _draw(axes: Axes, log: Log, counted: pd.DataFrame, drift: pd.DataFrame, top: float) -> set[str]:
    """Draw one group, and return the names of the `LOOKS` that it took."""
    periods = log.periods
    days = periods.index.to_numpy(str).astype("datetime64[D]")
    counted, drift = counted.reindex(periods.index), drift.reindex(periods.index)
    weighed = (drift["value"] - counted["value"]).abs().max() > top / 50
    series = {
        "Rate": counted["value"],
        "Reference": drift["reference"].bfill(),
        "At the reference's mix": drift["value"] if weighed else drift["value"] * np.nan,
        "Cut short": counted["value"].where(periods["cut_short"] == 1),
        "Raised": drift["value"].where(drift["raised"] == 1),
    }
    low, high = counted["value_low"], counted["value_high"]
    axes.fill_between(days, low, high, color=COLOURS[0], alpha=0.15, linewidth=0)
    series = {name: values for name, values in series.items() if values.notna().any()}
    for name, values in series.items():
        axes.plot(days, values, **LOOKS[name])
    beyond = days[counted["value"] > top]
    axes.plot(beyond, [0.97 * top] * len(beyond), "^", color=COLOURS[0])
    margin = (days[-1] - days[0]).astype(float) * 0.04
    axes.set_xlim(dates.date2num(days[0]) - margin, dates.date2num(days[-1]) + margin)
    axes.set_ylim(0, top)
    style.percent_axis(axes.yaxis)
    ticks = days[:: max(-(-len(days) // 4), 1)]
    form = "%b\n%Y" if log.length in ("month", "quarter") else "%d %b\n%Y"
    axes.set_xticks(dates.date2num(ticks), [f"{day:{form}}" for day in ticks.tolist()])
    return set(series)
