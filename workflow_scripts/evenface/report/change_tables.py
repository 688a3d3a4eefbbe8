"""The tables of one system against another."""

import math
from collections.abc import Iterator

import pandas as pd

from evenface import wording
from evenface.core.results import Value
from evenface.report import cells
from evenface.report.exhibits import Cell, Table
from evenface.verdict.changes import at_each_point

KINDS = {"genuine": "Genuine", "impostor": "Impostor", "photo": "Photos"}


def changes(dataset: str, table: pd.DataFrame, folded: bool) -> Iterator[Table]:
    """`changes.csv`, with a table for each system and point."""
    for count, (where, own) in enumerate(at_each_point(table), 1):
        model, baseline, comparisons = own[["model", "baseline", "comparisons"]].iloc[0]
        rows = []
        for row in own.itertuples():
            limits = Value(row.difference, math.nan, row.ci_low, row.ci_high, row.comparable)
            change = cells.measured(limits, "delta_fmr")
            change.change = row.change
            rows.append(
                [
                    Cell.name(row.label, row.rate),
                    Cell.name(wording.group_label(row.group), row.group),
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
        title = f"From {baseline} to {model}, at {where}"
        yield Table(f"changes_{dataset}_{count}", title, caption, headings, rows, 2, folded)


def matching(dataset: str, table: pd.DataFrame) -> Table:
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
            Cell.name(wording.group_label(row["group"]), row["group"]),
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
