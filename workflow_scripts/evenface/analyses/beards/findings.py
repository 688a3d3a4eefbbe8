"""A beard study's four answers, and the table and picture beside them on the first screen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from evenface.exhibits.answers import NO_CHANGE, NO_PROOF, Answer, Answers, NamedGroup
from evenface.exhibits.disparities import (
    FMR,
    FNMR,
    WRONG_MATCH,
    WRONG_REJECTION,
    Disparity,
    rates_by_group,
)
from evenface.exhibits.disparity_words import with_range
from evenface.exhibits.group_rates import GroupRates
from evenface.exhibits.standalone import Evidence, StandaloneResults, StandaloneStudy
from evenface.stats.sample_size import RATIO
from evenface.study.allowances import clearly_above
from evenface.study.results import Value
from evenface.util.groups import ALL
from evenface.util.wording import one_in, one_way, rough_percent, sentence, threshold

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


@dataclass(frozen=True, kw_only=True)
class NamedBeardGroup(NamedGroup):
    """A group with a raised FMR in some category of its pairs."""

    overall: bool
    """False if only some of its categories are raised, and not all its pairs together."""


@dataclass(frozen=True, kw_only=True)
class BeardAnswers(Answers):
    """The answers of one beard study."""

    named: Sequence[NamedBeardGroup] = ()
    beard_study: str
    category: str | None
    """The category of pairs that they tell of, if any is raised."""


def answers(results: StandaloneResults) -> StandaloneStudy:
    """Return a study's answers, which lead the report in a run that audits no data set."""
    study = Beards(
        dataset=results.dataset,
        model=results.model,
        name=results.name,
        reference_group=results.shown_group(results.settings["reference_group"]),
        target_fmr=results.settings["fmr"],
        rates=results.tables["beard_fmr"],
    )
    answered = _answer(study)
    return StandaloneStudy(
        answers=answered,
        topic=f"by beard ({study.name})",
        evidence=lambda: _evidence(study, answered, results.tables["counts"]),
    )


def _answer(study: Beards) -> BeardAnswers:
    """Return the answers on the category whose FMR is highest among those clearly raised."""
    rates = study.rates.set_index(["group", "category"])
    reference = rates.loc[study.reference_group, ALL]
    raised, against = _raised(rates, (study.reference_group, ALL))
    if raised and (whole := (raised[0][0], ALL)) in raised and _stands_for_group(rates, raised[0]):
        raised.insert(0, whole)
    who, how_much, why, what_to_do = (
        _gap(rates, raised[0], against) if raised else _no_gap(study, rates)
    )
    named = tuple(
        NamedBeardGroup(
            kind=FMR,
            attribute="group",
            group=group,
            leads=group == raised[0][0],
            overall=(group, ALL) in raised,
        )
        for group in dict.fromkeys(group for group, _ in raised)
    )
    return BeardAnswers(
        dataset=study.dataset,
        model=study.model,
        who=who,
        how_much=how_much,
        why=why,
        what_to_do=what_to_do,
        named=named,
        target_fmr=study.target_fmr,
        threshold=reference["threshold"],
        beard_study=study.name,
        category=raised[0][1] if raised else None,
    )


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
    for candidates in (limits[limits.index.get_level_values("category") == ALL], limits):
        if len(candidates) and (raised := above(candidates.idxmin(), len(rates) ** 2)):
            top = raised[0][0]
            return [key for key in raised if key in (raised[0], (top, ALL))], candidates.idxmin()
    return [], reference


def _other_beards(rates: pd.DataFrame, key: Key) -> pd.DataFrame:
    """Return the group's other categories that have the pairs to support a rate."""
    group, category = key
    return rates.loc[group].drop([ALL, category]).query("supported == 1")


def _stands_for_group(rates: pd.DataFrame, key: Key) -> bool:
    """Tell whether a category is all that was measured of its group, and so explains nothing."""
    above_group = clearly_above(_rate(rates.loc[key]), rates["ci_high"][key[0], ALL], 1)
    return _other_beards(rates, key).empty and not above_group


def _rate(row: pd.Series) -> Value:
    return Value(row[FMR], ci_low=row["ci_low"], ci_high=row["ci_high"])


def beards_of(category: str) -> str:
    """Return a category of pairs in words, such as `no beard and a full beard`. `all` has none."""
    if category == ALL:
        return ""
    first, second = (AREAS[area] for area in category.split("-"))
    return f"{first} on both" if first == second else f"{first} and {second}"


def _wearing(category: str) -> str:
    return "" if category == ALL else f" in pairs of photos with {beards_of(category)}"


def _gap(rates: pd.DataFrame, raised: Key, against: Key) -> list[Answer]:
    group, category = raised
    row, categories = rates.loc[raised], rates.loc[group]
    how = "most often" if row[FMR] >= rates[FMR].max() else "more often than others"
    who = f"people in the group '{group}' are mistaken for one another {how}{_wearing(category)}"
    told = [row[FMR], rates[FMR][against]]
    way = one_way(told)
    amount = (
        f"There, {WRONG_MATCH.how_often(row[FMR], told)}, against {way(rates[FMR][against])} "
        f"for everyone in '{against[0]}'{_wearing(against[1])}."
    )
    others = _other_beards(rates, raised)
    lower = others[[clearly_above(_rate(row), high, len(categories)) for high in others["ci_high"]]]
    if category != ALL and len(lower):
        lowest = str(lower[FMR].idxmin())
        why = (
            f"It goes with facial hair: in the same group, the rate is "
            f"{way(lower[FMR][lowest])}{_wearing(lowest)}."
        )
    else:
        why = "Facial hair is not shown to explain it, and this study measured nothing else."
    return [
        Answer(sentence(who)),
        Answer(amount, (with_range(_rate(row), told),)),
        Answer(why),
        Answer(sentence(WRONG_MATCH.safeguard)),
    ]


def _no_gap(study: Beards, rates: pd.DataFrame) -> list[Answer]:
    reference = study.reference_group
    fmr = rates.loc[(reference, ALL), FMR]
    groups = rates.xs(ALL, level="category")["ci_high"]
    advice = sentence(NO_CHANGE)
    if not rates["supported"].all() or rates["ci_high"].max() > RATIO * fmr:
        advice = "Test more people, since this study could well have missed a gap."
    highest = one_way(told := [fmr, groups.max()])(groups.max())
    limit = f"A group's true rate could be as high as {highest} ('{groups.idxmax()}')."
    who = "No group or kind of beard is shown to be mistaken for someone else more often."
    amount = f"In '{reference}', which sets the threshold, {WRONG_MATCH.how_often(fmr, told)}."
    return [
        Answer(who, (NO_PROOF,)),
        Answer(amount, (limit,)),
        Answer("No gap was found, so there is none to explain."),
        Answer(advice),
    ]


def uneven_loss(counts: pd.DataFrame) -> list[str]:
    """Return a warning, if a group's share of photos left out is clearly above another's."""
    if not counts["left_out_more"].any():
        return []
    shares = counts.set_index("group")
    most = shares.loc[shares["left_out_more"] == 1, "left_out"].idxmax()
    least = shares["left_out_high"].idxmin()
    high, low = (rough_percent(shares["left_out"][group]) for group in (most, least))
    return [
        f"The study leaves out more of some groups' photos than of others': {high} in '{most}', "
        f"against {low} in '{least}'. The kept photos may not stand for their group."
    ]


def _evidence(study: Beards, answers: BeardAnswers, counts: pd.DataFrame) -> Evidence:
    rates, by_category = _by_group(study, answers), _by_category(study, answers)
    pairs = rates.counts["Impostor pairs"]
    return Evidence(
        tables=[rates.table(), by_category.table("categories")],
        panels=by_category.panels(),
        tested=f"{len(pairs)} {'groups' if len(pairs) > 1 else 'group'}, by kind of beard",
        impostors=f"{pairs.sum():,.0f} pairs, within groups",
        facts={
            "Threshold": f"One for everyone, {threshold(answers.threshold)}. It was set for "
            f"{one_in(study.target_fmr)} wrong matches in '{study.reference_group}'.",
            "Impostors": f"All {pairs.sum():,.0f} pairs of different people within a group, among "
            "the photos whose kind of beard is known. Attacks such as masks were not tested.",
            "Left out": f"{(counts['photos'] - counts['kept']).sum():,.0f} of "
            f"{counts['photos'].sum():,.0f} photos, which show no face or no sure kind of beard.",
        },
        cautions=uneven_loss(counts),
    )


def _by_group(study: Beards, answers: BeardAnswers) -> GroupRates:
    """Return each group's overall rates. A group is marked only if its overall FMR is raised."""
    rows = study.rates[study.rates["category"] == ALL].set_index("group")
    named = [named.group for named in answers.named if named.overall]
    return _group_rates(rows, named, "Group")


def _by_category(study: Beards, answers: BeardAnswers) -> GroupRates:
    """Return the rates of each category, in the group that is named first or else the reference."""
    group = answers.named[0].group if answers.named else study.reference_group
    rows = study.rates[study.rates["group"] == group]
    rows = rows.set_index(rows["category"].map(_label))
    named = [_label(answers.category)] if answers.category else []
    return _group_rates(rows, named, f"beard, in '{group}'")


def _label(category: str) -> str:
    return beards_of(category) or ALL


def _group_rates(rows: pd.DataFrame, named: Sequence[str], heading: str) -> GroupRates:
    rows = rows.rename(columns={"ci_low": "fmr_low", "ci_high": "fmr_high"})
    disparities = [
        Disparity(kind=WRONG_MATCH, rates=rates_by_group(rows, FMR), named=named),
        Disparity(kind=WRONG_REJECTION, rates=rates_by_group(rows, FNMR, "fnmr_supported")),
    ]
    counts = {"Impostor pairs": rows["pairs"], "Genuine pairs": rows["genuine"]}
    return GroupRates(disparities, counts, heading)
