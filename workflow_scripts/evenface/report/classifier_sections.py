"""The exhibits that compare the variants of the facial-hair classifier."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from evenface.core.results import Value
from evenface.facial_hair.attributes import ATTRIBUTES
from evenface.report import cells, published
from evenface.report.exhibits import Cell, Picture, Section, Table
from evenface.report.figures import beards, style

Metrics = Mapping[str, pd.DataFrame]
"""Each variant's `metrics.csv`."""

DECODINGS = {"none": "None", "compensation": "Label compensation", "exact": "Exact"}
BASELINES = {"all_zeros": "All zeros", "majority": "Majority"}
ACCURACIES = {
    "accuracy": "Plain",
    "negative_accuracy": "on negatives",
    "positive_accuracy": "on positives",
    "consistent_accuracy": "Consistency enforced",
    "consistent_negative_accuracy": "on negatives",
    "consistent_positive_accuracy": "on positives",
}
CONSISTENCY = {
    "predictions": "Predictions",
    "incomplete": "Incomplete",
    "impossible": "Impossible",
    "failed_share": "Failed (%)",
}
PREDICTORS = {"variant": "Variant", "decoding": "Decoding"}
SPLITS = {"train": "Training", "val": "Validation", "test": "Test", "all": "All"}


def classifier_section(
    variants: Mapping[str, Mapping[str, Any]], metrics: Metrics, histories: Metrics, folder: Path
) -> Section:
    """Return the facial-hair paper's Tables 2, 3, 6 and 8, and write the training curves."""
    caption = (
        "Table 2 of the facial-hair paper: means over the 22 attributes on the test split, in "
        "percent. With consistency enforced, a prediction that breaks the attributes' logic is "
        "wrong on all of them. The baselines never look at the photo."
    )
    rows = _by_predictor(metrics, "accuracy", "test", ACCURACIES)
    exhibits: list[Table | Picture] = [
        Table("table2", "Accuracy", caption, PREDICTORS | ACCURACIES, rows, names=2)
    ]
    for split, stem in (("test", "table3"), ("unlabelled", "table3_unlabelled")):
        if rows := _by_predictor(metrics, "consistency", split, CONSISTENCY):
            title, caption = f"Failed predictions on the {split} photos", "Table 3 of that paper."
            exhibits.append(Table(stem, title, caption, PREDICTORS | CONSISTENCY, rows, names=2))
    exhibits += published.classifiers(variants, metrics, ACCURACIES)
    if trained := {name: history for name, history in histories.items() if len(history)}:
        style.find_fonts(trained)
        style.save(beards.training(trained), folder, "training")
        caption = (
            "The marker is the epoch that was kept: the most accurate on the validation split, "
            "after label compensation. Variants' training losses are on different scales."
        )
        exhibits.append(Picture("training", "Training curves", caption))
    exhibits += [*_attributes(metrics), _labels(metrics), _variants(variants, metrics)]
    return Section("", exhibits)


def _cell(value: float, metric: str) -> Cell:
    if metric.endswith(("accuracy", "share")):
        return cells.measured(Value(value), "accuracy")
    return Cell.count(value)


def _part(metrics: pd.DataFrame, table: str, split: str) -> pd.DataFrame:
    return metrics[(metrics["table"] == table) & (metrics["split"] == split)]


def _by_predictor(
    metrics: Metrics, table: str, split: str, columns: Mapping[str, str]
) -> list[list[Cell]]:
    rows: list[list[Cell]] = []
    baselines: list[list[Cell]] = []
    for variant, own in metrics.items():
        groups = _part(own, table, split).groupby(["predictor", "decoding"], sort=False)
        for (predictor, decoding), found in groups:
            values = found.set_index("metric")["value"]
            name = (
                Cell.name(BASELINES[predictor], predictor)
                if predictor in BASELINES
                else Cell.name(variant)
            )
            row = [name, Cell.name(DECODINGS[decoding], decoding)]
            row += [_cell(values[metric], metric) for metric in columns]
            if predictor not in BASELINES:
                rows.append(row)
            elif repr(row) not in map(repr, baselines):  # variants on the same photos share them
                baselines.append(row)
    return rows + baselines


def _attributes(metrics: Metrics) -> Iterator[Table]:
    shown = {name: ACCURACIES[name] for name in ACCURACIES if name.startswith("consistent")}
    caption = "Table 8 of the facial-hair paper: accuracy with consistency enforced, in percent."
    for variant, own in metrics.items():
        found = _part(own, "attributes", "test").query("predictor == 'classifier'")
        values = found.set_index(["attribute", "decoding", "metric"])["value"].to_dict()
        headings = {"attribute": "Attribute"} | {
            f"{decoding}_{metric}": label
            if metric != "consistent_accuracy"
            else f"Decoding: {how.lower()}"
            for decoding, how in DECODINGS.items()
            for metric, label in shown.items()
        }
        rows = [
            [_attribute(name), *(_cell(values[name, d, m], m) for d in DECODINGS for m in shown)]
            for name in ATTRIBUTES
        ]
        title = f"Accuracy of {variant} on each attribute"
        yield Table(f"table8_{variant}", title, caption, headings, rows, folded=True)


def _attribute(name: str) -> Cell:
    return Cell.name(name.replace("_", " ").capitalize(), name)


def _labels(metrics: Metrics) -> Table:
    variant, own = next(iter(metrics.items()))
    values = own[own["table"] == "labels"].set_index(["attribute", "metric", "split"])["value"]
    lines = {(name, "positives"): _attribute(name) for name in ATTRIBUTES}
    lines["all", "rows"] = Cell.name("All photos", "rows")
    lines["all", "failed"] = Cell.name("Labels that break the logic", "failed")
    rows = [[name, *(Cell.count(values[*key, s]) for s in SPLITS)] for key, name in lines.items()]
    caption = f"Table 6 of the facial-hair paper, for the photos that {variant}'s labels list."
    headings = {"attribute": "Attribute", **SPLITS}
    return Table("table6", "Positive labels", caption, headings, rows, folded=True)


def _variants(variants: Mapping[str, Mapping[str, Any]], metrics: Metrics) -> Table:
    rows = []
    for name, variant in variants.items():
        photos = metrics[name].query("table == 'photos'")
        counts = photos.set_index(["split", "metric"])["value"]
        start = "pretrained" if variant["pretrained"] else "from scratch"
        how = (
            f"Given: {variant['weights']}"
            if "weights" in variant
            else f"{variant['loss']}; {variant['backbone']}, {start}, {variant['size']} px, "
            f"{variant['epochs']} epochs"
        )
        used = [counts.get((split, "used"), math.nan) for split in ("train", "val", "test")]
        lost = [
            photos.loc[photos["metric"] == why, "value"].sum() for why in ("absent", "unreadable")
        ]
        rows.append([Cell.name(name), Cell.name(how), *map(Cell.count, used + lost)])
    headings = {"variant": "Variant", "settings": "Settings", **SPLITS}
    del headings["all"]
    headings |= {"absent": "Absent", "unreadable": "Unreadable"}
    caption = "The photos that each split used, and the listed ones that could not be used."
    return Table("variants", "Variants and their photos", caption, headings, rows, names=2)
