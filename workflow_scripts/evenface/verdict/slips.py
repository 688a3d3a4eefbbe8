"""Results that most often come from a slip in the config."""

from collections.abc import Iterator

from evenface.core.names import RAW
from evenface.core.results import Results
from evenface.datasets.doubts import USELESS
from evenface.groups import ALL
from evenface.wording import percent

MOST, NEARLY_ALL = 0.5, 0.9


def at_chance(results: Results) -> Iterator[str]:
    """Yield a warning if the raw scores hardly tell people apart. For photos, none came earlier."""
    if (auroc := results.get(RAW, "auroc").value) < USELESS:
        yield (
            f"The results are little or no better than chance (AUROC {auroc:.3f}). Check that the "
            "labels belong to their rows, and that the model gets faces prepared as it expects."
        )


def unlikely_thresholds(results: Results) -> Iterator[str]:
    """Yield a warning for each of the user's thresholds at which most of one class are errors."""
    for where in (where for where in results.wheres if where.in_use):
        fmr, fnmr = results.points(RAW, where).loc[ALL, ["fmr", "fnmr"]]
        if fmr > MOST:
            effect = "Nearly every pair passes" if fmr > NEARLY_ALL else "Most pairs pass"
            errors = f"accepts {percent(fmr)} of impostor pairs"
        elif fnmr > MOST:
            effect = "Hardly any pair passes" if fnmr > NEARLY_ALL else "Most pairs fail"
            errors = f"rejects {percent(fnmr)} of genuine pairs"
        else:
            continue
        yield f"{effect} {where.title}: it {errors}. {_advice(where.threshold, results.cosine)}"


def _advice(threshold: float, cosine: bool) -> str:
    if not cosine:
        return "Check that it is on the scale of the scores, and that `higher_is_same` is right."
    return (
        "It is read as a cosine similarity, and may be a distance. A Euclidean distance between "
        f"unit vectors would be a cosine of {1 - threshold**2 / 2:.6g}, and a cosine distance one "
        f"of {1 - threshold:.6g}."
    )
