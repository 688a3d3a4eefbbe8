"""`evenface score`: a saved calibrator's probability, and decision, for two photos or a list."""

import csv
import math
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from evenface.calibrators.production import ShippedCalibrator, load
from evenface.data.sheets import column_key, read_sheet
from evenface.data.values import MISSING, numbers
from evenface.errors import InputError

Columns = dict[str, list[Any]]


def run(
    calibrator: Path,
    photos: list[str],
    pairs: Path | None,
    fmr: float | None,
    prior: float | None,
    group: str | None,
    calibrator_class: str | None = None,
    **for_photos: Any,
) -> None:
    """Print a row for every pair. One that could not be scored says why, and is no match."""
    if len(photos) != (0 if pairs else 2):
        raise InputError("Give two photos, or --pairs with a table.")
    saved = load(calibrator, calibrator_class=calibrator_class)
    if fmr is not None:
        saved.threshold(fmr)
    table: Columns = {"path_a": photos[:1], "path_b": photos[1:]}
    others: list[tuple[str, list[str]]] = []
    if pairs:
        table, others = _read(pairs, saved)
    if "score" in table:
        statuses = _statuses(table["score"], saved)
        inputs: Sequence[np.ndarray] = [
            np.array(table["score"], object)[np.array(statuses) == "ok"]
        ]
        predict: Callable[..., np.ndarray] = saved.predict_scores
        decide: Callable[..., np.ndarray] = saved.decide_scores
    else:
        from evenface.cli.photo_pairs import measure_pairs

        statuses, inputs, conditions = measure_pairs(
            saved.model, table["path_a"], table["path_b"], saved.conditions, **for_photos
        )
        predict = partial(saved.predict_proba, conditions=conditions)
        decide = partial(saved.decide, conditions=conditions)
    scored = np.array(statuses) == "ok"
    groups: Any = group
    if "group_a" in table and "group_b" in table:
        groups = tuple(np.array(table[f"group_{side}"], object)[scored] for side in "ab")
    table |= {"status": statuses, "probability": [""] * len(scored)}
    if fmr is not None:
        table["match"] = [0] * len(scored)
    if scored.any():
        _fill(table["probability"], scored, predict(*inputs, groups=groups, prior=prior))
        if fmr is not None:
            _fill(table["match"], scored, decide(*inputs, fmr=fmr, groups=groups).astype(int))
    further = [
        (f"input_{name}" if column_key(name) in table else name, cells) for name, cells in others
    ]
    header, columns = zip(*table.items(), *further, strict=True)
    csv.writer(sys.stdout, lineterminator="\n").writerows([header, *zip(*columns, strict=True)])
    if not scored.all():
        print(
            f"evenface: {(~scored).sum():,} of {len(scored):,} pairs were not scored.",
            file=sys.stderr,
        )
    if not scored.any():
        sys.exit(1)


def _statuses(scores: list[Any], saved: ShippedCalibrator) -> list[str]:
    values = np.array([math.nan if score == "" else score for score in scores])
    failed = np.isnan(values) | np.isin(values, saved.failed_scores)
    return np.select(
        [failed, saved.out_of_range(values)], ["failed", "out_of_range"], "ok"
    ).tolist()


def _read(file: Path, saved: ShippedCalibrator) -> tuple[Columns, list[tuple[str, list[str]]]]:
    """Return the columns that are used, and the user's others, which are printed last.

    A study of photos scores photos. Any other scores the table's `score`.
    """
    required = ["path_a", "path_b"] if "detector" in saved.model else ["score"]
    optional = ["path_a", "path_b", "group_a", "group_b"]
    sheet = read_sheet(file, required, optional=optional, keep_others=True)
    table: Columns = {name: list(cells) for name, cells in sheet.cells.items()}
    if required == ["score"]:
        scores = numbers(sheet, "score", missing=MISSING).tolist()
        table["score"] = ["" if math.isnan(score) else score for score in scores]
    return table, [(name, list(cells)) for name, cells in sheet.others]


def _fill(column: list[Any], scored: np.ndarray, values: np.ndarray) -> None:
    for row, value in zip(np.flatnonzero(scored), values.tolist(), strict=True):
        column[row] = value
