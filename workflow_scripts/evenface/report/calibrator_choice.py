"""Which calibrator to use, allowing for how many were compared."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from evenface.calibrators.catalogue import entry_of
from evenface.exhibits.display_names import calibrator_label
from evenface.exhibits.findings import INLINE, OPTIONAL
from evenface.report.calibrator_harms import (
    CalibratorHarm,
    Demands,
    demands,
    demands_text,
    from_to,
    harms_of,
    harms_text,
    not_advised,
    steadiest_target,
)
from evenface.report.level_rates import LevellingChoice, choose_for_level_rates
from evenface.study.allowances import bonferroni_interval
from evenface.study.results import Results, Value
from evenface.util.groups import ALL, NOT_IN_GAPS
from evenface.util.names import BASELINE
from evenface.util.wording import number


@dataclass(frozen=True)
class LogLossChange:
    """The change from beta's log loss. Its interval allows for the number compared."""

    value: float
    ci_low: float
    ci_high: float


@dataclass(frozen=True, kw_only=True)
class CalibratorChoice:
    """The calibrator for the lowest log loss, and in `for_level_rates` that for equal FMR."""

    recommended: str | None
    """None if there is nothing to compare."""
    clearly_better: Sequence[str] = ()
    log_loss_change: LogLossChange | None = field(default=None, metadata=OPTIONAL)
    harms: Sequence[CalibratorHarm] = ()
    text: str
    """It tells of both choices."""
    demands: Demands | None = field(default=None, metadata=INLINE)
    for_level_rates: LevellingChoice | None = None


def choose_calibrator(results: Results) -> CalibratorChoice:
    """Return which calibrator to use, for each of the two aims."""
    others = [name for name in results.calibrators if name != BASELINE]
    if BASELINE not in results.calibrators or not others:
        text = "No calibrator is recommended: that takes beta and at least one other to compare."
        return CalibratorChoice(recommended=None, text=text)
    choice = _for_log_loss(results, others)
    if not results.has_gaps:
        return choice
    level, text = choose_for_level_rates(results, others), choice.text
    if level.recommended is None:
        text += f" {level.text}"
    elif level.recommended == choice.recommended:
        text += " It is also the choice for equal false match rates."
    else:
        text = (
            f"The choice depends on your aim. {level.text} For the best probabilities: "
            f"{text[0].lower()}{text[1:]}"
        )
    return replace(choice, text=text, for_level_rates=level)


def _for_log_loss(results: Results, others: list[str]) -> CalibratorChoice:
    """Return the calibrator that clearly beats beta's log loss with least harm, or else beta."""
    gains = {
        name: bonferroni_interval(results.get(name, "delta_log_loss"), len(others))
        for name in others
    }
    better = [
        name
        for name in others
        if gains[name].ci_high < 0 and not results.get(name, "delta_auroc").ci_high < 0
    ]
    advisable = [name for name in better if not entry_of(name).needs_groups_to_predict]
    if not advisable:
        unless = " without each person's group" if better else ""
        text = (
            f"No calibrator is clearly better than beta{unless} ({len(others)} compared), so keep "
            "beta. It turns scores into probabilities, and leaves the gaps between groups as they "
            f"are.{not_advised(better)}"
        )
        return CalibratorChoice(
            recommended=BASELINE,
            clearly_better=tuple(better),
            text=text,
            demands=demands(results, BASELINE),
        )
    harms = {name: tuple(harms_of(results, name)) for name in advisable}
    chosen = min(
        advisable,
        key=lambda name: (len({harm.group for harm in harms[name]}), gains[name].value),
    )
    gain = gains[chosen]
    return CalibratorChoice(
        recommended=chosen,
        clearly_better=tuple(better),
        log_loss_change=LogLossChange(gain.value, gain.ci_low, gain.ci_high),
        harms=harms[chosen],
        text=_recommendation(results, chosen, gain, len(others), harms[chosen]),
        demands=demands(results, chosen),
    )


def _recommendation(
    results: Results, name: str, gain: Value, compared: int, harms: Sequence[CalibratorHarm]
) -> str:
    losses = [number(results.get(m, "log_loss").value, "log_loss") for m in (BASELINE, name)]
    limits = " to ".join(number(limit, "delta_log_loss") for limit in (gain.ci_low, gain.ci_high))
    allowance = f", allowing for the {compared} compared" if compared > 1 else ""
    point = results.at_target(steadiest_target(results), name)
    before, after = (results.points(method, point) for method in (BASELINE, name))
    groups = [group for group in results.groups if group not in NOT_IN_GAPS]
    text = (
        f"Use {calibrator_label(name)}. Against beta it takes log loss from {losses[0]} to "
        f"{losses[1]} (a change of {limits}{allowance}). At "
        f"{point.title}, FNMR goes {from_to(before['fnmr'][ALL], after['fnmr'][ALL])}"
    )
    if results.has_gaps:
        worst = (points["fmr"][groups].max() for points in (before, after))
        text += f" and the worst group's FMR {from_to(*worst)}"
    lead = "Every clearly better method harms a group: this one harms"
    return f"{text}.{harms_text(results, name, harms, lead)}{demands_text(results, name)}"
