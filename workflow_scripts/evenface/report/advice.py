"""The answer to "what to do?". It speaks of what is done for everyone, never for one group."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evenface.calibrators.catalogue import entry_of
from evenface.exhibits.answers import NO_CHANGE, Answer, Fix, Step
from evenface.exhibits.disparities import FMR, FNMR, WRONG_MATCH, Disparity, Reasons
from evenface.exhibits.display_names import calibrator_label
from evenface.exhibits.findings import ModelChoice
from evenface.exhibits.outcomes import GateOutcome
from evenface.report.calibrator_effect import CalibratorEffect
from evenface.report.gate import GateResult
from evenface.report.headline import Headline
from evenface.report.level_rates import LevellingChoice
from evenface.report.study_verdict import StudyVerdict
from evenface.stats.standing import compared
from evenface.study.allowances import TOLERATED
from evenface.study.results import Results
from evenface.util.groups import ALL
from evenface.util.names import BASELINE, RAW
from evenface.util.wording import MORE_PAIRS, quoted, sentence

PROXY = (
    "The calibrator is not told anyone's group in use, but it learns a proxy for the groups from "
    "the faces: check that you may use one."
)
STRICTER = "A stricter threshold for everyone cuts wrong matches too, and rejects more people."


@dataclass(frozen=True, kw_only=True)
class RunVerdict:
    """All that advice on one study may depend on: every study, the choice of model, the gate."""

    studies: Sequence[StudyVerdict]
    models: Sequence[ModelChoice] = ()
    gate: GateResult | None = None

    def study(self, dataset: str, model: str) -> StudyVerdict:
        """Return the verdict on one model on one data set."""
        return {(study.dataset, study.model): study for study in self.studies}[dataset, model]

    def outcome(self, dataset: str, model: str) -> GateOutcome | None:
        """Return the gate's outcome for one study, if a check concerns it."""
        return self.gate.outcome_of(dataset, model) if self.gate else None


def remedies(results: Results, headline: Headline, reasons: Reasons, run: RunVerdict) -> list[Step]:
    """Return what to do about the leading disparities, with this model."""
    levelling = run.study(results.dataset, results.model).calibrator.for_level_rates
    steps = []
    for disparity in headline.leading:
        remedy = reasons.remedy if disparity in reasons.remedied else None
        calibration = _calibration(results, headline, disparity, levelling)
        steps += [*filter(None, [remedy, calibration])] or [_safeguard(results, disparity)]
    distinct: dict[str, Step] = {}
    for step in steps:
        distinct.setdefault(step.action, step)
    return list(distinct.values())


def more_data(results: Results, headline: Headline) -> Iterator[Step]:
    """Yield what it would take to be sure, for a study in which no gap is clear."""
    if not results.has_gaps:
        yield Step("test again with people of at least two groups, and give each person's group")
        return
    points, needed = results.points(RAW, headline.point), headline.people_needed
    unit = "pairs of different people" if results.nameless else "people"
    further = [f"The table says how many {unit} it would take."] if needed else []
    if results.nameless and any(each.unsure for each in headline.disparities):
        yield Step("test again with a list that says whose photos each pair has")
    elif headline.gap_elsewhere:
        yield Step("test more people at this threshold, since a gap shows at another")
    elif (compared(points)["fmr_supported"] == 0).any() or not points["supported"][ALL]:
        if not needed and (points["impostors"] < points.get("impostors_available", 0)).any():
            unit, further = "pairs of these people", [sentence(MORE_PAIRS)]
        yield Step(f"test more {unit} before relying on this result", further)
    elif needed or any(each.unsure for each in headline.disparities):
        missed = ["This test could well have missed a rate that is twice another."]
        yield Step(f"to be sure, test more {unit}", [*missed, *further] if needed else [])


def in_view_of_run(steps: Sequence[Step], results: Results, run: RunVerdict) -> Sequence[Step]:
    """Return the steps for this model, unless its set-up is in doubt or another is chosen."""
    if run.study(results.dataset, results.model).warnings:
        return [Step("check the test's set-up first, since these results look like a mistake")]
    for choice in run.models:
        if choice.dataset != results.dataset or not choice.choice or choice.choice == results.model:
            continue
        if run.outcome(choice.dataset, choice.choice) != "failed":
            further = ["The choice between the systems says by how much, and who loses by it."]
            return [Step(f"take '{choice.choice}' instead", further)]
    return steps


def in_words(steps: Sequence[Step], gate: GateOutcome | None) -> Answer:
    """Return a sentence of one or two steps, and further ones."""
    if gate == "failed" and not steps:
        return Answer("Do not release it yet, since it does not meet the limits that were set.")
    if gate == "unproven":
        steps = [Step("gather the data to show that it meets the limits"), *steps]
    steps = steps or [Step(NO_CHANGE)]
    text = ", and ".join(step.action for step in steps[:2])
    if len(steps) == 1:
        text += steps[0].effect
    if gate in ("failed", "unproven"):
        text = f"do not release it yet: {text}"
    further = [line for step in steps[:2] for line in step.further]
    for step in steps[2:]:
        further += [sentence(f"also {step.action}"), *step.further]
    return Answer(sentence(text), tuple(further))


def _calibration(
    results: Results, headline: Headline, disparity: Disparity, levelling: LevellingChoice | None
) -> Step | None:
    """Return the use of the calibrator that levels FMR, if it helps the group that is named."""
    if not (disparity.is_of_groups(WRONG_MATCH) and levelling and levelling.recommended):
        return None
    name, group = levelling.recommended, disparity.group
    action = f"adjust the scores with the calibrator {calibrator_label(name)}"
    proxy = [PROXY] if entry_of(name).needs_groups_to_fit or entry_of(name).reads_groups else []
    if (effect := CalibratorEffect.of(results, name, headline.point)) is None:
        price = "Too few pairs show its price at this threshold: see the findings in full."
        return Step(action, [*proxy, price])
    if not effect.after[FMR, group].value < effect.now[FMR, group].value:
        return None
    gains = [effect.from_to(FMR, each) for each in dict.fromkeys([group, effect.worst()])]
    rates = [effect.after[FMR, each] for each in effect.groups]
    highest = max(rate.value for rate in rates if rate.value >= 0)
    # A group with most of the pairs stays near the target, however far it is above the others.
    lowest = min((rate.value for rate in rates if rate.supported == 1), default=0)
    remains = highest > min(TOLERATED * effect.target_fmr, 2 * lowest)
    clause = f", which {'narrows' if remains else 'nearly closes'} the gap"
    if paying := [each for each in effect.groups if effect.clearly_raises(FNMR, each)]:
        clause += f" but rejects more people in {quoted(paying)}"
    further = [*proxy, f"Wrong matches go {' and '.join(gains)}.", *effect.price()]
    return Step(action, further, clause, Fix(name, effect.target_fmr))


def _safeguard(results: Results, disparity: Disparity) -> Step:
    """Return what protects people when nothing that was tested closes a gap."""
    further = [STRICTER] if disparity.kind == WRONG_MATCH else []
    if disparity.is_of_groups(WRONG_MATCH):
        further.append(_why_no_calibrator(results))
    return Step(disparity.kind.safeguard, further)


def _why_no_calibrator(results: Results) -> str:
    if not results.cosine:
        return "With scores alone, no calibrator can close the gap without each person's group."
    if results.calibrators and BASELINE not in results.calibrators:
        return f"No calibrator was judged. Add `{BASELINE}`, which they are compared with."
    if "level" in results.calibrators:
        return "No calibrator tested clearly closes the gap without each person's group."
    return f"The calibrator {calibrator_label('level')} is made for such a gap, and was not tested."
