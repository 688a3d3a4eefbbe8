"""Who gains and who loses from one system to another."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import pandas as pd

from evenface.analyses.systems.changes import FMR_WITH_FAILURES, OF_IMPOSTORS, WITH_FAILURES
from evenface.analyses.systems.duels import duels
from evenface.analyses.systems.model_choice import choose_model
from evenface.exhibits.findings import INLINE, Finding, Harm, ModelChoice
from evenface.stats.support import enough_errors
from evenface.study.allowances import TOLERATED
from evenface.study.results import Tables
from evenface.util.groups import ALL
from evenface.util.wording import listed, percent, rate, threshold

RATE_NAMES = {"fmr": "FMR", "fnmr": "FNMR", WITH_FAILURES: "FNMR with failures"}
RATE_NAMES[FMR_WITH_FAILURES] = "FMR with failures"


@dataclass(frozen=True, kw_only=True)
class RateChange(Harm):
    """One group's rate under two systems. The interval is that of their difference."""

    rate: str
    target_fmr: float
    threshold: float
    baseline_value: float
    value: float
    ci_low: float
    ci_high: float


@dataclass(frozen=True, kw_only=True)
class ChangeFinding(Finding):
    """Every rate that differs between a system and the baseline, at one operating point."""

    model: str
    baseline: str
    target_fmr: float
    threshold: float
    baseline_threshold: float
    worse: Sequence[RateChange]
    better: Sequence[RateChange]
    less_sure: Sequence[RateChange]
    """Their intervals exclude zero, but not once the number of comparisons is allowed for."""


@dataclass(frozen=True, kw_only=True)
class MatchingFinding(Finding):
    """How a system's pairs or photos were matched with the baseline's."""

    model: str
    baseline: str
    counts: Mapping[str, int] = field(metadata=INLINE)
    """Everyone's totals, under the columns of `matching.csv`."""


def _rate_changes(rows: pd.DataFrame) -> tuple[RateChange, ...]:
    columns = [column.name for column in fields(RateChange)]
    return tuple(RateChange(**row) for row in rows[columns].to_dict("records"))


def at_each_point(changes: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each system's rows of `changes.csv` at each point, with the point's name."""
    keys = ["model", "target_fmr", "threshold"]
    for _, rows in _labelled(changes).groupby(keys, sort=False, dropna=False):
        first = rows.iloc[0]
        both = f"{threshold(first['baseline_threshold'])} and {threshold(first['threshold'])}"
        equal = f"an equal overall FMR of {rate(first['target_fmr'])}"
        yield f"their own thresholds of {both}" if pd.isna(first["target_fmr"]) else equal, rows


def _labelled(changes: pd.DataFrame) -> pd.DataFrame:
    """Add each rate's `label`. Beside an FNMR with failures, the plain one says what it lacks."""
    failures = (changes["rate"] == WITH_FAILURES).groupby(changes["model"]).transform("any")
    plain = failures & (changes["rate"] == "fnmr")
    return changes.assign(
        label=changes["rate"].map(RATE_NAMES).mask(plain, "FNMR without failures")
    )


def choose_system(dataset: str, changes: pd.DataFrame) -> ModelChoice:
    """Return who gains and who loses by each system, and the one that clearly rejects fewest."""
    baseline, texts = changes["baseline"].iloc[0], []
    gains: dict[str, float] = {}
    for model, rates in _labelled(changes).groupby("model", sort=False):
        # Whoever fails on the hard pairs rejects few of the rest, and that is no gain.
        rejects = WITH_FAILURES if (rates["rate"] == WITH_FAILURES).any() else "fnmr"
        rates = rates[rates["rate"].isin(["fmr", rejects]) | (rates["change"] == "worse")]
        texts.append(f"On {dataset}, from {baseline} to {model}.")
        for at_target, rows in rates.groupby(rates["target_fmr"].notna()):
            where = "At equal FMR" if at_target else "At their own thresholds"
            texts.append(f"{where}, {_who_gains(rows)}.")
        overall = rates[(rates["group"] == ALL) & (rates["rate"] == rejects)]
        overall = overall[overall["comparable"] == 1].dropna(subset="target_fmr")
        if len(overall) and overall["change"].iloc[0] == "better":
            gains[model] = overall["difference"].iloc[0]
    chosen = min(gains, key=gains.__getitem__, default=baseline)
    return ModelChoice(
        dataset=dataset,
        recommended=chosen,
        harms=_rate_changes(_harms(changes[changes["model"] == chosen])),
        text=" ".join(texts),
        as_deployed=True,
    )


def _who_gains(rows: pd.DataFrame) -> str:
    if not rows["comparable"].any():
        return "they cannot be compared"
    clauses = [
        f"the {name} is clearly {change} for " + listed([*map(_who, changed["group"].unique())])
        for change in ("worse", "better")
        for name, changed in _by_rate(rows[rows["change"] == change])
    ]
    clauses = clauses or ["no group's rate clearly changed"]
    compared = rows.groupby("group")["comparable"].any()
    if left_out := [*map(_who, compared.index[~compared])]:
        clauses.append(f"{listed(left_out)} cannot be compared")
    return "; ".join(clauses)


def point_findings(changes: pd.DataFrame) -> Iterator[ChangeFinding]:
    """Yield, for each system and point, every rate that changed, with its figures."""
    for point, rows in at_each_point(changes):
        first, tested = rows.iloc[0], rows[rows["comparable"] == 1]
        by_change = {name: tested[tested["change"] == name] for name in ("worse", "better")}
        moved = (tested["ci_low"] > 0) | (tested["ci_high"] < 0)
        by_change["less_sure"] = tested[moved & (tested["change"] == "")]
        openings = {
            "worse": "Clearly worse",
            "better": "Clearly better",
            "less_sure": f"Less sure, as one of {first['comparisons']:.0f} comparisons",
        }
        parts = [
            f"{openings[name]}: {_figures(changed)}."
            for name, changed in by_change.items()
            if len(changed)
        ]
        if tested.empty:
            parts = [f"They cannot be compared, since {obstacle(rows)}."]
        text = " ".join(parts) or "No rate changed by more than chance."
        yield ChangeFinding(
            model=first["model"],
            baseline=first["baseline"],
            target_fmr=first["target_fmr"],
            threshold=first["threshold"],
            baseline_threshold=first["baseline_threshold"],
            worse=_rate_changes(by_change["worse"]),
            better=_rate_changes(by_change["better"]),
            less_sure=_rate_changes(by_change["less_sure"]),
            text=f"From {first['baseline']} to {first['model']}, at {point}. {text}",
        )


def matching_findings(matching: pd.DataFrame) -> Iterator[MatchingFinding]:
    """Yield how each system was matched with the baseline, and what only one of them scored."""
    for (model, baseline), rows in matching.groupby(["model", "baseline"], sort=False):
        unit = "photos" if (rows["kind"] == "photo").all() else "pairs"
        totals = rows.groupby("group", sort=False).sum(numeric_only=True)
        by = "their paths" if rows["matched_by"].iloc[0] == "paths" else "row"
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
        everyone = rows[rows["group"] == ALL].set_index("kind")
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
        counts = totals.loc[ALL].astype(int).to_dict()
        yield MatchingFinding(model=model, baseline=baseline, counts=counts, text=" ".join(parts))


def _levelled(row: Any) -> Any:
    """Return whether a group's FMR is within 1.25 times the target, where a rise is no harm.

    At an equal overall FMR, one group's must rise where another's falls. `row` may be a table.
    """
    return (row.rate == "fmr") & (row.value <= TOLERATED * row.target_fmr)


def _harms(changes: pd.DataFrame) -> pd.DataFrame:
    return changes[(changes["change"] == "worse") & ~_levelled(changes)]


def obstacle(rows: pd.DataFrame) -> str:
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
    def described(row: Any) -> str:
        fair = (
            f", within {TOLERATED} times the target"
            if row.difference > 0 and _levelled(row)
            else ""
        )
        return (
            f"{_who(row.group)} (from {percent(row.baseline_value)} to {percent(row.value)}{fair})"
        )

    return "; ".join(
        f"the {name} of {listed([*map(described, changed.itertuples())])}"
        for name, changed in _by_rate(rows)
    )


def _who(group: str) -> str:
    return "everyone" if group == ALL else f"'{group}'"


def model_choice(dataset: str, tables: Tables, targets: Sequence[float]) -> ModelChoice:
    """Return which to use. Only systems, which have inputs of their own, needed matching."""
    if tables["matching"].empty:
        choice = choose_model(dataset, tables["comparison"], targets)
    else:
        choice = choose_system(dataset, tables["changes"])
    return replace(choice, duels=tuple(duels(tables["head_to_head"], tables["attribute_changes"])))


def findings(dataset: str, tables: Tables) -> list[Finding]:
    """Return every rate that changed between two systems, and what only one of them scored."""
    if (matching := tables["matching"]).empty:
        return []
    return [*point_findings(tables["changes"]), *matching_findings(matching)]
