"""A study's results written down from stated rates, so that a test of words needs no audit."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from evenface.stats.intervals import Estimate
from evenface.stats.rate_tables import GAP_COLUMNS, Gap
from evenface.stats.standing import standings
from evenface.study.results import Results, Value

MARGIN = 1.2
"""Every interval runs from a rate divided by this to the rate times this."""
PAIRS, PEOPLE = 6000, 300
"""In each group."""
USUAL_FNMR = 0.02


@dataclass
class Rates:
    """Each group's rates under one method at one threshold. Everyone's is their mean."""

    fmr: dict
    fnmr: dict = field(default_factory=dict)
    failed: dict = field(default_factory=dict)
    target: float = 0.01
    """NaN for a threshold of the user's."""
    threshold: float = 0.4
    calibrator: str = "raw"
    attribute: str = "group"
    supported: bool = True


def study(*rates, dataset="d", model="m", auroc=0.99):
    """Return results with these rates. Groups are named as if their pairs were independent."""
    tables = [_points(one) for one in rates]
    points = pd.concat(tables, ignore_index=True)
    rows = [
        (one.calibrator, *gap)
        for one, table in zip(rates, tables, strict=True)
        for gap in _gaps(one, table.set_index("group").drop("all"))
    ]
    gaps = pd.DataFrame(rows, columns=["calibrator", *GAP_COLUMNS])
    metrics = pd.DataFrame(
        [
            (method, "all", "pooled", metric, *Value(value))
            for method in points["calibrator"].unique()
            for metric, value in {"auroc": auroc, "identities": PEOPLE}.items()
        ],
        columns=["calibrator", "group", "scope", "metric", *Value._fields],
    )
    targets = list(points["target_fmr"].dropna().unique())
    further = {"differences": _differences_from_beta(points)}
    return Results(dataset, model, targets, metrics, points, gaps, further)


def _points(rates):
    table = pd.DataFrame({"fmr": rates.fmr})
    table["fnmr"] = [rates.fnmr.get(group, USUAL_FNMR) for group in table.index]
    table["failed_share"] = [rates.failed.get(group, 0) for group in table.index]
    groups = len(table)
    table = pd.concat([table.mean().to_frame("all").T, table]).rename_axis("group").reset_index()
    size = pd.Series([groups, *[1] * groups])
    pairs = PAIRS * size.to_numpy()
    for rate in ("fmr", "fnmr"):
        table[f"{rate}_low"], table[f"{rate}_high"] = table[rate] / MARGIN, table[rate] * MARGIN
        estimate = Estimate(table[rate].to_numpy(), np.zeros((len(table), 2)), pairs, pairs, True)
        table[f"{rate}_standing"] = standings(estimate, table["group"], 2) if rates.supported else 0
    return table.assign(
        calibrator=rates.calibrator,
        attribute=rates.attribute,
        target_fmr=rates.target,
        threshold=rates.threshold,
        match_rule=">",
        people=PEOPLE * size,
        people_needed=math.nan if rates.supported else 5 * PEOPLE * size,
        impostors=PAIRS * size,
        genuine=PAIRS * size,
        false_matches=(PAIRS * size * table["fmr"]).round(),
        fnmr_with_failures=1 - (1 - table["fnmr"]) * (1 - table["failed_share"]),
        **dict.fromkeys(("supported", "fmr_supported", "fnmr_supported"), int(rates.supported)),
    )


def _gaps(rates, groups):
    for rate in ("fmr", "fnmr") if len(groups) > 1 else ():
        worst, best = groups[rate].max(), groups[rate].min()
        clear = rates.supported and worst / MARGIN > best * MARGIN
        yield Gap(
            attribute=rates.attribute,
            target_fmr=rates.target,
            threshold=rates.threshold,
            rate=rate,
            worst_group=groups[rate].idxmax(),
            worst=worst,
            best_group=groups[rate].idxmin() if rates.supported else "",
            best=best,
            ratio=worst / best if best else math.nan,
            ratio_low=worst / best / MARGIN**2 if best else math.nan,
            ratio_high=worst / best * MARGIN**2 if best else math.inf,
            gap=worst - best,
            gap_low=worst / MARGIN - best * MARGIN,
            gap_high=worst * MARGIN - best / MARGIN,
            significant=int(clear),
            raised_group=groups[rate].idxmax() if clear else "",
            raised=worst if clear else math.nan,
            people_needed=math.nan,
        )


def _differences_from_beta(points):
    rates = points.melt(["calibrator", "group", "target_fmr"], ["fmr", "fnmr"], "rate")
    beta = rates[rates["calibrator"] == "beta"].drop(columns="calibrator")
    both = rates.merge(beta, on=["group", "target_fmr", "rate"], suffixes=("", "_beta"))
    difference = both["value"] - both["value_beta"]
    half = (MARGIN - 1) * difference.abs()
    return both.assign(
        difference=difference, ci_low=difference - half, ci_high=difference + half, supported=1
    )
