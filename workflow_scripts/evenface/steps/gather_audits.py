"""Put the methods' audits together, with raw scores and thresholds back in the user's own sign."""

from pathlib import Path
from typing import Any

import pandas as pd

from evenface.core.names import RAW
from evenface.steps import tables

OF_EACH_METHOD = ("operating_points", "gaps", "fmr_matrix")
OF_THE_RAW_SCORE = ("worst_errors", "error_identities", "label_errors", "without_label_errors")
FIRST = [
    *("calibrator", "attribute", "group", "target_fmr", "threshold"),
    *("impostors", "false_matches", "genuine", "false_non_matches"),
]


def run(settings: dict[str, Any], audits: list[Path], operating_points: Path) -> None:
    """Write `operating_points.csv`, and the audit's other tables beside it."""
    for name in (*OF_EACH_METHOD, *OF_THE_RAW_SCORE):
        parts = []
        for folder in audits if name in OF_EACH_METHOD else audits[:1]:
            part = pd.read_parquet(folder / f"{name}.parquet")
            if folder.name == RAW and not settings["higher_is_same"]:
                part = _negated(part)
            if name in OF_EACH_METHOD:
                part.insert(0, "calibrator", folder.name)
            parts.append(part)
        table = pd.concat(parts)
        if "genuine" in table:
            table = table[list(dict.fromkeys([*(c for c in FIRST if c in table), *table]))]
        tables.write(table, operating_points.with_name(f"{name}.csv"))


def _negated(table: pd.DataFrame) -> pd.DataFrame:
    signed = table.columns.intersection(["threshold", "lowest_match", "score"])
    table = table.assign(**{column: 0 - table[column] for column in signed})
    if "match_rule" in table:
        table["match_rule"] = table["match_rule"].str.replace(">", "<")
    return table
