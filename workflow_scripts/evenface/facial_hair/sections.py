"""The exhibits that compare the variants of the facial-hair classifier."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter

from evenface.exhibits import Cell, Picture, Section, Table, cells, style
from evenface.exhibits.published import SOURCE, ours_and_theirs, published_cell
from evenface.facial_hair.areas import MIN_CONFIDENCE
from evenface.facial_hair.attributes import ATTRIBUTES
from evenface.facial_hair.labels import BEARDLESS
from evenface.facial_hair.settings import Variant
from evenface.study.results import Value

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
AREA_SHARES = {
    "likeliest_right": "Likeliest area right",
    "mean_confidence": "Mean confidence",
    "kept_share": "Kept",
    "kept_right": "of those, right",
    "kept_confidence": "their mean confidence",
}
PREDICTORS = {"variant": "Variant", "decoding": "Decoding"}
SPLITS = {"train": "Training", "val": "Validation", "test": "Test", "all": "All"}
CURVES = {
    "train_loss": "Training loss",
    "val_bce": "Validation cross-entropy",
    "val_consistent_accuracy_compensated": "Validation accuracy: compensated, consistency enforced",
    "val_failed_share": "Failed validation predictions, uncompensated",
}


CLASSIFIERS = {
    # loss, pretrained, decoding: plain accuracy, consistency-enforcing accuracy, failed predictions
    ("bce", False, "none"): "88.82 93.72 54.97 45.10 46.02 32.62 55.05",
    ("bce", True, "none"): "90.22 94.72 63.73 53.29 54.59 42.40 40.83",
    ("bce_moon", True, "none"): "88.96 90.67 81.75 46.46 47.54 32.95 57.12",
    ("focal", True, "none"): "89.84 95.43 58.41 39.96 40.95 31.45 56.27",
    ("lcp", False, "none"): "88.90 95.55 46.13 27.66 28.19 18.80 77.96",
    ("lcp", True, "none"): "90.63 95.87 58.15 42.86 43.70 33.67 50.98",
    ("bce", False, "compensation"): "- - - 87.47 90.08 61.55 1.69",
    ("bce", True, "compensation"): "- - - 88.83 91.49 68.78 1.84",
    ("bce_moon", True, "compensation"): "- - - 49.39 50.55 34.62 54.74",
    ("focal", True, "compensation"): "- - - 88.10 90.91 66.05 2.32",
    ("lcp", False, "compensation"): "- - - 87.82 90.37 59.05 2.34",
    ("lcp", True, "compensation"): "- - - 89.46 92.02 66.71 1.01",
    ("lcp_lc", False, "compensation"): "89.11 95.06 52.17 88.30 91.10 62.44 1.27",
    ("lcp_lc", True, "compensation"): "90.90 95.98 63.30 89.89 92.65 70.23 0.93",
}
"""The facial-hair paper's Tables 2 and 3, in percent. Each accuracy is overall, on negatives and
on positives."""
FH37K_PHOTOS = 37_565


def classifier_section(
    variants: Mapping[str, Variant], metrics: Metrics, histories: Metrics, folder: Path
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
    exhibits += _areas(metrics)
    exhibits += classifiers(variants, metrics, ACCURACIES)
    if trained := {name: history for name, history in histories.items() if len(history)}:
        style.find_fonts(trained)
        style.save(training_curves(trained), folder, "training")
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
    for variant, variant_metrics in metrics.items():
        groups = _part(variant_metrics, table, split).groupby(["predictor", "decoding"], sort=False)
        for (predictor, decoding), measured in groups:
            values = measured.set_index("metric")["value"]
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


def _areas(metrics: Metrics) -> list[Table]:
    rows = []
    for variant, variant_metrics in metrics.items():
        measured = variant_metrics[variant_metrics["table"] == "areas"]
        for (split, area), part in measured.groupby(["split", "attribute"], sort=False):
            values = part.set_index("metric")["value"]
            if split == "test":
                photos = Cell.name("All", area) if area == "all" else _attribute(str(area))
            elif area == "all":
                photos = Cell.name("Plainly beardless", BEARDLESS["test"])
            else:
                continue
            shares = [_cell(values[metric], "share") for metric in AREA_SHARES]
            rows.append([Cell.name(variant), photos, Cell.count(values["photos"]), *shares])
    headings = {"variant": "Variant", "true_area": "Test photos", "photos": "Number", **AREA_SHARES}
    caption = (
        f"In percent. A study keeps the photos with a confidence of {MIN_CONFIDENCE:g} or more. "
        "Over all test photos, a true confidence is about the share that is right."
    )
    return (
        [Table("areas", "Beard areas and their confidence", caption, headings, rows, names=2)]
        if rows
        else []
    )


def _attributes(metrics: Metrics) -> Iterator[Table]:
    shown = {name: ACCURACIES[name] for name in ACCURACIES if name.startswith("consistent")}
    caption = "Table 8 of the facial-hair paper: accuracy with consistency enforced, in percent."
    for variant, variant_metrics in metrics.items():
        measured = _part(variant_metrics, "attributes", "test").query("predictor == 'classifier'")
        values = measured.set_index(["attribute", "decoding", "metric"])["value"].to_dict()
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
    variant, variant_metrics = next(iter(metrics.items()))
    values = variant_metrics[variant_metrics["table"] == "labels"].set_index(
        ["attribute", "metric", "split"]
    )["value"]
    lines = {(name, "positives"): _attribute(name) for name in ATTRIBUTES}
    lines["all", "rows"] = Cell.name("All photos", "rows")
    lines["all", "failed"] = Cell.name("Labels that break the logic", "failed")
    rows = [[name, *(Cell.count(values[*key, s]) for s in SPLITS)] for key, name in lines.items()]
    caption = f"Table 6 of the facial-hair paper, for the photos that {variant}'s labels list."
    headings = {"attribute": "Attribute", **SPLITS}
    return Table("table6", "Positive labels", caption, headings, rows, folded=True)


def _variants(variants: Mapping[str, Variant], metrics: Metrics) -> Table:
    rows = []
    for name, variant in variants.items():
        photos = metrics[name].query("table == 'photos'")
        counts = photos.set_index(["split", "metric"])["value"]
        start = "pretrained" if variant.pretrained else "from scratch"
        how = (
            f"Given: {variant.weights}"
            if variant.weights
            else f"{variant.loss}; {variant.backbone}, {start}, {variant.size} px, "
            f"{variant.epochs} epochs"
        )
        used = [counts.get((split, "used"), math.nan) for split in ("train", "val", "test")]
        used[0] += counts.get((BEARDLESS["train"], "used"), 0)
        lost = [
            photos.loc[photos["metric"] == why, "value"].sum() for why in ("absent", "unreadable")
        ]
        rows.append([Cell.name(name), Cell.name(how), *map(Cell.count, used + lost)])
    headings = {"variant": "Variant", "settings": "Settings", **SPLITS}
    del headings["all"]
    headings |= {"absent": "Absent", "unreadable": "Unreadable"}
    caption = "The photos that each split used, and the listed ones that could not be used."
    return Table("variants", "Variants and their photos", caption, headings, rows, names=2)


def training_curves(histories: Mapping[str, pd.DataFrame]) -> Figure:
    """Each variant's curves, with a marker at its chosen epoch."""
    figure, grid = style.panels(len(CURVES), 2.4, columns=2)
    for axes, (column, title) in zip(grid, CURVES.items(), strict=True):
        for index, history in enumerate(histories.values()):
            chosen = (history["chosen"] == 1).tolist()
            look = style.series(index, markevery=chosen, markersize=7)
            axes.plot(history["epoch"], history[column], **look)
        axes.set_title(title)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        if column == "train_loss":
            axes.set_yscale("log")
            axes.yaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
        elif column != "val_bce":
            style.percent_axis(axes.yaxis)
    figure.supxlabel("Epoch")
    style.legend(figure, list(histories))
    return figure


def classifiers(
    variants: Mapping[str, Variant],
    metrics: Mapping[str, pd.DataFrame],
    accuracies: Mapping[str, str],
) -> list[Table]:
    """Return the facial-hair paper's Tables 2 and 3, for a ResNet-50 that was trained on FH37K."""
    rows = []
    for name, variant in variants.items():
        variant_metrics = metrics[name]
        listed = variant_metrics.query("table == 'labels' and split == 'all' and metric == 'rows'")[
            "value"
        ]
        as_in_paper = variant.backbone.partition(".")[0] == "resnet50" and variant.size == 224
        if variant.weights or not as_in_paper or listed.sum() != FH37K_PHOTOS:
            continue
        for decoding in ("none", "compensation"):
            if printed := CLASSIFIERS.get((variant.loss, variant.pretrained, decoding)):
                part = variant_metrics[
                    (variant_metrics["predictor"] == "classifier")
                    & (variant_metrics["decoding"] == decoding)
                ]
                part = part[part["table"] != "attributes"].set_index(["split", "metric"])["value"]
                wanted = [*(("test", key) for key in accuracies), ("unlabelled", "failed_share")]
                rows += ours_and_theirs(
                    [Cell.name(name), Cell.name(decoding.capitalize(), decoding)],
                    [cells.measured(Value(part.get(key, math.nan)), "accuracy") for key in wanted],
                    [published_cell(figure, "accuracy") for figure in printed.split()],
                )
    columns = {"variant": "Variant", "decoding": "Decoding", **SOURCE, **accuracies}
    columns["failed_share"] = "Failed, unlabelled"
    title = "Tables 2 and 3 of the facial-hair paper, here and as published"
    caption = "In percent. The paper's unlabelled photos are 608,184 from WebFace260M."
    return [Table("table2_published", title, caption, columns, rows, names=3)] if rows else []
