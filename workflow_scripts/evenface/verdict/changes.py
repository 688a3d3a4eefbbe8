"""Who gains and who loses from one system to another, and the gate's `no_group_worse`."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from evenface.core.changes import FMR_WITH_FAILURES, OF_IMPOSTORS, WITH_FAILURES
from evenface.core.support import enough_errors
from evenface.groups import ALL, UNKNOWN
from evenface.verdict.allowances import TOLERATED
from evenface.wording import listed, number, percent, rate, threshold

RATE_NAMES = {"fmr": "FMR", "fnmr": "FNMR", WITH_FAILURES: "FNMR with failures"}
RATE_NAMES[FMR_WITH_FAILURES] = "FMR with failures"
MOST_LACKED = 0.1
"""The gate does not pass a system whose list lacks more of a group's impostor pairs than this."""
RECORD = [
    "group",
    "rate",
    "target_fmr",
    "threshold",
    "baseline_value",
    "value",
    "ci_low",
    "ci_high",
]


def at_each_point(changes: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each system's rows of `changes.csv` at each point, with the point's name."""
    keys = ["model", "target_fmr", "threshold"]
    for _, rows in _labelled(changes).groupby(keys, sort=False, dropna=False):
        first = rows.iloc[0]
        own = f"{threshold(first['baseline_threshold'])} and {threshold(first['threshold'])}"
        equal = f"an equal overall FMR of {rate(first['target_fmr'])}"
        yield f"their own thresholds of {own}" if pd.isna(first["target_fmr"]) else equal, rows


def _labelled(changes: pd.DataFrame) -> pd.DataFrame:
    """Add each rate's `label`. Beside an FNMR with failures, the plain one says what it lacks."""
    failures = (changes["rate"] == WITH_FAILURES).groupby(changes["model"]).transform("any")
    plain = failures & (changes["rate"] == "fnmr")
    return changes.assign(
        label=changes["rate"].map(RATE_NAMES).mask(plain, "FNMR without failures")
    )


def choose_system(dataset: str, changes: pd.DataFrame) -> dict[str, Any]:
    """Return who gains and who loses by each system, and the one that clearly rejects fewest."""
    baseline, texts = changes["baseline"].iloc[0], []
    gains: dict[str, float] = {}
    for model, own in _labelled(changes).groupby("model", sort=False):
        # Whoever fails on the hard pairs rejects few of the rest, and that is no gain.
        rejects = WITH_FAILURES if (own["rate"] == WITH_FAILURES).any() else "fnmr"
        own = own[own["rate"].isin(["fmr", rejects]) | (own["change"] == "worse")]
        texts.append(f"On {dataset}, from {baseline} to {model}.")
        for at_target, rows in own.groupby(own["target_fmr"].notna()):
            where = "At equal FMR" if at_target else "At their own thresholds"
            texts.append(f"{where}, {_who_gains(rows)}.")
        overall = own[(own["group"] == ALL) & (own["rate"] == rejects) & (own["comparable"] == 1)]
        for row in overall.dropna(subset="target_fmr").head(1).itertuples():
            gains |= {model: row.difference} if row.change == "better" else {}
    chosen = min(gains, key=gains.__getitem__, default=baseline)
    harms = _harms(changes[changes["model"] == chosen])[RECORD].to_dict("records")
    return {"dataset": dataset, "recommended": chosen, "harms": harms, "text": " ".join(texts)}


def _who_gains(rows: pd.DataFrame) -> str:
    if not rows["comparable"].any():
        return "they cannot be compared"
    clauses = [
        f"the {name} is clearly {change} for " + listed([*map(_who, own["group"].unique())])
        for change in ("worse", "better")
        for name, own in _by_rate(rows[rows["change"] == change])
    ]
    clauses = clauses or ["no group's rate clearly changed"]
    compared = rows.groupby("group")["comparable"].any()
    if left_out := [*map(_who, compared.index[~compared])]:
        clauses.append(f"{listed(left_out)} cannot be compared")
    return "; ".join(clauses)


def point_findings(changes: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Yield, for each system and point, every rate that changed, with its figures."""
    for where, rows in at_each_point(changes):
        first, tested = rows.iloc[0], rows[rows["comparable"] == 1]
        found = {name: tested[tested["change"] == name] for name in ("worse", "better")}
        moved = (tested["ci_low"] > 0) | (tested["ci_high"] < 0)
        found["less_sure"] = tested[moved & (tested["change"] == "")]
        openings = {
            "worse": "Clearly worse",
            "better": "Clearly better",
            "less_sure": f"Less sure, as one of {first['comparisons']:.0f} comparisons",
        }
        parts = [f"{openings[name]}: {_figures(own)}." for name, own in found.items() if len(own)]
        if tested.empty:
            parts = [f"They cannot be compared, since {_obstacle(rows)}."]
        text = " ".join(parts) or "No rate changed by more than chance."
        yield {
            **first[["model", "baseline", "target_fmr", "threshold", "baseline_threshold"]],
            **{name: own[RECORD].to_dict("records") for name, own in found.items()},
            "text": f"From {first['baseline']} to {first['model']}, at {where}. {text}",
        }


def matching_findings(matching: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Yield how each system was matched with the baseline, and what only one of them scored."""
    for (model, baseline), own in matching.groupby(["model", "baseline"], sort=False):
        unit = "photos" if (own["kind"] == "photo").all() else "pairs"
        totals = own.groupby("group", sort=False).sum(numeric_only=True)
        by = "their paths" if own["matched_by"].iloc[0] == "paths" else "row"
        parts = [
            f"{model} is compared with {baseline} on the {totals['both'][ALL]:,.0f} {unit} that "
            f"both scored, matched by {by}."
        ]
        for outcome, what in {
            "model_failed": f"Only {model} failed on",
            "model_lacks": f"{model} lacks",
            "baseline_failed": f"Only {baseline} failed on",
            "baseline_lacks": f"{baseline} lacks",
        }.items():
            if total := totals[outcome][ALL]:
                most = totals[outcome].drop(ALL).idxmax()
                share = f"{totals[outcome][most]:,.0f} of them in '{most}'"
                parts.append(f"{what} {total:,.0f} of the rest, {share}.")
        everyone = own[own["group"] == ALL].set_index("kind")
        one_sided = everyone[["model_failed", "model_lacks", "baseline_failed"]]
        if one_sided.drop("impostor", errors="ignore").any(axis=None):
            parts.append(
                f"The FNMR with failures is that of all of {baseline}'s genuine pairs: one that a "
                "system did not score counts as rejected."
            )
        if everyone["baseline_failed"].get("impostor"):
            parts.append(
                "At the systems' own thresholds, the FMR with failures is that of all of "
                f"{baseline}'s impostor pairs: one that a system did not score is no match."
            )
        counts = totals.loc[ALL].astype(int)
        yield {"model": model, "baseline": baseline, **counts, "text": " ".join(parts)}


def no_group_worse(
    dataset: str, changes: pd.DataFrame, matching: pd.DataFrame
) -> Iterator[dict[str, Any]]:
    """Judge each system at its own thresholds if the baseline has some too, or else at targets."""
    in_use = changes["target_fmr"].isna()
    judged = in_use | ~in_use.groupby(changes["model"]).transform("any")
    for where, rows in at_each_point(changes[judged]):
        first, harms = rows.iloc[0], _harms(rows)
        own = matching[(matching["model"] == first["model"]) & (matching["kind"] == "impostor")]
        obstacle = _lacking(own) if rows["comparable"].all() else _obstacle(rows)
        measured = not obstacle
        if len(harms):
            outcome = f"clearly worse in {_figures(harms)}"
        elif not measured:
            outcome = f"no_group_worse cannot be measured, since {obstacle}"
        else:
            widest = rows.loc[rows["ci_high"].idxmax()]
            outcome = (
                f"no group is clearly worse off. The {widest['label']} of "
                f"{_who(widest['group'])} may yet have changed by as much as "
                f"{_points(widest['ci_high'])} points"
            )
            if lacks := own.loc[own["group"] == ALL, "model_lacks"].sum():
                outcome += f". Impostor pairs that {first['model']} lacks: {lacks:,.0f}"
        yield {
            **first[["model", "target_fmr", "threshold"]],
            "limit": "no_group_worse",
            "allowed": 0,
            "value": harms["group"].nunique() if measured or len(harms) else math.nan,
            "passed": bool(measured and harms.empty),
            "text": f"On {dataset}, from {first['baseline']} to {first['model']}, "
            f"at {where}: {outcome}.",
        }


def _lacking(impostors: pd.DataFrame) -> str:
    """Say which group's impostor pairs a system lacks too many of, given its rows of `matching`.

    A genuine pair that it lacks counts against it. An impostor pair may have been a false match.
    """
    for row in impostors[impostors["group"] != ALL].itertuples():
        if row.model_lacks > MOST_LACKED * (total := row.both + row.model_failed + row.model_lacks):
            whose = "" if row.group == UNKNOWN else f" of '{row.group}'"
            return (
                f"{row.model} lacks {row.model_lacks:,.0f} of the {total:,.0f} impostor pairs"
                f"{whose} that {row.baseline} scored. Score them, or give a pair that failed a row "
                "with `nan`"
            )
    return ""


def _levelled(row: Any) -> Any:
    """At equal FMR one group's must rise where another's falls. About the target, that is fair."""
    return (row.rate == "fmr") & (row.value <= TOLERATED * row.target_fmr)


def _harms(changes: pd.DataFrame) -> pd.DataFrame:
    return changes[(changes["change"] == "worse") & ~_levelled(changes)]


def _obstacle(rows: pd.DataFrame) -> str:
    """Return why some of a point's rates are not comparable."""
    everyone = rows[(rows["group"] == ALL) & (rows["rate"] == "fmr")].iloc[0]
    if everyone["comparable"]:
        empty = rows[rows["comparable"] == 0].iloc[0]
        kind = "impostor" if empty["rate"] in OF_IMPOSTORS else "genuine"
        return f"'{empty['group']}' has no {kind} pairs that both scored"
    if not enough_errors(everyone["pairs"] * everyone["target_fmr"]):
        return "the data is too small for this target"
    return (
        f"tied scores, or too few of them, leave the FMRs at {percent(everyone['baseline_value'])} "
        f"and {percent(everyone['value'])}"
    )


def _by_rate(rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each label's rows. A rate that moved as that with failures did is not told twice."""
    keys = [rows[key] for key in ("group", "target_fmr", "threshold")]
    plain = rows["rate"].isin(["fmr", "fnmr"])
    told = (~plain).groupby([*keys, rows["rate"].isin(OF_IMPOSTORS)], dropna=False)
    yield from rows[~(told.transform("any") & plain)].groupby("label")


def _figures(rows: pd.DataFrame) -> str:
    def one(row: Any) -> str:
        fair = (
            f", within {TOLERATED} times the target"
            if row.difference > 0 and _levelled(row)
            else ""
        )
        return (
            f"{_who(row.group)} (from {percent(row.baseline_value)} to {percent(row.value)}{fair})"
        )

    return "; ".join(
        f"the {name} of {listed([*map(one, own.itertuples())])}" for name, own in _by_rate(rows)
    )


def _points(difference: float) -> str:
    return number(difference, "delta_fmr")


def _who(group: str) -> str:
    return "everyone" if group == ALL else f"'{group}'"
