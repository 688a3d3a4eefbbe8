"""What a named group's gap goes with, from `explanations.csv`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from evenface.data.breakdown_settings import WORSE
from evenface.exhibits.findings import Finding
from evenface.study.results import OperatingPoint, Results
from evenface.util.groups import ALL
from evenface.util.names import HIGHEST, LOWEST
from evenface.util.wording import listed, number, percent

SKIN_TONE = (
    "Measured brightness partly measures skin tone, so what goes with it may be the very bias in "
    "question."
)
ASSOCIATION = (
    "This is an association: it does not show that better photos would close the gap, or that the "
    "rest is the model's."
)
AGAIN = "This too is an association."
NOTABLE = 0.1
"""From this share on, the verdict tells of the group's pairs that could not be compared."""

LEANING = 0.05
"""How far `higher` must lie from a half for the verdict to give a condition's direction."""

APART = 0.1
"""With `higher` this near to 0 or 1, the groups have no strata in common because they differ."""

LITTLE_OVERLAP = 0.4
"""The same for the `overlap` of categories. Normal distributions so far apart have about this."""

WORTH_NAMING = 0.1
"""A condition must go with this share of the gap. In a large study, far less can be significant."""


@dataclass(frozen=True, kw_only=True)
class CauseFinding(Finding):
    """What the gap between `group` and `reference` goes with, in one rate at one threshold."""

    rate: str
    target_fmr: float
    threshold: float
    group: str
    reference: str
    gap: float
    condition: str | None
    """The one that goes with most of the gap. Without any, the next three are for all together."""
    accounted: float
    remainder: float
    left_out: float
    """The share of the group's pairs that have too few like them to be compared."""
    leaning: str
    """The end of the condition towards which the group's photos clearly lean, if any."""
    judged: Sequence[str]
    """The conditions in which enough pairs could be compared."""
    inseparable: Sequence[str]
    """Those in which the two groups' photos overlap too little for that."""


def split_gaps(results: Results) -> Iterator[tuple[OperatingPoint, pd.DataFrame]]:
    """Yield the rows of each gap, by condition, for each threshold in turn."""
    for point in results.reported_points:
        for _, rows in point.of(results.tables["explanations"]).groupby("rate"):
            yield point, rows.set_index("condition")


def causes(results: Results) -> Iterator[CauseFinding]:
    """Yield a finding for each rate and named group, at the first threshold that names it."""
    told: set[tuple] = set()
    for point, rows in split_gaps(results):
        if (subject := tuple(rows.loc[ALL, ["rate", "group"]])) not in told:
            yield _cause(point, rows, first=not told)
            told.add(subject)


def causes_at(results: Results, point: OperatingPoint) -> list[CauseFinding]:
    """Return a finding for each rate whose gap names a group at this threshold."""
    gaps = point.of(results.tables["explanations"]).groupby("rate")
    return [_cause(point, rows.set_index("condition"), first=True) for _, rows in gaps]


def named_conditions(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the conditions that go with a gap, the one that accounts for most first.

    One in which the group's photos are the better comes last. It stands in for another, as when
    the noise of a dark photo raises its sharpness.
    """
    single = rows.drop(ALL).dropna(subset="overlap")
    single = single.query("significant == 1 and accounted >= @WORTH_NAMING * gap")
    better = [
        name in WORSE and _leaning(row) not in ("", WORSE[name]) for name, row in single.iterrows()
    ]
    return single.assign(better=better).sort_values(
        ["better", "accounted"], ascending=[True, False]
    )


def _leaning(row: pd.Series) -> str:
    """Return the end of a condition towards which the group's photos lean, if they clearly do."""
    if row["higher"] > 0.5 + LEANING:
        return HIGHEST
    return LOWEST if row["higher"] < 0.5 - LEANING else ""


def _described(row: pd.Series) -> str:
    return {HIGHEST: "higher ", LOWEST: "lower ", "": ""}[_leaning(row)] + str(row.name)


def _cause(point: OperatingPoint, rows: pd.DataFrame, first: bool) -> CauseFinding:
    whole, single, named = rows.loc[ALL], rows.drop(ALL), named_conditions(rows)
    shown = named.iloc[0] if len(named) else whole
    one_sided, single = single.index[single["overlap"].isna()], single.dropna(subset="overlap")
    judged, higher = single["strata"] > 0, single["higher"]
    differs = ~higher.between(APART, 1 - APART)
    differs &= higher.notna() | (single["overlap"] < LITTLE_OVERLAP)
    apart = single[~judged & differs]
    gap = (
        f"At {point.title}, the {whole['rate'].upper()} of '{whole['group']}' is "
        f"{number(whole['gap'], 'fmr')} points above that of '{whole['reference']}'"
    )
    if len(named):
        gap += (
            f": {_points(shown, 'accounted')} points go with {_described(shown)}, and among pairs "
            f"of similar {shown.name} {_points(shown, 'remainder')} remain"
        )
    sentences = [f"{gap}."]
    if len(apart):
        sentences.append(
            f"The gap cannot be told apart from {_each(apart)}, in which the two groups' photos "
            "overlap too little to be compared."
        )
    if len(named) > 1:
        sentences.append(f"It also goes with {_each(named.iloc[1:])}, taken alone.")
    if named.empty and judged.any():
        alone = " alone" if len(single) > 1 else ""
        sentences.append(f"It is not shown to go with {_any_of(single.index[judged])}{alone}.")
    if named.empty and len(few := single.index[~judged].difference(apart.index)):
        sentences.append(f"Too few people have similar pairs to judge {_any_of(few)}.")
    if len(one_sided):
        sentences.append(f"Only one of the two groups has any values of {_any_of(one_sided)}.")
    if whole["strata"] and len(single) and (len(single) > 1 or named.empty):
        together = {1: "that", 2: "both conditions"}.get(
            len(single), f"all {len(single)} conditions"
        )
        part = f"{_points(whole, 'accounted')} points are accounted for and " if named.empty else ""
        sentences.append(f"With {together}, {part}{_points(whole, 'remainder')} remain.")
    if NOTABLE <= shown["left_out"] < 1:
        sentences.append(
            f"What remains leaves out {percent(shown['left_out'])} of the group's pairs, for "
            "want of enough like them in both groups."
        )
    if judged.any():
        sentences += [ASSOCIATION if first else AGAIN]
    if "brightness" in rows.index:
        sentences += [SKIN_TONE if first else "Brightness partly measures skin tone."]
    return CauseFinding(
        rate=whole["rate"],
        target_fmr=whole["target_fmr"],
        threshold=whole["threshold"],
        group=whole["group"],
        reference=whole["reference"],
        gap=whole["gap"],
        condition=named.index[0] if len(named) else None,
        accounted=shown["accounted"],
        remainder=shown["remainder"],
        left_out=shown["left_out"],
        leaning=_leaning(shown) if len(named) else "",
        judged=tuple(single.index[judged]),
        inseparable=tuple(apart.index),
        text=" ".join(sentences),
    )


def _points(row: pd.Series, name: str) -> str:
    value, low, high = (row[f"{name}{end}"] for end in ("", "_low", "_high"))
    limits = "" if math.isnan(low) else f" ({number(low, 'fmr')} to {number(high, 'fmr')})"
    return number(value, "fmr") + limits


def _each(rows: pd.DataFrame) -> str:
    return listed([_described(row) for _, row in rows.iterrows()])


def _any_of(names: pd.Index) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
