"""The tables that span data sets and models."""

import math
from collections.abc import Iterable, Sequence

from evenface.calibrators.catalogue import entry_of
from evenface.exhibits import Cell, Table, cells
from evenface.study.results import Results
from evenface.util import wording
from evenface.util.groups import ALL
from evenface.util.names import FOLD_MEAN, POOLED, RAW, at


def all_studies(studies: Sequence[Results], scope: str) -> Table:
    """Table 2 of the Adaptive Calibration paper, and its pooled twin."""
    targets = studies[0].targets
    at_targets = [at(name, target) for name in ("tpr", "fmr_gap") for target in targets]
    metrics = ["auroc", *at_targets, "auc_fpr", "auc_fnr"]
    headings = {"dataset": "Data set", "model": "Model", "calibrator": "Calibrator"}
    headings |= {metric: wording.heading(metric) for metric in metrics}
    rows = []
    for results in studies:
        methods = results.calibrators or [RAW]
        columns = [[Cell.name(name)] * len(methods) for name in (results.dataset, results.model)]
        columns.append(cells.method_names(methods))
        columns += [cells.column(results, methods, name, ALL, scope, True) for name in metrics]
        if scope == FOLD_MEAN:
            columns.append([_levelling_down(results, method) for method in methods])
        rows += cells.as_rows(columns)
    marks = "Bold is the best value, and a tick or cross compares with beta; neither is a test. "
    if scope == POOLED:
        caption = marks + cells.KEY[POOLED]
        title = "Every study, pooled"
        return Table("table2_pooled", title, caption, headings, rows, names=3, folded=True)
    caption = (
        f"{marks}{cells.SPREAD} The FMR gap (predictive equality) is the highest group FMR less "
        "the lowest; on small folds much of it is chance. Levelling down: how many groups improve "
        "on beta's AUROC in a row, worst first; not applicable to a method that keeps the order "
        "within each group."
    )
    headings["levelling_down"] = "Levelling down"
    return Table("table2", "Every study, over folds", caption, headings, rows, names=3)


def _levelling_down(results: Results, method: str) -> Cell:
    names = ("levelling_down", "groups_compared", "groups_improved")
    run, of, improved = (results.get(method, name, ALL, FOLD_MEAN).value for name in names)
    if math.isnan(run):
        return Cell("N/A", {"": math.nan})
    values: dict[str, float | str] = {"": int(run), "of": int(of), "improved": int(improved)}
    return Cell(f"{run:.0f}/{of:.0f}", values, f"{improved:.0f} in all")


def calibrator_needs(names: Iterable[str]) -> Table:
    """What each calibrator does, and what it must be given."""
    rows = []
    for name in names:
        entry = entry_of(name)
        to_fit = entry.needs_groups_to_fit or entry.reads_groups
        needs = entry.needs_embeddings, to_fit, entry.needs_groups_to_predict
        answers = [Cell.name("yes" if needed else "no") for needed in needs]
        rows.append([Cell.name(entry.label, name), Cell.name(entry.summary), *answers])
    headings = {
        "calibrator": "Calibrator",
        "summary": "What it does",
        "needs_embeddings": "Embeddings",
        "needs_groups_to_fit": "Groups, to fit",
        "needs_groups_to_predict": "Groups, to predict",
    }
    caption = "A method that needs groups to predict must be told each person's group in use."
    return Table("calibrators", "What each calibrator needs", caption, headings, rows, names=5)
