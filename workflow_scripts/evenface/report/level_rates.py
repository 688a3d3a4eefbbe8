"""Which calibrator gives the groups the most equal false match rates."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from evenface.calibrators.catalogue import entry_of
from evenface.exhibits.display_names import calibrator_label
from evenface.exhibits.findings import INLINE
from evenface.report.calibrator_harms import (
    CalibratorHarm,
    Demands,
    demands,
    demands_text,
    fmr_supported,
    from_to,
    harms_of,
    harms_text,
    not_advised,
    steadiest_target,
)
from evenface.stats.standing import ABOVE
from evenface.study.allowances import TOLERATED, bonferroni_interval
from evenface.study.results import OperatingPoint, Results
from evenface.util.groups import ALL, NOT_IN_GAPS
from evenface.util.names import BASELINE, RAW
from evenface.util.wording import factor, listed

MOST_FNMR = 2.0
"""The most that a method may multiply everyone's FNMR by. Tossing a coin would level FMR too."""
_LEVEL_ALREADY = f" No group is measured at over {TOLERATED:g} times that target as it is."


@dataclass(frozen=True)
class LevelRates:
    """The two rates that levelling trades against each other. `fnmr` is everyone's."""

    worst_fmr: float
    fnmr: float


@dataclass(frozen=True, kw_only=True)
class LevellingChoice:
    """The calibrator for equal FMR. Without one to recommend, there are no `rates` or `demands`."""

    clearly_better: Sequence[str]
    target_fmr: float
    beta: LevelRates
    left_out: Sequence[str]
    """The groups with too few pairs to count in the worst FMR."""
    recommended: str | None = None
    rates: LevelRates | None = field(default=None, metadata=INLINE)
    demands: Demands | None = field(default=None, metadata=INLINE)
    harms: Sequence[CalibratorHarm] = ()
    text: str


def choose_for_level_rates(results: Results, others: list[str]) -> LevellingChoice:
    """Return the best of the calibrators that clearly level FMR; `recommended` is None without any.

    Those within `TOLERATED` times the lowest worst-group FMR count as equally level. Among them,
    the lowest FNMR decides. One that needs a person's group in use is never recommended.
    """
    point = OperatingPoint(steadiest_target(results))
    points = {name: results.points(name, point) for name in (BASELINE, *others)}
    named = [group for group in results.groups if group not in NOT_IN_GAPS]
    # One false match among a tiny group's few pairs would make any method look the least level.
    groups = [g for g in named if any(fmr_supported(rows)[g] for rows in points.values())] or named
    rates = {
        name: LevelRates(rows["fmr"][groups].max(), rows["fnmr"][ALL])
        for name, rows in points.items()
    }
    raised = [
        group for group in groups if points[BASELINE]["fmr"][group] > TOLERATED * point.target
    ]

    raw = results.points(RAW, point)
    gap_is_clear = "fmr_standing" in raw and (raw["fmr_standing"] == ABOVE).any()

    def levels(name: str) -> bool:
        changes = (results.change(name, "fmr", point.target, group) for group in raised)
        looks = len(others) * len(groups)
        costly = results.change(name, "fnmr", point.target).ci_low > 0
        falls = any(c.supported != 0 and bonferroni_interval(c, looks).ci_high < 0 for c in changes)
        # A calibrator is judged on fewer pairs, which may not prove a small group's fall.
        closes = gap_is_clear and rates[name].worst_fmr <= TOLERATED * point.target
        return (
            (falls or closes)
            and TOLERATED * rates[name].worst_fmr < rates[BASELINE].worst_fmr
            and results.at_target(point.target, name).instead is None
            and not (costly and rates[name].fnmr > MOST_FNMR * rates[BASELINE].fnmr)
        )

    def best(names: list[str]) -> str:
        enough = TOLERATED * max(min(rates[name].worst_fmr for name in names), point.target)
        return min(
            (name for name in names if rates[name].worst_fmr <= enough),
            key=lambda name: rates[name].fnmr,
        )

    better, beta = [name for name in others if levels(name)], rates[BASELINE]
    left_out = tuple(group for group in named if group not in groups)
    choice = partial(
        LevellingChoice,
        clearly_better=tuple(better),
        target_fmr=point.target,
        beta=beta,
        left_out=left_out,
    )
    advisable = [name for name in better if not entry_of(name).needs_groups_to_predict]
    if not advisable:
        text = f"No calibrator clearly levels the groups' FMRs at {point.title}"
        text += " without each person's group." if better else "."
        text += not_advised(better)
        if raised:
            text += _advice(results, others)
        elif not (points[BASELINE]["fmr"][list(left_out)] > TOLERATED * point.target).any():
            text += _LEVEL_ALREADY
        text += _without("That", left_out)
        return choice(text=text)
    chosen = best(advisable)
    after, harms = rates[chosen], tuple(harms_of(results, chosen))
    text = (
        f"For equal false match rates, use {calibrator_label(chosen)}. At {point.title}, it takes "
        f"the worst group's FMR {from_to(beta.worst_fmr, after.worst_fmr)}, which is "
        f"{factor(after.worst_fmr / point.target)} times the target, and FNMR "
        f"{from_to(beta.fnmr, after.fnmr)}."
        f"{harms_text(results, chosen, harms, 'It harms')}{demands_text(results, chosen)}"
    )
    text += _without("The worst FMR", left_out)
    text += not_advised(better)
    return choice(
        recommended=chosen, rates=after, demands=demands(results, chosen), harms=harms, text=text
    )


def _without(subject: str, left_out: Sequence[str]) -> str:
    names = [f"'{group}'" for group in left_out]
    return f" {subject} leaves out {listed(names)}, with too few pairs to tell." if names else ""


def _advice(results: Results, others: list[str]) -> str:
    """Name the method that is made for equal FMR, if it was not tried or did nothing."""
    if not results.cosine:
        return ""
    if "level" not in others:
        return " `level` is made for that: add it to `calibrators`."
    if results.get("level", "delta_log_loss").value == 0:
        return " Level found no gap beyond chance among its people, so it is the same as beta."
    return ""
