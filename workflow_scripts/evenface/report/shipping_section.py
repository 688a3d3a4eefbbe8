"""The calibrators that were saved for production, and their thresholds."""

import math
from collections.abc import Iterator, Sequence

import pandas as pd

from evenface.calibrators.production import ShippedCalibrator
from evenface.exhibits import Cell, Section, Table, cells
from evenface.exhibits.cells import group_headings, rate_of
from evenface.exhibits.display_names import calibrator_label
from evenface.study.results import Results, Value
from evenface.util import wording
from evenface.util.groups import ALL


def shipping_section(results: Results, shipped: Sequence[ShippedCalibrator]) -> Section:
    """Return a table of what each saved threshold did on held-out pairs, or why it is withheld."""
    headings, rows = {"calibrator": "Calibrator"}, []
    for calibrator in shipped:
        rows.append([Cell.name(calibrator_label(calibrator.name), calibrator.name)])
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
    introduction += "".join(_personal_data(shipped))
    table = Table("saved_thresholds", "Saved thresholds", caption, headings, rows)
    return Section("Calibrators to ship", [table, *_by_group(results, shipped)], introduction)


def _personal_data(shipped: Sequence[ShippedCalibrator]) -> Iterator[str]:
    """Yield sentences on what keeping faces out of the files costs, and on any that hold some."""
    if losses := [
        f"{calibrator.pooling['log_loss']:.4f} for {calibrator_label(calibrator.name)} "
        f"({calibrator.pooling['unpooled_log_loss']:.4f} as measured above)"
        for calibrator in shipped
        if calibrator.pooling
    ]:
        yield (
            " A saved calibrator keeps no mean face of fewer than ten people, so it can differ "
            f"from the method above. Its held-out log loss is {wording.listed(losses)}."
            " The folds' fits that a run keeps under work/ can be biometric data."
        )
    for calibrator in (calibrator for calibrator in shipped if calibrator.holds_faces):
        label = calibrator_label(calibrator.name)
        yield f" The file of {label} holds face embeddings, which are biometric data."


def _by_group(results: Results, shipped: Sequence[ShippedCalibrator]) -> Iterator[Table]:
    """Yield each group's rates at the thresholds that were saved for each target."""
    rates = pd.DataFrame(
        [
            {"name": calibrator.name} | row
            for calibrator in shipped
            for row in calibrator.group_rates
        ]
    )
    caption = (
        f"{results.subject} In percent, on the same held-out pairs. The threshold keeps its target "
        f"for everyone together, and not for each group. {cells.INTERVALS}"
    )
    for target, at_target in rates.groupby("target_fmr") if len(rates) and results.groups else ():
        groups, rows = [ALL, *results.groups], []
        for name, points in at_target.fillna(math.nan).groupby("name", sort=False):
            points = points.set_index("group").reindex(groups)
            for rate in ("fmr", "fnmr"):
                rows.append([*cells.method_names([str(name)]), Cell.name(rate.upper(), rate)])
                rows[-1] += [
                    cells.measured(rate_of(row, rate), rate) for _, row in points.iterrows()
                ]
        headings = {"calibrator": "Calibrator", "rate": "Rate"} | group_headings(groups, "rate")
        title = f"Each group at the saved threshold for {wording.rate(target)}"
        yield Table(f"saved_by_group_{target:g}", title, caption, headings, rows, names=2)
