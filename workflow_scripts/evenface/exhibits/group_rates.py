"""Each group's error rates in everyday words: the first screen's tables, and its picture's bars."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import pandas as pd

from evenface.exhibits import Cell, Table
from evenface.exhibits.disparities import Disparity
from evenface.exhibits.display_names import group_label
from evenface.study.results import Value
from evenface.util.groups import ALL, MIXED, NOT_IN_GAPS
from evenface.util.wording import COMMON, between, one_in, one_way, rough_percent, times

DOUBTFUL = "† Too little data to rely on."
NAMED = "✗ Clearly failed more often than the others."
UNSURE = "? High, but it could be chance."
RANGES = "Beneath each rate is the range in which the true one likely lies (95%)."
MOST_BARS = 6
MOST_NAMES = 4
"""The most groups that one clause of the answers names."""
REACH = 1.8
"""A picture's scale ends at this many times its highest rate. Longer ranges run off it."""


class Bar(NamedTuple):
    """`length`, `low` and `high` are shares of the scale. A `high` of 1 runs off its end."""

    label: str
    text: str
    """The rate, with its marks."""
    length: float
    low: float
    high: float
    look: str
    """`leading` for the first group named, `named`, `unsure`, `everyone` or `plain`."""
    doubtful: bool
    """Whether too little data supports the rate."""


class Panel(NamedTuple):
    """One kind of error, with a bar for each group that there is room for."""

    title: str
    meaning: str
    bars: list[Bar]
    left_out: int


@dataclass(frozen=True)
class ScreenTable:
    """A table of the first screen. Rows go by the keys of their first cells."""

    table: Table
    told: Sequence[str] = ()
    """The rows that the answers speak of."""
    next_kept: Sequence[str] = ()
    """Those that come next, where there is no room for all."""

    def shortened(self, most: int) -> Table:
        """Return it with `most` rows, or with those that are `told` if they are more."""
        keys = [str(row[0].values[""]) for row in self.table.rows]
        told = [key for key in dict.fromkeys([*self.told, ALL]) if key in keys]
        kept = list(dict.fromkeys([*told, *self.next_kept, *keys]))[: max(most, len(told))]
        rows = [row for key, row in zip(keys, self.table.rows, strict=True) if key in kept]
        if len(rows) == len(keys):
            return self.table
        caption = f"{len(keys) - len(rows)} more rows are in the full report. {self.table.caption}"
        return replace(self.table, rows=rows, caption=caption)


@dataclass
class GroupRates:
    """The rates of one breakdown at one threshold. Its rows go by the first of `disparities`."""

    disparities: Sequence[Disparity]
    counts: Mapping[str, pd.Series] = field(default_factory=dict)
    """Further columns of the table, by their headings."""
    heading: str = "Group"
    note: str = ""
    """Opens the table's caption."""

    def table(self, name: str = "groups", told: Sequence[str] = ()) -> ScreenTable:
        """Return a row for each group and for everyone. Those that stand out count as `told`."""
        known = dict.fromkeys(group for each in self.disparities for group in each.rates)
        groups = list(dict.fromkeys([*_ranked(self.disparities[0]), *_real(known)]))
        keys = [*groups, *(key for key in NOT_IN_GAPS if key in known and groups)]
        keys += [ALL] if ALL in known else []
        headings = {"group": self.heading}
        attribute = self.disparities[0].attribute
        columns = [[Cell.name(group_label(key, attribute), key) for key in keys]]
        for each in self.disparities:
            headings[each.kind.name] = each.kind.title
            columns.append([_marked_rate(each, key) for key in keys])
            if each.ratios and (each.clear or each.unsure):
                headings[f"{each.kind.name}_ratio"] = "Against the others"
                columns.append([_ratio_cell(each, key) for key in keys])
        for heading, counts in self.counts.items():
            headings[heading] = heading
            columns.append([Cell.count(counts.get(key, math.nan)) for key in keys])
        notes = {
            self.note: self.note,
            RANGES: True,
            NAMED: any(each.named for each in self.disparities),
            UNSURE: any(each.unsure for each in self.disparities),
            "✓ The only one spared.": any(each.spared for each in self.disparities),
            DOUBTFUL: any(cell.unsupported for column in columns for cell in column),
        }
        caption = " ".join(note for note, applies in notes.items() if applies)
        title = "Each group" if self.heading == "Group" else f"By {self.heading}"
        rows = [list(row) for row in zip(*columns, strict=True)]
        told = [
            *told,
            MIXED,
            *(key for each in self.disparities for key in _marked(each, MOST_NAMES)),
        ]
        marked = [group for each in self.disparities for group in _marked(each)]
        table = Table(name, title, caption, headings, rows)
        return ScreenTable(table, told, [*marked, *groups[-1:]])

    def panels(self) -> list[Panel]:
        """Return a picture of each kind of error, on its own scale."""
        by = "" if self.heading == "Group" else f", by {self.heading}"
        return [panel_of(each, each.kind.title + by) for each in self.disparities]


def panel_of(disparity: Disparity, title: str) -> Panel:
    """Return the bars of the groups that stand out, the lowest, pairs of no group, and everyone."""
    ranked, marked = _ranked(disparity), _marked(disparity)
    kept = list(dict.fromkeys([*marked[: MOST_BARS - 1], *ranked[-1:], *ranked]))[:MOST_BARS]
    shown = [group for group in ranked if group in kept]
    shown += [key for key in NOT_IN_GAPS if shown and disparity.rates.get(key, Value()).value >= 0]
    shown += [ALL] if ALL in disparity.rates else []
    looks = {ALL: "everyone"} | dict.fromkeys(disparity.unsure, "unsure")
    looks |= dict.fromkeys(disparity.named, "named") | dict.fromkeys(disparity.named[:1], "leading")
    bars = bars_of({group: disparity.rates[group] for group in shown}, looks, disparity.attribute)
    return Panel(title, disparity.kind.meaning, bars, len(ranked) - len(kept))


def bars_of(
    rates: Mapping[str, Value], looks: Mapping[str, str], attribute: str = "group"
) -> list[Bar]:
    """Return a bar for each rate, all on one scale."""
    table = pd.DataFrame(list(rates.values()), list(rates))
    end = min(
        REACH * table["value"].max() or math.inf, 1.02 * table[["value", "ci_high"]].max(axis=None)
    )
    shares = (table[["value", "ci_low", "ci_high"]] / end).clip(upper=1).fillna(0)
    bars, way = [], one_way(table["value"])
    for (key, rate), (length, low, high) in zip(
        rates.items(), shares.to_numpy().tolist(), strict=True
    ):
        look, doubtful = looks.get(key, "plain"), rate_cell(rate).unsupported
        text = _written(rate.value, way) + ("†" if doubtful else "")
        text += {"leading": " ✗", "named": " ✗", "unsure": " ?"}.get(look, "")
        bars.append(Bar(group_label(key, attribute), text, length, low, high, look, doubtful))
    return bars


def in_words(rate: float) -> str:
    """Return a rate as the first screen's tables give it: in each way that a sentence may."""
    return f"{one_in(rate)} ({rough_percent(rate)})" if 0 < rate < COMMON else in_percent(rate)


def in_percent(rate: float) -> str:
    """Return the part of `in_words` that serves a sentence with many rates."""
    return _written(rate, rough_percent)


def set_for(target: float) -> str:
    """Return a target FMR for a table's caption, in each way that a sentence may give it."""
    return f"set for {one_in(target)} wrong matches overall ({rough_percent(target)})"


def rate_cell(rate: Value) -> Cell:
    """Return a rate in words, above its likely range."""
    cell = Cell(in_words(rate.value), {"": rate.value})
    cell.unsupported = bool(rate.value >= 0 and rate.supported == 0)
    if rate.value >= 0 and rate.ci_high > 0:
        cell.detail = between(rate.ci_low, rate.ci_high)
    return cell


def _marked_rate(disparity: Disparity, group: str) -> Cell:
    cell = rate_cell(disparity.rates.get(group, Value()))
    if group in disparity.named:
        cell.best, cell.change = group == disparity.named[0], "worse"
    elif group == disparity.spared:
        cell.change = "better"
    elif group in disparity.unsure:
        cell.unsure = True
    return cell


def _ratio_cell(disparity: Disparity, group: str) -> Cell:
    if group not in disparity.ratios:
        return Cell.count(math.nan)
    ratio, others = disparity.ratios[group], disparity.others[group]
    text = times(ratio) if 0 < ratio < math.inf else Cell.count(math.nan).text
    return Cell(text, {"": ratio, "others": others}, f"vs {in_words(others)}")


def _real(groups: Iterable[str]) -> list[str]:
    return [group for group in groups if group not in (ALL, *NOT_IN_GAPS)]


def _ranked(disparity: Disparity) -> list[str]:
    """Return the groups whose rate was measured, from the highest down."""
    measured = [group for group in _real(disparity.rates) if disparity.rates[group].value >= 0]
    return sorted(measured, key=lambda group: (-disparity.rates[group].value, group))


def _marked(disparity: Disparity, most: int | None = None) -> list[str]:
    spared = [disparity.spared] if disparity.spared else []
    return [*disparity.named[:most], *spared, *disparity.unsure[:most]]


def _written(rate: float, way: Callable[[float], str]) -> str:
    return "not measured" if math.isnan(rate) else way(rate) if rate else "none seen"
