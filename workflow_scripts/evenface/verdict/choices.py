"""Which calibrator to use, allowing for how many were compared."""

from typing import Any

from evenface.calibrators.catalogue import entry_of
from evenface.core.names import BASELINE
from evenface.core.results import Results, Value
from evenface.groups import ALL, NOT_IN_GAPS
from evenface.verdict import models
from evenface.verdict.allowances import widened
from evenface.verdict.harms import (
    demands,
    demands_text,
    from_to,
    harms_of,
    harms_text,
    steadiest_target,
)
from evenface.verdict.level_rates import choose_for_level_rates
from evenface.wording import calibrator_label, number


def choose_calibrator(results: Results) -> dict[str, Any]:
    """Return the calibrator for the lowest log loss, and in `for_level_rates` that for equal FMR.

    `text` tells of both.
    """
    others = [name for name in results.calibrators if name != BASELINE]
    if BASELINE not in results.calibrators or not others:
        text = "No calibrator is recommended: that takes beta and at least one other to compare."
        nothing: dict[str, Any] = {
            "recommended": None,
            "clearly_better": [],
            "harms": [],
            "text": text,
        }
        return nothing | {"for_level_rates": None}
    choice = _for_log_loss(results, others)
    level = choose_for_level_rates(results, others) if results.has_gaps else None
    chosen, text = choice["recommended"], choice["text"]
    if level and level["recommended"] not in (None, chosen):
        text = (
            f"The choice depends on your aim. {level['text']} For the best probabilities: "
            f"{text[0].lower()}{text[1:]}"
        )
    elif level and level["recommended"]:
        text += " It is also the choice for equal false match rates."
    elif level:
        text += f" {level['text']}"
    return choice | demands(chosen) | {"text": text, "for_level_rates": level}


def _for_log_loss(results: Results, others: list[str]) -> dict[str, Any]:
    """Return the calibrator that clearly beats beta's log loss with least harm, or else beta."""
    gains = {name: widened(results.get(name, "delta_log_loss"), len(others)) for name in others}
    better = [
        name
        for name in others
        if gains[name].ci_high < 0 and not results.get(name, "delta_auroc").ci_high < 0
    ]
    if not better:
        text = (
            f"No calibrator is clearly better than beta ({len(others)} compared), so keep beta. It "
            "turns scores into probabilities, and leaves the gaps between groups as they are."
        )
        return {"recommended": BASELINE, "clearly_better": [], "harms": [], "text": text}
    harms = {name: list(harms_of(results, name)) for name in better}
    chosen = min(
        better,
        key=lambda name: (
            len({harm["group"] for harm in harms[name]}),
            entry_of(name).needs_groups_to_predict,
            gains[name].value,
        ),
    )
    gain = gains[chosen]
    return {
        "recommended": chosen,
        "clearly_better": better,
        "log_loss_change": {"value": gain.value, "ci_low": gain.ci_low, "ci_high": gain.ci_high},
        "harms": harms[chosen],
        "text": _recommendation(results, chosen, gain, len(others), harms[chosen]),
    }


def _recommendation(
    results: Results, name: str, gain: Value, compared: int, harms: list[dict[str, Any]]
) -> str:
    losses = [number(results.get(m, "log_loss").value, "log_loss") for m in (BASELINE, name)]
    limits = " to ".join(number(limit, "delta_log_loss") for limit in (gain.ci_low, gain.ci_high))
    allowance = f", allowing for the {compared} compared" * (compared > 1)
    where = results.at_target(steadiest_target(results), name)
    before, after = (results.points(method, where) for method in (BASELINE, name))
    groups = [group for group in results.groups if group not in NOT_IN_GAPS]
    text = (
        f"Use {calibrator_label(name)}. Against beta it takes log loss from {losses[0]} to "
        f"{losses[1]} (a change of {limits}{allowance}). At "
        f"{where.title}, FNMR goes {from_to(before['fnmr'][ALL], after['fnmr'][ALL])}"
    )
    if results.has_gaps:
        worst = (points["fmr"][groups].max() for points in (before, after))
        text += f" and the worst group's FMR {from_to(*worst)}"
    lead = "Every clearly better method harms a group: this one harms"
    return f"{text}.{harms_text(results, name, harms, lead)}{demands_text(name)}"


choose_model = models.choose_model
