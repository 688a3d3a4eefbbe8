"""What a named group's gap goes with, from `explanations.csv`."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from evenface.core.results import Results, Where
from evenface.datasets.breakdowns import HIGHEST, LOWEST, WORSE
from evenface.groups import ALL
from evenface.wording import listed, number, percent

SKIN_TONE = (
    "Measured brightness partly measures skin tone, so what goes with it may be the very bias in "
    "question."
)
BY_SKIN_TONE = (
    "Brightness partly measures skin tone, so a gap by brightness may be one by skin tone."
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


def is_by_brightness(attribute: str) -> bool:
    """Tell whether an entry of `report_by` has brightness among its columns."""
    return "brightness" in attribute.split(", ")


def split_gaps(results: Results) -> Iterator[tuple[Where, pd.DataFrame]]:
    """Yield the rows of each gap, by condition, for each threshold in turn."""
    for where in results.wheres:
        for _, rows in where.of(results.tables["explanations"]).groupby("rate"):
            yield where, rows.set_index("condition")


def causes(results: Results) -> Iterator[dict[str, Any]]:
    """Yield a finding for each rate and named group, at the first threshold that names it."""
    told: set[tuple] = set()
    for where, rows in split_gaps(results):
        if (subject := tuple(rows.loc[ALL, ["rate", "group"]])) not in told:
            yield _cause(where, rows, first=not told)
            told.add(subject)


def causes_at(results: Results, where: Where) -> list[dict[str, Any]]:
    """Return a finding for each rate whose gap names a group at this threshold."""
    gaps = where.of(results.tables["explanations"]).groupby("rate")
    return [_cause(where, rows.set_index("condition"), first=True) for _, rows in gaps]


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
    return (
        HIGHEST
        if row["higher"] > 0.5 + LEANING
        else LOWEST
        if row["higher"] < 0.5 - LEANING
        else ""
    )


def _described(row: pd.Series) -> str:
    return {HIGHEST: "higher ", LOWEST: "lower ", "": ""}[_leaning(row)] + str(row.name)


def _cause(where: Where, rows: pd.DataFrame, first: bool) -> dict[str, Any]:
    whole, single, named = rows.loc[ALL], rows.drop(ALL), named_conditions(rows)
    shown = named.iloc[0] if len(named) else whole
    one_sided, single = single.index[single["overlap"].isna()], single.dropna(subset="overlap")
    judged, higher = single["strata"] > 0, single["higher"]
    differs = ~higher.between(APART, 1 - APART)
    differs &= higher.notna() | (single["overlap"] < LITTLE_OVERLAP)
    apart = single[~judged & differs]
    gap = (
        f"At {where.title}, the {whole['rate'].upper()} of '{whole['group']}' is "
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
        alone = " alone" * (len(single) > 1)
        sentences.append(f"It is not shown to go with {_any_of(single.index[judged])}{alone}.")
    if named.empty and len(few := single.index[~judged].difference(apart.index)):
        sentences.append(f"Too few people have similar pairs to judge {_any_of(few)}.")
    if len(one_sided):
        sentences.append(f"Only one of the two groups has any values of {_any_of(one_sided)}.")
    if whole["strata"] and len(single) and (len(single) > 1 or named.empty):
        together = {1: "that", 2: "both conditions"}.get(
            len(single), f"all {len(single)} conditions"
        )
        part = f"{_points(whole, 'accounted')} points are accounted for and " * named.empty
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
    keys = "rate", "target_fmr", "threshold", "group", "reference", "gap"
    return whole[list(keys)].to_dict() | {
        "condition": named.index[0] if len(named) else None,
        **shown[["accounted", "remainder", "left_out"]].to_dict(),
        "leaning": _leaning(shown) if len(named) else "",
        "judged": list(single.index[judged]),
        "inseparable": list(apart.index),
        "text": " ".join(sentences),
    }


def _points(row: pd.Series, name: str) -> str:
    value, low, high = (row[f"{name}{end}"] for end in ("", "_low", "_high"))
    limits = "" if math.isnan(low) else f" ({number(low, 'fmr')} to {number(high, 'fmr')})"
    return number(value, "fmr") + limits


def _each(rows: pd.DataFrame) -> str:
    return listed([_described(row) for _, row in rows.iterrows()])


def _any_of(names: pd.Index) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
