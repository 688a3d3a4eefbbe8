"""Put the methods' audits together, with raw scores and thresholds back in the user's own sign."""

import pandas as pd

from evenface.core.names import RAW
from evenface.steps import tables
from evenface.workflow.jobs.audit import OF_EACH_METHOD, GatherAudits

FIRST = [
    *("calibrator", "attribute", "group", "target_fmr", "threshold"),
    *("impostors", "false_matches", "genuine", "false_non_matches"),
]


def run(job: GatherAudits) -> None:
    """Write `operating_points.csv`, and the audit's other tables beside it."""
    for name in job.tables:
        parts = []
        for folder in job.audits if name in OF_EACH_METHOD else job.audits[:1]:
            part = pd.read_parquet(folder / f"{name}.parquet")
            if folder.name == RAW and not job.higher_is_same:
                part = _negated(part)
            if name in OF_EACH_METHOD:
                part.insert(0, "calibrator", folder.name)
            parts.append(part)
        table = pd.concat(parts)
        if "genuine" in table:
            table = table[list(dict.fromkeys([*(c for c in FIRST if c in table), *table]))]
        tables.write(table, job.tables[name])


def _negated(table: pd.DataFrame) -> pd.DataFrame:
    signed = table.columns.intersection(["threshold", "lowest_match", "score"])
    table = table.assign(**{column: 0 - table[column] for column in signed})
    if "match_rule" in table:
        table["match_rule"] = table["match_rule"].str.replace(">", "<")
    return table
