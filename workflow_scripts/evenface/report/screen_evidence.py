"""The tables, picture and facts that stand beside the first screen's answers."""

import math
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from evenface.exhibits.group_rates import MOST_NAMES, GroupRates, set_for
from evenface.exhibits.standalone import Evidence
from evenface.exhibits.threshold_text import match_rule
from evenface.report.answers import least_sure, told_of
from evenface.report.calibrator_effect import CalibratorEffect
from evenface.report.choice import Choice
from evenface.report.choice_tables import groups_table, panels, ranking_table
from evenface.report.headline import Headline
from evenface.report.summary import StudySummary
from evenface.stats.population import EQUAL, PAIRS, PEOPLE
from evenface.stats.standing import compared
from evenface.study.results import OperatingPoint, Results
from evenface.util.groups import ALL, MIXED, UNKNOWN
from evenface.util.names import RAW
from evenface.util.wording import listed, one_in, rate, rough_percent


def evidence_of(results: Results, study: StudySummary) -> Evidence:
    """Return what stands beside the answers on one data set and model."""
    headline, point = study.headline, study.headline.point
    points = results.points(RAW, point)
    everyone = points.loc[ALL]
    impostors = f"{everyone['impostors']:,.0f} pairs"
    if points["impostors"].get(MIXED):
        impostors += ", within and across groups"
    elif results.has_gaps:
        impostors += ", within groups"
    tested = f"{everyone['people']:,.0f} people"
    if results.nameless:
        tested = f"{everyone['impostors'] + everyone['genuine']:,.0f} pairs of photos"
    if results.has_gaps:
        tested += f" in {len(compared(points))} groups"

    told = [disparity.attribute for disparity in told_of(headline)]
    rates = {name: _rates(results, headline, name) for name in dict.fromkeys(["group", *told])}
    also_told = [] if headline.clear else list(least_sure(headline).values())
    tables = []
    for place, name in enumerate(rates):
        beyond = [headline.beyond_limits.get(each, ()) for each in headline.of(name)]
        rows = [group for groups in beyond for group in groups[:MOST_NAMES]]
        stem, rows = (f"by_{place}", rows) if place else ("groups", [*also_told, *rows])
        tables.append(rates[name].table(stem, rows))
    if (fix := study.answers.fix) and (
        effect := CalibratorEffect.of(results, fix.calibrator, point)
    ):
        tables.append(effect.table([named.group for named in study.answers.named if named.leads]))
    mixed = [each for each in told_of(headline) if each.worse_if_mixed]
    drawn = list(dict.fromkeys([*headline.leading, *mixed, *headline.of("group")]))[:2]
    return Evidence(
        tables=tables,
        panels=[
            GroupRates([each], heading=rates[each.attribute].heading).panels()[0] for each in drawn
        ],
        tested=tested,
        impostors=impostors,
        facts=dict(_facts(results, point)) | dict(headline.facts),
        cautions=study.verdict.caveats,
    )


def _rates(results: Results, headline: Headline, attribute: str) -> GroupRates:
    point, unit = headline.point, "Impostor pairs" if results.nameless else "People"
    points, disparities = results.points(RAW, point, attribute), headline.of(attribute)
    people = points.filter(["people", "genuine_people"]).max(axis=1)
    counts, notes = {unit: points["people"].where(points["people"] > 0, people)}, []
    genuine = points.get("genuine_represented", points["genuine"])
    if (mixed := genuine.get(MIXED, 0)) > 0:
        notes.append(f"Mixed pairs are {rough_percent(mixed / genuine[ALL])} of the genuine pairs.")
    if attribute != "group":
        return GroupRates(disparities, counts, disparities[0].label, " ".join(notes))
    if headline.people_needed:
        counts[f"{unit} needed"] = pd.Series(headline.people_needed)
    if not point.in_use:
        notes.insert(0, f"The threshold is {set_for(point.target)}.")
    return GroupRates(disparities, counts, note=" ".join(notes))


def _weighing(results: Results, points: pd.DataFrame) -> str:
    """Say what everyone's FMR is, where it is not simply the rate over all the impostor pairs."""
    population = results.counting.population if results.counting else PAIRS
    if population == PAIRS or "weight" not in points:
        return ""
    weights = points["weight"].drop(ALL)
    counted = list(weights.index[weights > 0])
    left_out = points["impostors"].drop([ALL, *counted]).loc[lambda pairs: pairs > 0]
    if not counted or (len(counted) == 1 and left_out.empty):
        return ""
    how = {PEOPLE: "by its number of people", EQUAL: "alike"}.get(
        str(population).casefold(), "as the setting 'population' says"
    )
    text = "Everyone's rate of wrong matches is " + (
        f"the mean of the groups' rates, each weighted {how}."
        if len(counted) > 1
        else f"that of '{counted[0]}'."
    )
    kinds = {MIXED: "across two groups", UNKNOWN: "with a person who is not labelled"}
    if len(left_out):
        which = dict.fromkeys(kinds.get(group, "of other groups") for group in left_out.index)
        share = rough_percent(left_out.sum() / points["impostors"][ALL])
        text += f" It leaves out {share} of the impostor pairs: those {listed(list(which))}."
    return text


def _facts(results: Results, point: OperatingPoint) -> Iterator[tuple[str, str]]:
    points = results.points(RAW, point)
    everyone, counting = points.loc[ALL], results.counting
    rule = f"One for everyone: a pair matches when its score is {match_rule(everyone, words=True)}."
    if point.in_use:
        rule += " It was given, and not chosen by this test."
    else:
        rule += f" It was set on these data for {one_in(point.target)} wrong matches overall"
        rule += f" ({rate(point.target)})."
        if point.instead is not None:
            rule += " Tied scores or too few pairs kept it short of that."
    yield "Threshold", rule
    if weighing := _weighing(results, points):
        yield "Everyone", weighing

    counted, available = everyone["impostors"], everyone.get("impostors_available", math.nan)
    pairs = f"The {counted:,.0f} pairs of different people that the data set lists"
    if counted < available:
        pairs = f"{counted:,.0f} of the {available:,.0f} pairs of photos of different people"
    elif counted >= available:
        pairs = f"All {counted:,.0f} pairs of photos of different people"
    if available >= 0 and counting and not counting.every_pair:
        pairs += " in the same part (fold) of the test"
    if across := points["impostors"].get(MIXED, 0):
        pairs += (
            f". {across:,.0f} are across groups, and a group's rate counts only those within it."
        )
    elif results.groups:
        pairs += ", each within one group."
    yield "Impostors", pairs.removesuffix(".") + ". Attacks such as masks were not tested."

    genuine = f"{everyone['genuine']:,.0f} pairs of photos of one person."
    if counting and counting.roles:
        genuine += " Every pair sets a photo on file against one that is to be checked."
    if everyone["failed_share"] > 0:
        genuine += (
            f" The rates leave out {one_in(everyone['failed_share'])} that could not be compared."
        )
    yield "Genuine pairs", genuine


def evidence_of_choice(choice: Choice, of_leader: Evidence) -> Evidence:
    """Put the systems' tables and picture before the tables of the best one."""
    tables = [ranking_table(choice), groups_table(choice)]
    for shown in of_leader.tables:
        title = f"With '{choice.leader}': {shown.table.title[0].lower()}{shown.table.title[1:]}"
        tables.append(replace(shown, table=replace(shown.table, title=title)))
    facts = {**of_leader.facts}
    facts["Threshold"] += f" That is for '{choice.leader}': each system has its own."
    return replace(of_leader, tables=tables, panels=panels(choice), facts=facts)
