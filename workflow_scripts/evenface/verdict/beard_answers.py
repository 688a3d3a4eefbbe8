"""The four answers from a study of false matches by beard area, for a run that has no other."""

from typing import Any, NamedTuple

import pandas as pd

from evenface.core.results import Value
from evenface.core.sample_size import RATIO
from evenface.groups import ALL
from evenface.verdict.advice import NO_CHANGE
from evenface.verdict.answers import Answer, gathered, happens
from evenface.verdict.burdens import FMR, clearly_above
from evenface.wording import between, one_in, sentence

AREAS = {"CS": "no beard", "CA": "a chin beard", "S2S": "a full beard"}
Key = tuple[str, str]
"""A group, and a category of its pairs."""


class Beards(NamedTuple):
    """One beard study of one model. `rates` are its rows of `beard_fmr.csv`."""

    dataset: str
    model: str
    name: str
    reference_group: str
    target_fmr: float
    rates: pd.DataFrame


def beard_answer(study: Beards) -> dict[str, Any]:
    """Return the answers on the category whose FMR is highest among those clearly raised."""
    rates = study.rates.set_index(["group", "category"])
    reference = rates.loc[study.reference_group, ALL]
    raised, against = _raised(rates, (study.reference_group, ALL))
    answers = _found(rates, raised[0], against) if raised else _nothing(study, rates)
    groups = dict.fromkeys(group for group, _ in raised)
    return gathered(study.dataset, study.model, answers) | {
        "named": [
            {"kind": FMR, "attribute": "group", "group": group, "leads": group == raised[0][0]}
            | {"overall": (group, ALL) in raised}
            for group in groups
        ],
        "target_fmr": study.target_fmr,
        "threshold": reference["threshold"],
        "fix": None,
        "beard_study": study.name,
        "category": raised[0][1] if raised else None,
    }


def _raised(rates: pd.DataFrame, reference: Key) -> tuple[list[Key], Key]:
    """Return the rows that are clearly above another, the highest first, and that other.

    It is the reference group if any is above that. But the reference may itself be the worst, so
    the best-served group comes next, and then the best-served category, each against the highest.
    """
    rows = list(rates.sort_values(FMR, ascending=False).iterrows())

    def above(level: Key, looks: int) -> list[Key]:
        high = rates["ci_high"][level]
        return [key for key, row in rows if clearly_above(_rate(row), high, looks)]

    if raised := above(reference, len(rates)):
        return raised, reference
    limits = rates["ci_high"].dropna()
    for own in (limits[limits.index.get_level_values("category") == ALL], limits):
        if len(own) and (raised := above(own.idxmin(), len(rates) ** 2)):
            top = raised[0][0]
            return [key for key in raised if key in (raised[0], (top, ALL))], own.idxmin()
    return [], reference


def _rate(row: pd.Series) -> Value:
    return Value(row[FMR], ci_low=row["ci_low"], ci_high=row["ci_high"])


def beards_of(category: str) -> str:
    """Return a category of pairs in words, such as `no beard and a full beard`. `all` has none."""
    if category == ALL:
        return ""
    one, other = (AREAS[area] for area in category.split("-"))
    return f"{one} on both" if one == other else f"{one} and {other}"


def _wearing(category: str) -> str:
    return f" in pairs of photos with {beards_of(category)}" * (category != ALL)


def _found(rates: pd.DataFrame, raised: Key, against: Key) -> list[Answer]:
    group, category = raised
    row, own = rates.loc[raised], rates.loc[group]
    how = "most often" if row[FMR] >= rates[FMR].max() else "more often than others"
    who = f"people in the group '{group}' are mistaken for one another {how}{_wearing(category)}"
    amount = (
        f"There, {happens(FMR, row[FMR])}, against {one_in(rates[FMR][against])} "
        f"for everyone in '{against[0]}'{_wearing(against[1])}."
    )
    others = own.drop([ALL, category]).query("supported == 1")
    lower = others[[clearly_above(_rate(row), high, len(own)) for high in others["ci_high"]]]
    if category != ALL and len(lower):
        lowest = str(lower[FMR].idxmin())
        why = (
            f"It goes with facial hair: in the same group, the rate is "
            f"{one_in(lower[FMR][lowest])}{_wearing(lowest)}."
        )
    else:
        why = "Facial hair is not shown to explain it, and this study measured nothing else."
    return [
        (sentence(who), []),
        (amount, [f"The likely range is {between(row['ci_low'], row['ci_high'])}."]),
        (why, []),
        (f"Have a person check matches in '{group}', and do not count on one rate for all.", []),
    ]


def _nothing(study: Beards, rates: pd.DataFrame) -> list[Answer]:
    reference = study.reference_group
    fmr = rates.loc[(reference, ALL), FMR]
    groups = rates.xs(ALL, level="category")["ci_high"]
    advice = sentence(NO_CHANGE)
    if not rates["supported"].all() or rates["ci_high"].max() > RATIO * fmr:
        advice = "Test more people, since this study could well have missed a gap."
    limit = f"A group's true rate could be as high as {one_in(groups.max())} ('{groups.idxmax()}')."
    return [
        (
            "No group or kind of beard is shown to be mistaken for someone else more often.",
            ["That does not prove that they are treated alike: a test can miss a gap."],
        ),
        (f"In '{reference}', which sets the threshold, {happens(FMR, fmr)}.", [limit]),
        ("No gap was found, so there is none to explain.", []),
        (advice, []),
    ]
