"""The gate's limits on FMR and FNMR: which of a study's operating points they judge."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

from evenface.exhibits.findings import Check, GateSettings
from evenface.exhibits.rate_limits import LIMITS, Measure, RateTable, table_checks, unmeasured
from evenface.report.too_small import holding_back
from evenface.stats.breakdowns import GROUP
from evenface.stats.rate_tables import counting_failures
from evenface.stats.rates import share
from evenface.stats.sample_size import rounded_up
from evenface.stats.support import enough_errors
from evenface.study.results import OperatingPoint, Results
from evenface.util.groups import ALL, NOT_IN_GAPS
from evenface.util.names import RAW
from evenface.util.wording import MORE_PAIRS, listed


def rate_checks(results: Results, gate: GateSettings) -> Iterator[Check]:
    """Judge each limit that the gate sets, at each point, for each group of each attribute."""
    table = cache(partial(rate_table, results, gate.calibrator))
    asked = [
        (limit, measure, point, table(point, attribute, rate))
        for point in judged_points(results, gate)
        for limit, (rate, measure) in LIMITS.items()
        if limit in gate.limits
        for attribute in _attributes(results, gate, limit, measure)
    ]
    compared = {
        (point, rates.attribute, rates.rate): len(rates.groups)
        for _, measure, point, rates in asked
        if measure != "rate"
    }
    comparisons = sum(compared.values())
    missed = cache(lambda point: _target_missed(results.points(gate.calibrator, point)))
    for limit, measure, point, rates in asked:
        if rates.rows.empty:
            yield unmeasured(rates, limit, gate, "this data set's `report_by` does not have it")
            continue
        if cause := missed(point):
            # No estimate decides here, but the threshold is still the same for every group.
            rates = replace(rates, rows=rates.rows.assign(supported=0))
            needed = _people_for_target(results.points(gate.calibrator, point))
            yield unmeasured(rates, limit, gate, cause, needed)
        for check in table_checks(rates, limit, measure, gate, comparisons):
            if _counts(check, rates, results, gate) and (not cause or check.outcome == "broken"):
                yield check


def judged_points(results: Results, gate: GateSettings) -> list[OperatingPoint]:
    """Return the user's thresholds, or else the standard's target, or else all the targets."""
    points = results.reported_points
    in_use = [point for point in points if point.in_use and gate.calibrator == RAW]
    of_standard = [point for point in points if point.target == gate.target_fmr]
    return in_use or of_standard or [point for point in points if not point.in_use]


def rate_table(
    results: Results, method: str, point: OperatingPoint, attribute: str, rate: str
) -> RateTable:
    """Return the `fmr`, or the `fnmr` with failures as rejections, from the operating points."""
    points = results.points(method, point, attribute)
    failed = rate == "fnmr" and bool((points["failed_share"] > 0).any())
    columns = _fmr_columns(points, attribute) if rate == "fmr" else _fnmr_columns(points)
    columns["people"] = np.fmax(_column(points, "people"), _column(points, "genuine_people"))
    columns |= {name: np.nan_to_num(columns[name]) for name in ("people", "weight")}
    return RateTable(
        rows=pd.DataFrame(columns, points.index),
        rate=rate.upper(),
        study=f"Model {results.model} on {results.dataset}",
        place=f"at {point.title}",
        measured_at={"target_fmr": point.target, "threshold": point.threshold},
        attribute=attribute,
        sides=results.sides(attribute),
        trial_name="impostor pairs" if rate == "fmr" else "genuine pairs",
        with_failures=failed,
        nameless=results.nameless,
        every_pair=rate == "fmr" and _generated(results),
    )


def _column(points: pd.DataFrame, *names: str) -> np.ndarray:
    """Return the first of these columns that the table has. Those of version 4 lack some."""
    present = [name for name in names if name in points]
    return points[present[0]].to_numpy(float) if present else np.full(len(points), np.nan)


def _estimates(points: pd.DataFrame, rate: str) -> dict[str, np.ndarray]:
    ends = {end: _column(points, f"{rate}_{end}") for end in ("low", "high", "supported")}
    return {"value": _column(points, rate), **ends}


def _fmr_columns(points: pd.DataFrame, attribute: str) -> dict[str, np.ndarray]:
    """`population` weighs the groups. The values of another attribute weigh by their pairs."""
    weight = "weight" if attribute == GROUP else "impostors_represented"
    sizes = {"trials": _column(points, "impostors"), "weight": _column(points, weight, "impostors")}
    return (
        _estimates(points, "fmr") | sizes | {"available": _column(points, "impostors_represented")}
    )


def _fnmr_columns(points: pd.DataFrame) -> dict[str, np.ndarray]:
    """Where the FNMR with failures has no interval of its own, their share is taken as exact."""
    failed, columns = np.nan_to_num(_column(points, "failed_share")), _estimates(points, "fnmr")
    for name in ("value", "low", "high"):
        columns[name] = np.where(failed == 1, 1, counting_failures(columns[name], failed))
    stored = _estimates(points, "fnmr_with_failures")
    columns = {
        name: np.where(np.isnan(stored["low"]), columns[name], stored[name]) for name in stored
    }
    attempted = _column(points, "genuine_attempted")
    for name, scored in ("trials", "genuine"), ("weight", "genuine_represented"):
        with_failed = share(_column(points, scored, "genuine"), 1 - failed)
        columns[name] = np.where(failed == 1, attempted, with_failed)
    return columns | {"available": columns["weight"]}


def _attributes(results: Results, gate: GateSettings, limit: str, measure: Measure) -> list[str]:
    """Return the attributes to judge. That of the groups holds everyone's rate too."""
    if gate.of_everyone(limit):
        return [GROUP]
    points = results.operating_points
    measured = set(points.loc[points["measured"] == 1, "attribute"]) if "measured" in points else ()
    of_user = [name for name in results.attributes if name not in measured]
    names = gate.attributes or ([GROUP, *of_user] if results.groups or not of_user else of_user)
    return list(dict.fromkeys([GROUP, *names])) if measure == "rate" else names


def _counts(check: Check, rates: RateTable, results: Results, gate: GateSettings) -> bool:
    """Tell whether a check stands. Everyone is judged once, and so are their pairs.

    One odd label makes a few `mixed` or `unknown` pairs. Too few to support a rate, they count only
    towards everyone's, unless the user's own list gave them that group.
    """
    of_groups, is_rate = rates.attribute == GROUP, LIMITS[check.limit][1] == "rate"
    if check.group == ALL:
        return of_groups or not is_rate
    if of_groups and (not results.groups or GROUP not in (gate.attributes or [GROUP])):
        return False
    if check.group in NOT_IN_GAPS and rates.rows["supported"][check.group] != 1:
        every_pair = _generated(results) and results.counting and results.counting.every_pair
        return of_groups and not every_pair
    return True


def _generated(results: Results) -> bool:
    return bool(results.operating_points.filter(["impostors_available"]).notna().any(axis=None))


def _target_missed(points: pd.DataFrame) -> str:
    """Return why a target's threshold cannot be judged, if it cannot."""
    if not math.isnan(points["target_fmr"][ALL]) and not points["supported"][ALL]:
        groups = [f"'{group}'" for group in holding_back(points).index]
        data = f"the data of {listed(groups)}" if groups else "the data"
        spare = _pairs_to_spare(points)
        return f"{data} is too small for this target" + (f": {MORE_PAIRS}" if spare else "")
    if points["fmr"][ALL] < points["target_fmr"][ALL] / 2:
        return "tied scores keep the FMR below half of this target"
    return ""


def _pairs_to_spare(points: pd.DataFrame) -> bool:
    """Tell whether a larger sample of the same people's pairs would support the target."""
    if len(needed := holding_back(points)):
        return bool((needed <= points["people"][needed.index]).all())
    everyone = points.loc[ALL]
    available = everyone.get("impostors_represented", math.nan)
    return available > everyone["impostors"] and bool(
        enough_errors(available * everyone["target_fmr"])
    )


def _people_for_target(points: pd.DataFrame) -> float:
    needed = points["people_needed"][ALL]
    return (
        rounded_up(needed)
        if needed > points["people"][ALL] and not _pairs_to_spare(points)
        else math.nan
    )
