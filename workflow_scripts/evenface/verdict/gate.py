"""The config's limits on rates and ratios. What cannot be measured does not pass."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from evenface.core.names import RAW
from evenface.core.results import Results, Tables
from evenface.core.tables import counting_failures
from evenface.groups import ALL, NOT_IN_GAPS
from evenface.verdict import of_analyses
from evenface.verdict.too_small import holding_back
from evenface.wording import factor, listed, percent

LIMITS = (
    *("max_fmr_ratio", "max_fnmr_ratio", "max_fmr", "max_fnmr"),
    *("max_fmr_over_everyone", "max_fnmr_over_everyone"),
)
ENDINGS = {"estimate": "", "lower_limit": "_low", "upper_limit": "_high"}


class _UnmeasuredError(Exception):
    """The message says why a limit cannot be judged."""


def judge(
    studies: Sequence[Results], gate: Mapping[str, Any], spanning: Sequence[tuple[str, Tables]] = ()
) -> dict[str, Any]:
    """Return whether every study keeps every limit, with each check.

    `spanning` holds each data set that has several models, with the tables that span them.
    """
    checks = [check for results in studies for check in _checks(results, gate)]
    subjects: list[of_analyses.Subject] = [*studies, *spanning]
    checks += [check for one in subjects for check in of_analyses.checks(one, gate)]
    failed = [check["text"] for check in checks if not check["passed"]]
    if not checks:
        failed = ["No pairs were scored."]
    text = " ".join(["The gate failed.", *failed]) if failed else "The gate passed."
    return {"passed": not failed, "text": text, "checks": checks}


def _checks(results: Results, gate: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    method, how = gate["calibrator"], gate["judge_on"]
    in_use = [where for where in results.wheres if where.in_use and method == RAW]
    for where in in_use or [where for where in results.wheres if not where.in_use]:
        points, gaps = results.points(method, where), results.gaps_at(method, where)
        for limit in (limit for limit in LIMITS if limit in gate):
            _, rate, *kind = limit.split("_")
            written, value = factor if kind else percent, math.nan
            try:
                _check_measured(points, rate)
                if kind == ["ratio"]:
                    what, value = _ratio(points, gaps, rate, how)
                elif kind:
                    measures = where.of(results.tables["differentials"])
                    what, value = _over_everyone(measures, method, rate, how)
                else:
                    what, value = highest_rate(_without_strays(results, points, rate), rate, how)
                shown = "unbounded" if math.isinf(value) else written(value)
                outcome = f"{what} is {shown}, and the limit is {written(gate[limit])}"
            except _UnmeasuredError as cause:
                outcome = f"{limit} cannot be measured, since {cause}"
            yield {
                "dataset": results.dataset,
                "model": results.model,
                "target_fmr": where.target,
                "threshold": where.threshold,
                "limit": limit,
                "allowed": gate[limit],
                "value": value,
                "passed": bool(value <= gate[limit]),
                "text": f"{results.subject[:-1]}, at {where.title}: {outcome}.",
            }


def _check_measured(points: pd.DataFrame, rate: str) -> None:
    for group in points.index[points[rate].isna() & ~points.index.isin(NOT_IN_GAPS)]:
        kind = "impostor" if rate == "fmr" else "genuine"
        raise _UnmeasuredError(f"'{group}' has no scored {kind} pairs")
    if not math.isnan(points["target_fmr"][ALL]) and not points["supported"][ALL]:
        groups = [f"'{group}'" for group in holding_back(points).index]
        data = f"the data of {listed(groups)}" if groups else "the data"
        raise _UnmeasuredError(f"{data} is too small for this target")
    if points["fmr"][ALL] < points["target_fmr"][ALL] / 2:
        raise _UnmeasuredError("tied scores keep the FMR below half of this target")


def _ratio(points: pd.DataFrame, gaps: pd.DataFrame, rate: str, how: str) -> tuple[str, float]:
    gaps = gaps[(gaps["attribute"] == "group") & (gaps["rate"] == rate)]
    if gaps.empty:
        raise _UnmeasuredError("there are no two groups to compare")
    gap, what = gaps.iloc[0], f"the {rate.upper()} ratio"
    if gap["worst"] == 0:
        raise _UnmeasuredError("no group has any errors")
    if how != "estimate":
        return f"the {how.replace('_', ' ')} of {what}", gap[f"ratio{ENDINGS[how]}"]
    compared = points.drop([ALL, *NOT_IN_GAPS], errors="ignore")
    if (lowest := compared[rate].min()) > 0:  # of a small group too, which no finding would name
        return what, gap["worst"] / lowest
    halves = 0.5 / compared["impostors" if rate == "fmr" else "genuine"]
    lowest = compared[rate].mask(compared[rate] == 0, halves).min()
    return f"{what}, with half an error for a group that has none,", gap["worst"] / lowest


def _over_everyone(measures: pd.DataFrame, method: str, rate: str, how: str) -> tuple[str, float]:
    """As in `highest_rate`, a group whose rate rests on few pairs goes by its upper limit."""
    own = measures[["calibrator", "attribute", "rate"]] == (method, "group", rate)
    measures = measures[own.all(axis=1)]
    groups = measures[measures["measure"] == "over_everyone"].set_index("group")
    if groups.empty:
        raise _UnmeasuredError("there are no two groups to compare")
    if groups["value"].isna().any():
        raise _UnmeasuredError("no group has any errors")
    if how == "lower_limit":  # which allows for the number of groups
        low = measures.loc[measures["measure"] == "max_over_everyone", "value_low"].iloc[0]
        return f"the lower limit of the highest group {rate.upper()} over everyone's", low
    by_limit = (groups["supported"] == 0) | (how == "upper_limit")
    ratios = groups["value"].mask(by_limit, groups["value_high"])
    group = ratios.idxmax()
    what = f"the {rate.upper()} of '{group}' over everyone's"
    return "the upper limit of " * bool(by_limit[group]) + what, ratios[group]


def _without_strays(results: Results, points: pd.DataFrame, rate: str) -> pd.DataFrame:
    """Leave out `mixed` and `unknown` if they are a few of every pair, as one odd label gives."""
    generated = pd.notna(points.loc[ALL].get("impostors_available"))
    if not (generated and results.counting and results.counting.every_pair):
        return points
    return points[~points.index.isin(NOT_IN_GAPS) | (points[f"{rate}_supported"] == 1)]


def highest_rate(points: pd.DataFrame, rate: str, how: str) -> tuple[str, float]:
    """Everyone, `mixed` and `unknown` count too. A rate on few pairs goes by its upper limit."""
    doubtful = (points[f"{rate}_supported"] == 0) & (how == "estimate")
    rates = points[rate + ENDINGS[how]].mask(doubtful, points[f"{rate}_high"])
    failed = points["failed_share"].fillna(0) * (rate == "fnmr")
    rates = counting_failures(rates, failed)
    group = rates.idxmax()
    what = f"the {rate.upper()} of " + ("everyone" if group == ALL else f"'{group}'")
    if doubtful[group] or how != "estimate":
        what = f"the {'upper limit' if doubtful[group] else how.replace('_', ' ')} of {what}"
    return what + ", failures included," * bool(failed[group]), rates[group]
