"""Our results beside the papers', for the data sets and models that the papers used."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from evenface import wording
from evenface.core.names import FOLD_MEAN, at
from evenface.core.results import Results, Value
from evenface.groups import ALL
from evenface.report import cells, study_tables
from evenface.report import published_values as papers
from evenface.report.exhibits import Cell, Section, Table

TITLE = "Beside the published values"
SOURCE = {"source": "Source"}
OURS, THEIRS = Cell.name("Here", "here"), Cell.name("Published", "published")
TABLE_2 = [
    "auroc",
    *(at(name, target) for name in ("tpr", "fmr_gap") for target in (0.001, 0.01)),
    *("auc_fpr", "auc_fnr"),
]


def calibration(results: Results, data_format: str) -> list[Section]:
    """Return Tables 1 to 3 of the Adaptive Calibration paper, as far as this study is theirs."""
    tables = [one for one in _adaptive_tables(results, (data_format, results.model)) if one.rows]
    if not tables:
        return []
    introduction = (
        "The data set's format and the model are those of the Adaptive Calibration paper. The "
        "crops, the settings that it does not state and any generated folds are ours, so expect "
        "differences. The comparison holds only if the whole data set was given."
    )
    return [Section(TITLE, [*tables], introduction)]


def _adaptive_tables(results: Results, study: tuple[str, str]) -> Iterator[Table]:
    def table(number: int, what: str, columns: dict[str, str], rows: list[list[Cell]]) -> Table:
        title = f"Table {number} of the Adaptive Calibration paper, here and as published"
        caption = f"{results.subject} {what}"
        return Table(f"table{number}_published", title, caption, columns, rows, names=2)

    def by_method(text: str, wanted: Sequence[tuple[str, str]]) -> list[list[Cell]]:
        rows = []
        for method, theirs in _parsed(text).items():
            if method in results.calibrators:
                metrics = [metric for metric, _ in wanted]
                ours = [results.get(method, *one, FOLD_MEAN) for one in wanted]
                in_percent = [not metric.startswith("auc_") for metric in metrics]
                rows += _both(
                    cells.method_names([method]),
                    [*map(cells.measured, ours, metrics)],
                    [*map(_cell, theirs, metrics, in_percent)],
                )
        return rows

    first = {"calibrator": "Calibrator"} | SOURCE
    same_groups = set(papers.ADAPTIVE_GROUPS) <= set(results.groups)
    if study in papers.TABLE_1 and same_groups:
        columns = {group: group for group in papers.ADAPTIVE_GROUPS}
        columns |= {"mean_auroc": "Average", "min_auroc": "Lowest"}
        wanted = [("auroc", group) for group in papers.ADAPTIVE_GROUPS]
        rows = by_method(papers.TABLE_1[study], [*wanted, ("mean_auroc", ALL), ("min_auroc", ALL)])
        yield table(1, f"AUROC in percent. {cells.SPREAD}", first | columns, rows)
    if study in papers.TABLE_2 and (same_groups or study[0] == "rfw"):
        rows = by_method(papers.TABLE_2[study], [(metric, ALL) for metric in TABLE_2])
        columns = {metric: wording.heading(metric) for metric in TABLE_2}
        yield table(2, cells.SPREAD, first | columns, rows)
    if study in papers.TABLE_3 and same_groups:
        fits = results.tables["group_fits"].query("calibrator == 'ac_mlp'")
        columns, ours = study_tables.group_fits(fits)
        theirs, rows = _parsed(papers.TABLE_3[study]), []
        metrics = ["log_loss", "log_loss", "delta_log_loss"] * 2
        for name, *own in ours:
            if printed := theirs.get(name.text.replace(" ", "_")):
                for cell in own:
                    cell.values = {"": cell.values.get(study_tables.PAPERS_SIGN, cell.values[""])}
                rows += _both([name], own, [*map(_cell, printed, metrics, [False] * 6)])
        columns = {key.replace("difference", "delta"): text for key, text in columns.items()}
        yield table(3, study_tables.FITS_KEY, {"group": "Group"} | SOURCE | columns, rows)


def beards(
    study: str, settings: Mapping[str, Any], fmr: pd.DataFrame, used: tuple[str, str], subject: str
) -> list[Section]:
    """Return Table 4 or 9 of the facial-hair paper. `used` is the format and the model."""
    groups = papers.BEARD_GROUPS.get(used[0], ())
    theirs = settings["reference_group"] in ("White male", "Caucasian male")
    if used not in papers.BEARD_FMR or not theirs or settings["fmr"] != 0.0001:
        return []
    found = {
        (row.group, row.category): Value(row.fmr, math.nan, row.ci_low, row.ci_high, row.supported)
        for row in fmr.itertuples()
    }
    rows = []
    for category, printed in _parsed(papers.BEARD_FMR[used]).items():
        ours = [cells.measured(found.get((group, category), Value()), "fmr") for group in groups]
        rows += _both([Cell.name(category)], ours, [_cell(one, "fmr") for one in printed])
    number = 4 if used[0] == "ba_test" else 9
    caption = f"{subject} FMR in percent. {cells.INTERVALS}"
    if number == 9:
        caption += " The paper heads its Black and White men's columns the other way round, but "
        caption += "their numbers of pairs fit its Table 5 only as they are shown here."
    title = f"Table {number} of the facial-hair paper, here and as published"
    columns = {"category": "Category"} | SOURCE | {group: group for group in groups}
    table = Table(f"beard_{study}_table4_published", title, caption, columns, rows, names=2)
    return [Section(TITLE, [table])]


def classifiers(
    variants: Mapping[str, Mapping[str, Any]],
    metrics: Mapping[str, pd.DataFrame],
    accuracies: Mapping[str, str],
) -> list[Table]:
    """Return the facial-hair paper's Tables 2 and 3, for a ResNet-50 that was trained on FH37K."""
    rows = []
    for name, variant in variants.items():
        own = metrics[name]
        listed = own.query("table == 'labels' and split == 'all' and metric == 'rows'")["value"]
        theirs = variant["backbone"].partition(".")[0] == "resnet50" and variant["size"] == 224
        if "weights" in variant or not theirs or listed.sum() != papers.FH37K_PHOTOS:
            continue
        for decoding in ("none", "compensation"):
            if printed := papers.CLASSIFIERS.get(
                (variant["loss"], variant["pretrained"], decoding)
            ):
                part = own[(own["predictor"] == "classifier") & (own["decoding"] == decoding)]
                part = part[part["table"] != "attributes"].set_index(["split", "metric"])["value"]
                wanted = [*(("test", key) for key in accuracies), ("unlabelled", "failed_share")]
                rows += _both(
                    [Cell.name(name), Cell.name(decoding.capitalize(), decoding)],
                    [cells.measured(Value(part.get(key, math.nan)), "accuracy") for key in wanted],
                    [_cell(one, "accuracy") for one in printed.split()],
                )
    columns = {"variant": "Variant", "decoding": "Decoding", **SOURCE, **accuracies}
    columns["failed_share"] = "Failed, unlabelled"
    title = "Tables 2 and 3 of the facial-hair paper, here and as published"
    caption = "In percent. The paper's unlabelled photos are 608,184 from WebFace260M."
    return [Table("table2_published", title, caption, columns, rows, names=3)] if rows else []


def _parsed(text: str) -> dict[str, list[str]]:
    return {name: values for name, *values in map(str.split, text.strip().splitlines())}


def _cell(printed: str, metric: str, in_percent: bool = True) -> Cell:
    """Return a published value in our units, with the digits that the paper gives it."""
    if printed == "-":
        return cells.measured(Value(), metric)
    parts = printed.split("±")
    cell = cells.measured(
        Value(*(float(f"{one}e-2" if in_percent else one) for one in parts)), metric
    )
    if in_percent:
        cell.text, cell.detail = parts[0], "".join(f"± {one}" for one in parts[1:])
    return cell


def _both(names: list[Cell], ours: list[Cell], theirs: list[Cell]) -> list[list[Cell]]:
    return [[*names, OURS, *ours], [*names, THEIRS, *theirs]]
