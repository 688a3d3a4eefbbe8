"""What the first screen of the page and `brief.pdf` show. Neither adds anything of its own."""

import datetime
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from evenface.core.names import RAW
from evenface.core.population import PAIRS
from evenface.core.results import Results, Where
from evenface.groups import ALL, MIXED
from evenface.report.exhibits import Table
from evenface.report.group_rates import DOUBTFUL, MOST_BARS, GroupRates, Panel, fix_table
from evenface.report.thresholds import match_rule
from evenface.verdict.advice import fails
from evenface.verdict.beard_answers import Beards
from evenface.verdict.burdens import told_search
from evenface.wording import calibrator_label, one_in, rate, sentence, threshold
from evenface.workflow.plan import EXTERNAL

Summary = Mapping[str, Any]

PICTURE_KEY = (
    "A longer bar is worse, and each chart has its own scale. The thin line is the range in which "
    "the true rate likely lies."
)
TERMS = {
    "Wrong match": "The system takes two different people for one. Its rate among such impostor "
    "pairs is the false match rate, or FMR.",
    "Wrong rejection": "The system does not match two photos of one person. Its rate among such "
    "genuine pairs is the false non-match rate, or FNMR.",
    "Threshold": "The score at which two photos count as a match. A stricter one gives fewer "
    "wrong matches and more wrong rejections.",
    "Calibrator": "A correction of the model's scores, learnt from test data. The model itself "
    "stays as it is.",
}
GATES = {None: "No limits set", True: "Passed: within limits", False: "Failed: outside limits"}


@dataclass
class Front:
    """Plain text throughout. `answers` are as in `summary.json`, and None if nothing is judged."""

    title: str
    date: datetime.date
    warnings: list[str]
    answers: Summary | None
    passed: bool | None
    """The gate's result, if there is a gate."""
    gate_checks: list[str]
    """What fails the gate, or all its checks if it passed."""
    heads: dict[str, str] = field(default_factory=dict)
    """The few facts that go under the title."""
    facts: dict[str, str] = field(default_factory=dict)
    rates: GroupRates | None = None
    panels: list[Panel] = field(default_factory=list)
    fix: Table | None = None
    comparisons: list[str] = field(default_factory=list)
    """For each data set with several models or systems, who gains and who loses."""
    cautions: list[str] = field(default_factory=list)
    others: list[tuple[str, Summary]] = field(default_factory=list)
    """The name and the answers of each further study."""
    lead: str = ""
    """Which study the answers are about and why, if there are several."""

    @property
    def picture_key(self) -> str:
        """The picture's caption."""
        bars = [bar for panel in self.panels for bar in panel.bars]
        named = any(bar.look in ("leading", "named") for bar in bars)
        doubtful = any(bar.text.endswith("†") for bar in bars)
        return PICTURE_KEY + " ✗ Clearly failed more often." * named + f" {DOUBTFUL}" * doubtful


def front_of(
    config: Mapping[str, Any],
    summary: Summary,
    studies: Sequence[Results],
    beards: Sequence[Beards] = (),
) -> Front:
    """Return the first screen. `summary` is what `summarise` made of these studies."""
    report, gate, answers = config["report"], summary["gate"], summary["answers"]
    passed = gate["passed"] if gate else None
    checks = [one["text"] for one in gate["checks"] if one["passed"] == passed] if gate else []
    checks = checks or ([gate["text"]] if gate else [])
    if len(studies) == 1:  # which then needs no name
        checks = [sentence(one.removeprefix(f"{studies[0].subject[:-1]}, ")[:-1]) for one in checks]
    today = datetime.date.today()
    front = Front(report["title"], today, list(summary["warnings"]), answers, passed, checks)
    front.comparisons = [choice["text"] for choice in summary["models"]]
    every = [one["answers"] for one in (*summary["studies"], *summary["beard_studies"])]
    system, population = report.get("system", ""), report.get("population", "")
    if answers:
        place = every.index(answers)
        if studies:
            tested = _of_pairs(front, studies[place], summary["studies"][place], answers)
        else:
            tested = _of_beards(front, beards[place], answers)
        names = [_name(one, report.get("names", {})) for one in every]
        front.others = [own for own in zip(names, every, strict=True) if own[1] != answers]
        if len(studies or beards) > 1:
            reason = "the first that shows a gap" if answers["named"] else "the first"
            if fails(gate, answers["dataset"], answers["model"]):
                reason = "the first that fails the gate"
            front.lead = (
                f"These answers are for {names[place]}. Of the studies here, it is {reason}."
            )
        model = report.get("names", {}).get(answers["model"], answers["model"])
        if model == EXTERNAL:
            given = "scores" if studies and not studies[place].cosine else "embeddings"
            model = f"Not named; tested by its {given}"
        system, population = system or model, f"{population} ({tested})" if population else tested
    judged = config["gate"]["calibrator"] if gate else RAW
    heads = {"System": system, "Tested on": population, **front.heads}
    heads["Date"] = f"{today.day} {today:%B %Y}"
    heads["Gate"] = GATES[passed] + f", with {calibrator_label(judged)}" * (judged != RAW)
    front.heads = {label: text for label, text in heads.items() if text}
    return front


def _name(answers: Summary, names: Mapping[str, str]) -> str:
    model, dataset = (names.get(answers[key], answers[key]) for key in ("model", "dataset"))
    name = dataset if model == EXTERNAL else f"{model} on {dataset}"
    return name + f", by beard ({answers.get('beard_study')})" * ("beard_study" in answers)


def _of_pairs(front: Front, results: Results, study: Summary, answers: Summary) -> str:
    """Fill in what one study shows, and return whom it tested."""
    if answers["target_fmr"] is None:
        where = Where(threshold=answers["threshold"])
    else:
        where = results.at_target(answers["target_fmr"])
    front.rates = drawn = GroupRates.of(results, where, answers)
    if answers["named"] and (attribute := answers["named"][0]["attribute"]) != "group":
        drawn = GroupRates.of(results, where, answers, attribute)
    front.panels = drawn.panels()
    if answers["fix"]:
        front.fix = fix_table(results, answers["fix"], front.rates.ranked("fmr", MOST_BARS))
    front.warnings += study["warnings"]
    front.cautions = list(study["caveats"])
    front.facts = dict(_facts(results, where))
    points, groups = results.points(RAW, where), len(front.rates.ranked("fmr"))
    everyone, across = points.loc[ALL], points["impostors"].get(MIXED)
    scope = ", within and across groups" if across else ", within groups" * bool(results.groups)
    front.heads["Impostors"] = f"{everyone['impostors']:,.0f} pairs{scope}"
    tested = f"{everyone['people']:,.0f} people"
    if results.nameless:
        tested = f"{everyone['impostors'] + everyone['genuine']:,.0f} pairs of photos"
    return tested + f" in {groups} groups" * (groups > 1)


def _facts(results: Results, where: Where) -> Iterator[tuple[str, str]]:
    points = results.points(RAW, where)
    everyone, counting = points.loc[ALL], results.counting
    rule = f"One for everyone: a pair matches when its score is {match_rule(everyone, words=True)}."
    if where.in_use:
        rule += " It was given, and not chosen by this test."
    else:
        rule += f" It was set on these data for {one_in(where.target)} wrong matches overall"
        rule += f" ({rate(where.target)})."
        if where.instead is not None:
            rule += " Tied scores or too few pairs kept it short of that."
        if counting and counting.population != PAIRS:
            rule += " In that rate, the groups weigh as the setting 'population' says."
    yield "Threshold", rule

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
    if "identification" in results.tables:
        row = told_search(results).loc[ALL]
        yield (
            "Searches",
            f"{row['searches']:,.0f} for people who are not among the {row['gallery_size']:,.0f} "
            f"on file, at a threshold of {threshold(row['threshold'])}.",
        )


def _of_beards(front: Front, study: Beards, answers: Summary) -> str:
    front.rates = GroupRates.of_beards(study, answers)
    front.panels = GroupRates.of_beards(study, answers, by_beard=True).panels()
    pairs = front.rates.counts["Impostor pairs"]
    front.heads["Impostors"] = f"{pairs.sum():,.0f} pairs, within groups"
    front.facts = {
        "Threshold": f"One for everyone, {threshold(answers['threshold'])}. It was set for "
        f"{one_in(study.target_fmr)} wrong matches in '{study.reference_group}'.",
        "Impostors": f"All {pairs.sum():,.0f} pairs of different people within a group, among the "
        "photos whose kind of beard is known. Attacks such as masks were not tested.",
    }
    return f"{len(pairs)} group{'s' * (len(pairs) > 1)}, by kind of beard"
