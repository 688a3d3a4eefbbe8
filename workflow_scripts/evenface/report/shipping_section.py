"""The calibrators that were saved for production, and their thresholds."""

import math
from collections.abc import Sequence

from evenface import wording
from evenface.calibrators.production import ShippedCalibrator
from evenface.core.results import Results, Value
from evenface.report import cells
from evenface.report.exhibits import Cell, Section, Table


def shipping_section(results: Results, shipped: Sequence[ShippedCalibrator]) -> Section:
    """Return a table of what each saved threshold did on held-out pairs, or why it is withheld."""
    headings, rows = {"calibrator": "Calibrator"}, []
    for calibrator in shipped:
        rows.append([Cell.name(wording.calibrator_label(calibrator.name), calibrator.name)])
        for target, threshold in calibrator.thresholds.items():
            for name, value in (("fmr", threshold.held_out_fmr), ("fnmr", threshold.held_out_fnmr)):
                headings[f"{name}@{target:g}"] = (
                    f"{name.upper()} (%), aiming at {wording.rate(target)}"
                )
                withheld = Cell("withheld", {"": math.nan})
                rows[-1].append(withheld if value is None else cells.measured(Value(value), name))
    reasons = {
        target: f" Withheld at {wording.rate(target)}: {threshold.withheld_because}"
        for calibrator in reversed(shipped)
        for target, threshold in calibrator.thresholds.items()
        if threshold.withheld_because
    }
    caption = " ".join(
        [
            f"{results.subject} Rates on the held-out pairs that each threshold was set from, so "
            f"they are no test of it.{''.join(reasons.values())}",
            *shipped[0].caveats,
        ]
    )
    introduction = (
        "Each calibrator was also fitted on all folds, and saved under calibrators/. Its "
        f"thresholds are set to keep the overall target with {wording.rate(shipped[0].confidence)} "
        "confidence on new people like these, so they are stricter than those above."
    )
    table = Table("saved_thresholds", "Saved thresholds", caption, headings, rows)
    return Section("Calibrators to ship", [table], introduction)
