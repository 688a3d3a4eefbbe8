"""The field's summary measures, and what each calibrator changes at the FMR that is in use."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from evenface.analyses.error_rates.differentials import TAIL
from evenface.exhibits import Cell, Section, Table, cells
from evenface.exhibits.cells import group_headings
from evenface.study.results import OperatingPoint, Results, Value
from evenface.util import wording
from evenface.util.groups import ALL
from evenface.util.names import DELTA, RAW

MEASURES = {
    "max_minus_min": "Max \N{MINUS SIGN} min (points)",
    "max_over_min": "Max / min",
    "max_over_mean": "Max / mean",
    "max_over_geomean": "Max / geometric mean",
    "vary_geomean": "Spread about the geometric mean",
    "gini": "Gini",
    "max_over_everyone": "Max / everyone",
    "fdr": "FDR, of both rates",
    "garbe": "GARBE, of both rates",
}
FOR_CALIBRATORS = ("max_over_geomean", "gini", "max_over_everyone")


def summary_measures(results: Results) -> Iterator[Section]:
    """Yield the section on `differentials.csv`, if there are groups to compare."""
    table = results.tables["differentials"]
    table = table[table["attribute"] == "group"]
    raw = table[table["calibrator"] == RAW]
    exhibits: list[Table] = []
    for point in results.reported_points:
        if len(measures := point.of(raw)):
            exhibits.append(_of_raw(results, measures, point, folded=bool(exhibits)))
        if len(measures := point.of(table)) and results.calibrators and not point.in_use:
            exhibits.append(_of_calibrators(results, measures, point))
    introduction = (
        "Each measure puts the differences between groups into one number. The first six go by the "
        "names of NIST's demographic tables, and NIST SP 800-63A-4 allows a group 1.25 times "
        "everyone's rate. A small study shows differences even in a fair system: one fair study in "
        "twenty would be worse than the value under 'by chance'."
    )
    if exhibits:
        yield Section("Summary measures", [*exhibits, _shifts(results, raw)], introduction)


def at_your_fmr(results: Results) -> Iterator[Section]:
    """Yield the section on `at_your_fmr.csv`, if there are calibrators and thresholds in use."""
    table, groups, exhibits = results.tables["at_your_fmr"], [ALL, *results.groups], []
    for threshold, at_threshold in table.groupby("your_threshold", sort=False):
        point, rows = OperatingPoint(threshold=float(threshold)), []
        for rate in ("fmr", "fnmr"):
            methods = at_threshold[at_threshold["rate"] == rate].groupby("calibrator", sort=False)
            each = {str(name): rates.set_index("group").reindex(groups) for name, rates in methods}
            today = next(iter(each.values()))["baseline_value"]
            rows.append([Cell.name(rate.upper(), rate), Cell.name("Today", RAW)])
            rows[-1] += [cells.measured(Value(value), rate) for value in today]
            for name, rates in each.items():
                rows.append([Cell.name(rate.upper(), rate), *cells.method_names([name])])
                rows[-1] += [_against_today(row, rate) for _, row in rates.iterrows()]
        headings = {"rate": "Rate", "calibrator": "Calibrator"} | group_headings(groups, "rate")
        caption = (
            f"{results.subject} In percent. Every row counts the pairs that a calibrator is judged "
            "on, so today's rates can differ from those above. Beneath each value is the 95% "
            "interval of its change from today, and a tick or cross marks one that excludes zero."
        )
        title = f"Each calibrator at the FMR of {point.title}"
        exhibits.append(Table(f"calibrators_{point.stem}", title, caption, headings, rows, names=2))
    introduction = (
        "Each calibrator gets the threshold that makes as many false matches overall as yours does."
    )
    if exhibits:
        yield Section("What a calibrator would change today", list(exhibits), introduction)


def _against_today(row: pd.Series, rate: str) -> Cell:
    change = Value(row["difference"], math.nan, row["ci_low"], row["ci_high"], row["supported"])
    cell = cells.measured(change, DELTA[rate])
    cell.text = wording.number(row["value"], rate)
    if (rate, row.name) == ("fmr", ALL):  # which is today's by design
        cell.detail = ""
    cell.values = {"": row["value"]} | {
        f"change_{k}".rstrip("_"): v for k, v in cell.values.items()
    }
    return cell


def _number(value: float, measure: str) -> str:
    if measure == "max_minus_min":
        return wording.number(value, "fmr_gap")
    if not math.isfinite(value) or measure == "fdr":
        sign = wording.MINUS if value == -math.inf else ""
        return sign + wording.number(value, "fdr")
    if measure.endswith("score"):
        return f"{value:#.4g}".rstrip(".").replace("-", wording.MINUS)
    return wording.factor(value) if value >= 10 else f"{value:.2f}"


def _measured(rows: pd.DataFrame, rate: str, measure: str) -> tuple[Cell, Cell]:
    """Return a measure with its interval, and what chance gives."""
    found = np.flatnonzero((rows["rate"] == rate) & (rows["measure"] == measure))
    if not found.size:
        return Cell("", {"": math.nan}), Cell("", {"": math.nan})
    row = rows.iloc[found[0]]
    value, low, high, chance = map(row.get, ("value", "value_low", "value_high", "by_chance"))
    cell = Cell(_number(value, measure), {"": value, "ci_low": low, "ci_high": high})
    if not math.isnan(low):
        cell.detail = f"{_number(low, measure)} to {_number(high, measure)}"
    cell.unsupported = not row["supported"] and not math.isnan(value)
    return cell, Cell(_number(chance, measure), {"": chance})


def _of_raw(results: Results, measures: pd.DataFrame, point: OperatingPoint, folded: bool) -> Table:
    headings = {"measure": "Measure"}
    for rate in ("fmr", "fnmr"):
        headings |= {rate: rate.upper(), f"{rate}_by_chance": "by chance"}
    rows = []
    for name, label in MEASURES.items():
        rates = ("both", "") if name in ("fdr", "garbe") else ("fmr", "fnmr")
        rows.append(
            [Cell.name(label, name), *(c for r in rates for c in _measured(measures, r, name))]
        )
    caption = (
        f"{results.subject} The raw score. A lower FDR is worse, and for all others a higher value "
        "is. A ratio is empty when a group has no errors, and unbounded by chance when one could "
        f"well have none. {cells.INTERVALS}"
    )
    title = f"Summary measures at {point.title}"
    return Table(f"differentials_{point.stem}", title, caption, headings, rows, folded=folded)


def _of_calibrators(results: Results, measures: pd.DataFrame, point: OperatingPoint) -> Table:
    headings, rows = {"calibrator": "Calibrator", "rate": "Rate"}, []
    for name in FOR_CALIBRATORS:
        headings |= {name: MEASURES[name], f"{name}_by_chance": "by chance"}
    for rate in ("fmr", "fnmr"):
        for method, rates in measures[measures["calibrator"] != RAW].groupby(
            "calibrator", sort=False
        ):
            [label] = cells.method_names([str(method)])
            if rates["per_group_thresholds"].any():
                label.text += " *"
            measured = (cell for name in FOR_CALIBRATORS for cell in _measured(rates, rate, name))
            rows.append([label, Cell.name(rate.upper(), rate), *measured])
    caption = f"{results.subject} {cells.INTERVALS}"
    if measures["per_group_thresholds"].any():
        caption += (
            " * This method in effect gives each group its own threshold, which evens out FMR "
            "by construction. NIST SP 800-63A-4 asks for one threshold for all groups."
        )
    title = f"Each calibrator's summary measures at {OperatingPoint(point.target).title}"
    stem = f"differentials_calibrators_{point.stem}"
    return Table(stem, title, caption, headings, rows, names=2, folded=True)


def _shifts(results: Results, raw: pd.DataFrame) -> Table:
    wanted = {
        ("impostor", "mean_score"): "Impostor mean",
        ("impostor", "tail_score"): "Impostor tail",
        ("genuine", "mean_score"): "Genuine mean",
        ("genuine", "tail_score"): "Genuine tail",
    }
    headings = {"group": "Group"} | {"_".join(key): label for key, label in wanted.items()}
    rows = [
        [Cell.name(str(group)), *(_measured(shifts, *key)[0] for key in wanted)]
        for group, shifts in raw[raw["threshold"].isna()].groupby("group", sort=False)
    ]
    caption = (
        f"{results.subject} The raw scores of the list in pairs.csv. Beyond a tail lie the "
        f"{wording.rate(TAIL)} of the group's pairs that are nearest to an error. {cells.INTERVALS}"
    )
    return Table(
        "score_shifts", "Where each group's scores lie", caption, headings, rows, folded=True
    )
