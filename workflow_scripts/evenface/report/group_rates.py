"""Each group's error rates in everyday words: the first screen's table, and its picture's bars."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import pandas as pd

from evenface.core.names import BASELINE, RAW
from evenface.core.results import Results, Value, Where
from evenface.groups import ALL, MIXED, NOT_IN_GAPS, UNKNOWN
from evenface.report.exhibits import Cell, Table
from evenface.verdict.beard_answers import Beards, beards_of
from evenface.verdict.burdens import FMR, FNMR, FPIR, NO_FACE, NO_SCORE, failure_shares, told_search
from evenface.wording import between, calibrator_label, one_in, rough_percent

TITLES = {
    FMR: ("Wrong matches", "Two different people are taken for one"),
    FNMR: ("Wrong rejections", "A person is not recognised as themselves"),
    FPIR: ("Wrong search results", "A search for a stranger returns someone"),
    NO_FACE: ("No usable face", "The photo gives nothing to compare"),
    NO_SCORE: ("No result", "A person's comparison gives no score"),
}
LABELS = {ALL: "Everyone", MIXED: "Mixed pairs", UNKNOWN: "Not labelled"}
DOUBTFUL = "† Too little data to rely on."
MOST_BARS = 6
REACH = 1.8
"""A picture's scale ends at this many times its highest rate. Longer ranges run off it."""


class Bar(NamedTuple):
    """`length`, `low` and `high` are shares of the scale. A `high` of 1 runs off its end."""

    label: str
    text: str
    length: float
    low: float
    high: float
    look: str
    """`leading` if the first answer names it, `named` if its details do, `everyone` or `plain`."""


class Panel(NamedTuple):
    """One kind of error, with a bar for each group that there is room for."""

    title: str
    meaning: str
    bars: list[Bar]
    left_out: int


@dataclass
class GroupRates:
    """The rates of one breakdown at one threshold: for each kind of error, by group."""

    rates: dict[str, dict[str, Value]]
    named: Mapping[tuple[str, str], bool]
    """The kinds and groups that the answers name, in their order, and whether each leads."""
    counts: dict[str, pd.Series] = field(default_factory=dict)
    """Further columns of the table, by their headings."""
    heading: str = "Group"

    @classmethod
    def of(
        cls, results: Results, where: Where, answers: Mapping[str, Any], attribute: str = "group"
    ) -> Self:
        """Return the raw score's rates, with those of a search and of photos that gave no face."""
        points = results.points(RAW, where, attribute)
        named = _named(answers, attribute)
        rates = {kind: _values(points, kind, f"{kind}_supported") for kind in (FMR, FNMR)}
        if attribute != "group":
            return cls(rates, named, heading=attribute)
        if "identification" in results.tables:
            rates[FPIR] = _values(told_search(results), FPIR)
        if NO_FACE in (kind for kind, _ in named):
            rates[NO_FACE] = _values(failure_shares(results), "share")
        if NO_SCORE in (kind for kind, _ in named):
            rates[NO_SCORE] = {str(g): Value(one) for g, one in points["failed_share"].items()}
        counts = {} if results.nameless else {"People": points["people"]}
        counts |= {"Impostor pairs": points["impostors"], "Genuine pairs": points["genuine"]}
        return cls(rates, named, counts)

    @classmethod
    def of_beards(cls, study: Beards, answers: Mapping[str, Any], by_beard: bool = False) -> Self:
        """Return each group's rates, or those of each category in the group that is named first."""
        rows = study.rates.rename(columns={"ci_low": "fmr_low", "ci_high": "fmr_high"})
        named, heading = _named(answers, "group"), "Group"
        if by_beard:
            group = next((group for _, group in named), study.reference_group)
            rows, heading = rows[rows["group"] == group], f"beard, in '{group}'"
            rows = rows.set_index(rows["category"].map(lambda one: beards_of(one) or ALL))
            named = {(FMR, beards_of(answers["category"]) or ALL): True} if named else {}
        else:
            rows = rows[rows["category"] == ALL].set_index("group")
            overall = [one for one in answers["named"] if one.get("overall", True)]
            named = _named({"named": overall}, "group")
        rates = {FMR: _values(rows, FMR), FNMR: _values(rows, FNMR, "fnmr_supported")}
        counts = {"Impostor pairs": rows["pairs"], "Genuine pairs": rows["genuine"]}
        return cls(rates, named, counts, heading)

    def kinds(self) -> list[str]:
        """Return the kinds of error, those that the answers name first."""
        return list(dict.fromkeys([*(kind for kind, _ in self.named), *self.rates]))

    def ranked(self, kind: str, most: int | None = None, any_kind: bool = True) -> list[str]:
        """Return the groups from the highest rate down.

        Where only `most` fit, the one with the lowest rate stays, and those that are named: for
        this kind of error, or for `any_kind`.
        """
        rates = self.rates[kind]
        groups = [group for group in self.rates[FMR] if group not in (ALL, *NOT_IN_GAPS)]
        measured = [group for group in groups if rates.get(group, Value()).value >= 0]
        measured.sort(key=lambda group: -rates[group].value)
        order = list(dict.fromkeys([*measured, *groups]))
        named = [group for own, group in self.named if any_kind or own == kind]
        leading = [group for (_, group), leads in self.named.items() if leads and group in named]
        kept = list(dict.fromkeys([*leading, *measured[-1:], *named, *order]))[:most]
        return [group for group in order if group in kept]

    def table(self, most: int | None = None) -> Table:
        """Return a row for each group, or for `most` of them, and for everyone."""
        groups = self.ranked(self.kinds()[0], most)
        left_out = len(self.ranked(FMR)) - len(groups)
        rest = [group for group in (*NOT_IN_GAPS, ALL) if group in self.rates[FMR]]
        rows = [
            [
                Cell.name(LABELS.get(group, group), group),
                *(self._cell(kind, group) for kind in self.rates),
                *(Cell.count(own.get(group, math.nan)) for own in self.counts.values()),
            ]
            for group in [*groups, *(rest if groups else rest[-1:])]
        ]
        cells = [cell for row in rows for cell in row]
        notes = {
            "Beneath each rate is the range in which the true one likely lies (95%).": True,
            "✗ This group is clearly failed more often.": any(cell.change for cell in cells),
            DOUBTFUL: any(cell.unsupported for cell in cells),
            "In a mixed pair, the two photos are of different groups.": MIXED in rest and groups,
            f"{left_out} more groups are in the full report.": left_out,
        }
        caption = " ".join(note for note, applies in notes.items() if applies)
        columns = {"group": self.heading} | {kind: TITLES[kind][0] for kind in self.rates}
        return Table("groups", "Each group", caption, columns | {k: k for k in self.counts}, rows)

    def panels(self) -> list[Panel]:
        """Return the picture: the two kinds of error that matter most, each on its own scale."""
        return [self._panel(kind) for kind in self.kinds()[:2]]

    def _cell(self, kind: str, group: str) -> Cell:
        rate = self.rates[kind].get(group, Value())
        text = _in_words(rate.value) + f" ({rough_percent(rate.value)})" * (rate.value > 0)
        cell = Cell(text, {"": rate.value})
        if rate.value >= 0 and rate.ci_high > 0:
            cell.detail, cell.unsupported = between(rate.ci_low, rate.ci_high), rate.supported == 0
        if (kind, group) in self.named:
            cell.best, cell.change = self.named[kind, group], "worse"
        return cell

    def _panel(self, kind: str) -> Panel:
        groups = self.ranked(kind, MOST_BARS, any_kind=False)
        shown = [*groups, ALL] if ALL in self.rates[kind] else groups
        rates = pd.DataFrame([self.rates[kind].get(group, Value()) for group in shown], shown)
        end = min(
            REACH * rates["value"].max() or math.inf,
            1.02 * rates[["value", "ci_high"]].max(axis=None),
        )
        shares = (rates[["value", "ci_low", "ci_high"]] / end).clip(upper=1).fillna(0)
        bars = []
        for group, (length, low, high) in zip(shown, shares.to_numpy().tolist(), strict=True):
            text = _in_words(rates["value"][group]) + "†" * self._cell(kind, group).unsupported
            look = "everyone" if group == ALL else "plain"
            look = {True: "leading", False: "named", None: look}[self.named.get((kind, group))]
            bars.append(Bar(LABELS.get(group, group), text, length, low, high, look))
        title, meaning = TITLES[kind]
        title += f", by {self.heading}" * (self.heading != "Group")
        return Panel(title, meaning, bars, len(self.ranked(kind)) - len(groups))


def fix_table(results: Results, fix: Mapping[str, Any], groups: Sequence[str]) -> Table:
    """Return these groups' rates without and with the calibrator that the answers advise."""
    label, where = calibrator_label(fix["calibrator"]), Where(fix["target_fmr"])
    both = [results.points(method, where) for method in (BASELINE, fix["calibrator"])]
    columns = {"group": "Group"}
    rows: dict[str, list[Cell]] = {group: [] for group in (*groups, ALL)}
    for kind in (FMR, FNMR):
        columns |= {
            kind: f"{TITLES[kind][0]} without it",
            f"{kind}_with": f"{TITLES[kind][0]} with\N{NO-BREAK SPACE}it",
        }
        for points in both:
            for group, row in rows.items():
                value, supported = points.loc[group, [kind, f"{kind}_supported"]]
                row.append(Cell(_in_words(value), {"": value}, unsupported=supported == 0))
    caption = (
        f"Both are set for {one_in(where.target)} wrong matches overall, and measured only on "
        f"data that {label} had not seen. That leaves fewer pairs, so the rates without it "
        "differ from those above."
    )
    caption += f" {DOUBTFUL}" * any(cell.unsupported for row in rows.values() for cell in row)
    body = [[Cell.name(LABELS.get(group, group), group), *row] for group, row in rows.items()]
    return Table("fix", f"What the calibrator {label} would change", caption, columns, body)


def _in_words(rate: float) -> str:
    return "not measured" if math.isnan(rate) else one_in(rate) if rate else "none seen"


def _named(answers: Mapping[str, Any], attribute: str) -> dict[tuple[str, str], bool]:
    named = (one for one in answers["named"] if one["attribute"] == attribute)
    return {(one["kind"], one["group"]): one["leads"] for one in named}


def _values(rows: pd.DataFrame, name: str, supported: str = "supported") -> dict[str, Value]:
    columns = rows[[name, f"{name}_low", f"{name}_high", supported]]
    return {
        str(group): Value(value, math.nan, *rest) for group, value, *rest in columns.itertuples()
    }
