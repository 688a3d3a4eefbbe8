"""`ranking.csv`: a data set's models or systems side by side, by how many people they reject."""

import math
from collections.abc import Sequence

import pandas as pd

from evenface.exhibits.disparities import FMR, FNMR, rates_by_group
from evenface.report.gate import GateResult
from evenface.report.gate_rates import rate_table
from evenface.stats.standing import compared
from evenface.study.results import OperatingPoint, Results, Value
from evenface.util.groups import ALL
from evenface.util.names import RAW
from evenface.util.schema import Schema, estimate, group, number, text, whole

RANKING = Schema(
    "ranking.csv",
    "each target and system",
    [
        number("target_fmr", "Everyone's FMR, for which each system's threshold is set"),
        whole("rank", "1 for the lowest `fnmr`"),
        text("model", "A model or system"),
        *estimate("fnmr", "Everyone's FNMR, with failures as rejections"),
        group("worst_fmr_group", "The group with the highest FMR"),
        number("worst_fmr", "Its FMR"),
        group("worst_fnmr_group", "The group with the highest FNMR, with failures"),
        number("worst_fnmr", "That FNMR"),
        number("failed_share", "The share of genuine comparisons lost to a failed photo or score"),
        text("gate", "The gate's outcome for this system, if a check concerns it"),
    ],
)


def ranked_rates(
    results: Results, target: float, attribute: str = "group"
) -> dict[str, dict[str, Value]]:
    """Return everyone's and each group's FMR, and their FNMR with failures as rejections."""
    points = results.points(RAW, OperatingPoint(target), attribute)
    rejected = rate_table(results, RAW, OperatingPoint(target), attribute, FNMR).rows
    points[[FNMR, f"{FNMR}_low", f"{FNMR}_high"]] = rejected[["value", "low", "high"]]
    return {rate: rates_by_group(points, rate, f"{rate}_supported") for rate in (FMR, FNMR)}


def ranking(studies: Sequence[Results], gate: GateResult | None) -> pd.DataFrame:
    """Return the table for the studies of one data set. Their order does not show in it."""
    rows = []
    for results in studies:
        outcome = gate.outcome_of(results.dataset, results.model) if gate else None
        for target in results.targets:
            rates = ranked_rates(results, target)
            fnmr, everyone = rates[FNMR][ALL], results.points(RAW, OperatingPoint(target)).loc[ALL]
            row = {"target_fmr": target, "model": results.model, "gate": outcome or ""}
            row |= {"fnmr": fnmr.value, "fnmr_low": fnmr.ci_low, "fnmr_high": fnmr.ci_high}
            for rate, by_group in rates.items():
                row[f"worst_{rate}_group"], row[f"worst_{rate}"] = _worst(by_group)
            rows.append(row | {"failed_share": everyone["failed_share"]})
    table = pd.DataFrame(rows)
    rounded = table["fnmr"].round(12).groupby(table["target_fmr"])
    table["rank"] = rounded.rank(method="min", na_option="bottom").astype(int)
    return table.sort_values(["target_fmr", "rank", "model"], ignore_index=True)[RANKING.names]


def _worst(rates: dict[str, Value]) -> tuple[str, float]:
    values = compared(pd.DataFrame(rates.values(), list(rates)))["value"].dropna().sort_index()
    return (str(values.idxmax()), values.max()) if len(values) else ("", math.nan)
