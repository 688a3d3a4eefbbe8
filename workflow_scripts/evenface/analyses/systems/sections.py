"""The tables of one model or system against another."""

import math
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from evenface.analyses.systems.findings import at_each_point
from evenface.exhibits import Cell, Section, Table, cells
from evenface.exhibits.display_names import group_label
from evenface.study.results import Tables, Value
from evenface.util import wording
from evenface.util.names import delta

KINDS = {"genuine": "Genuine", "impostor": "Impostor", "photo": "Photos"}


def change_tables(dataset: str, table: pd.DataFrame, folded: bool) -> Iterator[Table]:
    """`changes.csv`, with a table for each system and point."""
    for count, (point, changes) in enumerate(at_each_point(table), 1):
        model, baseline, comparisons = changes[["model", "baseline", "comparisons"]].iloc[0]
        rows = []
        for row in changes.itertuples():
            limits = Value(row.difference, math.nan, row.ci_low, row.ci_high, row.comparable)
            change = cells.measured(limits, "delta_fmr")
            change.change = row.change
            rows.append(
                [
                    Cell.name(row.label, row.rate),
                    Cell.name(group_label(row.group), row.group),
                    *(cells.measured(Value(v), "fmr") for v in (row.baseline_value, row.value)),
                    change,
                    *map(Cell.count, (row.pairs, row.newly_wrong, row.newly_right)),
                ]
            )
        headings = {"rate": "Rate", "group": "Group", "baseline_value": f"{baseline} (%)"}
        headings |= {"value": f"{model} (%)", "difference": "Change (points)", "pairs": "Pairs"}
        headings |= {"newly_wrong": "Newly wrong", "newly_right": "Newly right"}
        caption = (
            f"On {dataset}. Beneath each change is its paired 95% interval. A tick or cross marks "
            f"one that is clear even as one of {comparisons:.0f} comparisons. Newly wrong pairs "
            f"were right under {baseline}, and newly right ones wrong."
        )
        title = f"From {baseline} to {model}, at {point}"
        yield Table(f"changes_{dataset}_{count}", title, caption, headings, rows, 2, folded)


def matching_table(dataset: str, table: pd.DataFrame) -> Table:
    """`matching.csv`. It is folded away if both systems scored everything."""
    baseline = table["baseline"].iloc[0]
    outcomes = {
        "both": "Both scored",
        "model_failed": "Only the system failed",
        "model_lacks": "The system lacks",
        "baseline_failed": f"Only {baseline} failed",
        "neither": "Neither scored",
        "baseline_lacks": f"{baseline} lacks",
    }
    rows = [
        [
            Cell.name(row["model"]),
            Cell.name(group_label(row["group"]), row["group"]),
            Cell.name(KINDS[row["kind"]], row["kind"]),
            *(Cell.count(row[outcome]) for outcome in outcomes),
        ]
        for row in table.to_dict("records")
    ]
    headings = {"model": "System", "group": "Group", "kind": "Kind"} | outcomes
    caption = (
        f"On {dataset}. FMR and FNMR are compared on what both scored. The FNMR with failures "
        "takes in the genuine pairs of every column but the last."
    )
    complete = not table[list(outcomes)[1:]].any(axis=None)
    return Table(
        f"matching_{dataset}", "What each system scored", caption, headings, rows, 3, complete
    )


def model_comparison(dataset: str, comparison: pd.DataFrame) -> Table:
    """The paired differences of `comparison.csv`, with a row for each model and group."""
    metrics = list(comparison["metric"].unique())
    rows = []
    for (model, group), measures in comparison.groupby(["model", "group"], sort=False):
        by_metric = measures.set_index("metric").reindex(metrics)
        differences = [
            cells.measured(
                Value(row.difference, math.nan, row.ci_low, row.ci_high, row.supported),
                delta(row.Index),
            )
            for row in by_metric.itertuples()
        ]
        rows.append([Cell.name(model), Cell.name(group_label(group), group), *differences])
    headings = {"model": "Model", "group": "Group"}
    headings |= {metric: wording.heading(delta(metric)) for metric in metrics}
    listed, counted = comparison["pairs"].iloc[[0, -1]]
    caption = (
        f"Each model less {comparison['baseline'].iloc[0]}, on the raw scores. AUROC is that of "
        f"the {listed:,.0f} listed pairs that all scored. Error rates count {counted:,.0f} pairs, "
        f"at equal overall FMR. {cells.CLEAR_CHANGES}"
    )
    return Table(f"models_{dataset}", "Model against model", caption, headings, rows, names=2)


def sections(dataset: str, tables: Tables) -> list[Section]:
    """Return the tables of differences. Among models, the shortest one stands for the rest."""
    overview, matching = model_comparison(dataset, tables["comparison"]), tables["matching"]
    changes = change_tables(dataset, tables["changes"], folded=matching.empty)
    if matching.empty:
        return [Section("", [overview, *changes])]
    exhibits = [*changes, matching_table(dataset, matching), replace(overview, folded=True)]
    return [Section(f"System against system: {dataset}", [*exhibits])]
