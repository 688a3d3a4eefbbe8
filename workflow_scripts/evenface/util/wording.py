"""How metrics, rates, thresholds and lists are formatted for readers."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from evenface.util.names import DELTA, parts

EMPTY = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"
MOST_QUOTED = 3
COMMON = 0.1
"""From this rate on, a percentage is easier to read than `1 in 40` and its like."""
ONE_IN = re.compile(r"\b\d+ in \d+(?:,\d{3})*")
"""Finds what `one_in` wrote."""
ABOUT, THRESHOLD_DIGITS = "about ", 8
NO_IDENTITIES = (
    "The pairs do not say whose photos they are, so a gap could come from a few people who recur. "
    "Add the columns `identity_a` and `identity_b`, or `path_a` and `path_b`."
)
MORE_PAIRS = "raise `evaluation_impostors`, or `max_calls` for a `compare`"
QUESTIONS = {
    "who": "Who is failed?",
    "how_much": "By how much?",
    "why": "Why?",
    "what_to_do": "What to do?",
}
"""What the report answers first, by the keys of `answers` in `summary.json`."""


class Metric(NamedTuple):
    """`better` is 1 if higher is better, -1 if lower is, and 0 if neither."""

    label: str
    better: int
    in_percent: bool = True
    decimals: int = 2


METRICS = {
    "auroc": Metric("AUROC", 1),
    "accuracy": Metric("Accuracy", 1),
    "eer": Metric("EER", -1),
    "tpr": Metric("TPR", 1),
    "fmr": Metric("FMR", -1),
    "fnmr": Metric("FNMR", -1),
    "deployed_fmr": Metric("FMR", -1),
    "deployed_fnmr": Metric("FNMR", -1),
    "log_loss": Metric("Log loss", -1, False, 4),
    "brier": Metric("Brier", -1, False, 4),
    "cllr": Metric("Cllr", -1, False, 4),
    "ece": Metric("ECE", -1),
    "ks": Metric("KS", -1),
    "auc_fpr": Metric("AUC (FPR)", -1),
    "auc_fnr": Metric("AUC (FNR)", -1),
    "min_auroc": Metric("Lowest AUROC", 1),
    "mean_auroc": Metric("Average AUROC", 1),
    "worst_fmr": Metric("Worst FMR", -1),
    "fmr_gap": Metric("FMR gap", -1),
    "tpr_gap": Metric("TPR gap", -1),
    "fmr_ratio": Metric("FMR max/min", -1, False),
    "fnmr_ratio": Metric("FNMR max/min", -1, False),
    "fmr_max_geomean": Metric("FMR max/geomean", -1, False),
    "fnmr_max_geomean": Metric("FNMR max/geomean", -1, False),
    "fdr": Metric("FDR", 1, False, 4),
    "garbe": Metric("GARBE", -1, False, 3),
}
METRICS |= {name: METRICS[measure] for measure, name in DELTA.items()}


def kind_of(metric: str) -> Metric:
    """Return the entry for a name such as `auroc` or `delta_tpr@0.01`."""
    return METRICS[parts(metric)[0]]


def is_difference(metric: str) -> bool:
    """Tell whether a metric is a difference from a baseline."""
    return parts(metric)[0] in DELTA.values()


def heading(metric: str) -> str:
    """Return a column's heading, with its target and its unit."""
    kind, target = kind_of(metric), parts(metric)[1]
    text = f"{kind.label} at {rate(target)}" if target else kind.label
    if kind.in_percent:
        text += " (points)" if is_difference(metric) else " (%)"
    return text


def number(value: float, metric: str) -> str:
    """Return a metric's value in the unit of its heading. Nothing rounds to 0 or to 100%."""
    kind = kind_of(metric)
    if math.isnan(value):
        return EMPTY
    if math.isinf(value):
        return "\N{INFINITY}"
    if kind.in_percent:
        value *= 100
    from_limit = min(abs(value), abs(100 - value))
    decimals = (
        max(kind.decimals, math.ceil(-math.log10(from_limit)))
        if from_limit > 1e-12
        else kind.decimals
    )
    if kind.in_percent and 1e-12 < abs(value) < 0.1:  # low rates keep two significant digits
        decimals = math.ceil(-math.log10(abs(value))) + 1
    sign = "+" if is_difference(metric) and value else ""
    return f"{value:{sign}.{decimals}f}".replace("-", MINUS)


def percent(value: float) -> str:
    """Return a measured rate for a sentence."""
    return EMPTY if math.isnan(value) else f"{number(value, 'fmr')}%"


def rate(target: float) -> str:
    """Return a round rate, such as a target FMR, in percent."""
    return f"{100 * target:.10f}".rstrip("0").rstrip(".") + "%"


def threshold(value: float) -> str:
    """Return a threshold as it is if it is short, and else rounded, with a word that says so."""
    if math.isnan(value):
        return EMPTY
    short = float(f"{value:.{THRESHOLD_DIGITS}g}")
    return f"{short:.15g}" if short == value else f"{ABOUT}{float(f'{value:.6g}'):.15g}"


def factor(ratio: float) -> str:
    """Return a ratio for a sentence."""
    return f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"


def times(ratio: float) -> str:
    """Return a ratio as `2.7 times`, with the two digits that a lay reader needs."""
    return f"{ratio:.1f} times" if 0.995 <= ratio < 10 else f"{_two_digits(ratio)} times"


def listed(texts: Sequence[str]) -> str:
    """Return `a, b and c`."""
    return " and ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))


def quoted(names: Sequence[str], most: int = MOST_QUOTED) -> str:
    """Return `'a', 'b' and 'c'`. Of a longer list, the later names are only counted."""
    texts = [f"'{name}'" for name in names]
    if len(texts) > most:
        texts[most - 1 :] = [f"{len(texts) - most + 1} others"]
    return listed(texts)


def sentence(text: str) -> str:
    """Return a clause with a capital and a full stop."""
    return f"{text[0].upper()}{text[1:]}."


def _two_digits(value: float) -> str:
    return f"{float(f'{value:.2g}'):,.12f}".rstrip("0").rstrip(".")


def one_in(share: float) -> str:
    """Return a rate as `1 in 40`, to within a tenth of it. A high one is `3 in 10` or the like."""
    if math.isnan(share):
        return EMPTY
    if share == 0:
        return "none"
    if share < 0.1:
        return f"1 in {_two_digits(round(1 / share))}"
    forms = [(1, round(1 / share)), (round(10 * share), 10), (round(100 * share), 100)]
    forms.append((math.floor(1000 * share), 1000))
    # Neither a rate nor what it leaves of the whole may be rounded away.
    part, whole = next(
        (
            (part, whole)
            for part, whole in forms
            if abs(part / whole - share) <= 0.1 * min(share, 1 - share)
        ),
        forms[-1],
    )
    return "10 in 10" if part == whole else f"{part} in {whole:,}"


def rough_percent(share: float) -> str:
    """Return a measured rate in percent, with the two digits that a lay reader needs."""
    return percent(share) if not share < 0.99 else f"{_two_digits(100 * share)}%"


def percent_or_none(share: float) -> str:
    """Return `rough_percent`, or a word where there was no error."""
    return rough_percent(share) if share else "none"


def one_way(rates: Iterable[float]) -> Callable[[float], str]:
    """Return how to write rates that are read together: all as `1 in 40`, or all in percent.

    Nobody can tell at a glance which of `1 in 12` and `14%` is the worse.
    """
    return percent_or_none if any(share >= COMMON for share in rates) else one_in


def between(low: float, high: float) -> str:
    """Return an interval as `1.1% to 2.5%`, or `at most 2.5%` if it starts near zero.

    It is always in percent, so that those of one column can be compared at a glance.
    """
    if not low > high / 1000:
        return f"at most {rough_percent(high)}"
    return f"{rough_percent(low)} to {rough_percent(high)}"
