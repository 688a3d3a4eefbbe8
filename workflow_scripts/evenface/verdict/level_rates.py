"""Which calibrator gives the groups the most equal false match rates."""

from typing import Any, NamedTuple

from evenface.calibrators.catalogue import entry_of
from evenface.core.names import BASELINE
from evenface.core.results import Results, Where
from evenface.groups import ALL, NOT_IN_GAPS
from evenface.verdict.allowances import TOLERATED, widened
from evenface.verdict.harms import (
    demands,
    demands_text,
    fmr_supported,
    from_to,
    harms_of,
    harms_text,
    steadiest_target,
)
from evenface.wording import calibrator_label, factor, listed, percent

MOST_FNMR = 2.0
"""The most that a method may multiply everyone's FNMR by. Tossing a coin would level FMR too."""
_LEVEL_ALREADY = f" No group is measured at over {TOLERATED:g} times that target as it is."


class _Rates(NamedTuple):
    worst_fmr: float
    fnmr: float


def choose_for_level_rates(results: Results, others: list[str]) -> dict[str, Any]:
    """Return the best of the calibrators that clearly level FMR; `recommended` is None without any.

    Those within `TOLERATED` times the lowest worst-group FMR count as equally level. Among them,
    one that needs no groups in use comes first, and then the lowest FNMR.
    """
    where = Where(steadiest_target(results))
    points = {name: results.points(name, where) for name in (BASELINE, *others)}
    named = [group for group in results.groups if group not in NOT_IN_GAPS]
    # One false match among a tiny group's few pairs would make any method look the least level.
    groups = [g for g in named if any(fmr_supported(own)[g] for own in points.values())] or named
    rates = {n: _Rates(own["fmr"][groups].max(), own["fnmr"][ALL]) for n, own in points.items()}
    raised = [
        group for group in groups if points[BASELINE]["fmr"][group] > TOLERATED * where.target
    ]

    def levels(name: str) -> bool:
        changes = (results.change(name, "fmr", where.target, group) for group in raised)
        looks = len(others) * len(groups)
        costly = results.change(name, "fnmr", where.target).ci_low > 0
        return (
            any(one.supported != 0 and widened(one, looks).ci_high < 0 for one in changes)
            and TOLERATED * rates[name].worst_fmr < rates[BASELINE].worst_fmr
            and results.at_target(where.target, name).instead is None
            and not (costly and rates[name].fnmr > MOST_FNMR * rates[BASELINE].fnmr)
        )

    def best(names: list[str]) -> str:
        enough = TOLERATED * max(min(rates[name].worst_fmr for name in names), where.target)
        return min(
            (name for name in names if rates[name].worst_fmr <= enough),
            key=lambda name: (entry_of(name).needs_groups_to_predict, rates[name].fnmr),
        )

    better, beta = [name for name in others if levels(name)], rates[BASELINE]
    found = {"clearly_better": better, "target_fmr": where.target, "beta": beta._asdict()}
    found["left_out"] = left_out = [group for group in named if group not in groups]
    if not better:
        text = f"No calibrator clearly levels the groups' FMRs at {where.title}."
        if raised:
            text += _advice(results, others)
        elif not (points[BASELINE]["fmr"][left_out] > TOLERATED * where.target).any():
            text += _LEVEL_ALREADY
        text += _without("That", left_out)
        return found | {"recommended": None, "harms": [], "text": text}
    chosen = best(better)
    own, harms = rates[chosen], list(harms_of(results, chosen))
    text = (
        f"For equal false match rates, use {calibrator_label(chosen)}. At {where.title}, it takes "
        f"the worst group's FMR {from_to(beta.worst_fmr, own.worst_fmr)}, which is "
        f"{factor(own.worst_fmr / where.target)} times the target, and FNMR "
        f"{from_to(beta.fnmr, own.fnmr)}."
        f"{harms_text(results, chosen, harms, 'It harms')}{demands_text(chosen)}"
    )
    text += _without("The worst FMR", left_out)
    blind = [name for name in better if not entry_of(name).needs_groups_to_predict]
    if blind and chosen not in blind:
        text += (
            f" Without groups, {calibrator_label(best(blind))} does best, with a worst "
            f"FMR of {percent(rates[best(blind)].worst_fmr)}."
        )
    found |= {"recommended": chosen, **own._asdict(), **demands(chosen)}
    return found | {"harms": harms, "text": text}


def _without(subject: str, left_out: list[str]) -> str:
    names = [f"'{group}'" for group in left_out]
    return f" {subject} leaves out {listed(names)}, with too few pairs to tell." if names else ""


def made_for_levelling(results: Results) -> str:
    """Return the method that is made for equal FMR. `level` needs embeddings."""
    return "level" if results.cosine else "gst"


def _advice(results: Results, others: list[str]) -> str:
    """Name the method that is made for equal FMR, if it was not tried or did nothing."""
    made_for_it = made_for_levelling(results)
    if made_for_it not in others:
        return f" `{made_for_it}` is made for that: add it to `calibrators`."
    if results.cosine and results.get("level", "delta_log_loss").value == 0:
        return " Level found no gap beyond chance among its people, so it is the same as beta."
    return ""
