"""What a calibrator would change for a system in use, at the FMR that the system has today."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from evenface.core.names import BASELINE
from evenface.core.results import Results, Where
from evenface.groups import ALL, NOT_IN_GAPS
from evenface.wording import calibrator_label, listed, percent


def at_your_fmr(results: Results, recommended: str | None) -> Iterator[dict[str, Any]]:
    """Yield a finding for each threshold in use, on the recommended calibrator or the only one."""
    others = [name for name in results.calibrators if name != BASELINE]
    name = others[0] if len(others) == 1 and recommended is None else recommended
    if name not in others or "at_your_fmr" not in results.tables:
        return
    table = results.tables["at_your_fmr"]
    for where in (where for where in results.wheres if where.in_use):
        rows = table[(table["calibrator"] == name) & (table["your_threshold"] == where.threshold)]
        found: dict[str, Any] = {"dataset": results.dataset, "model": results.model}
        found |= {"analysis": "at_your_fmr", "calibrator": name, "your_threshold": where.threshold}
        yield found | {
            "text": _text(rows.set_index(["rate", "group"]), calibrator_label(name), where)
        }


def _text(rows: pd.DataFrame, label: str, where: Where) -> str:
    if rows.empty or not rows.loc[("fmr", ALL), "supported"]:
        return (
            f"{label} cannot be compared with {where.title}: of the pairs that a calibrator is "
            "judged on, too few show that threshold's FMR."
        )
    fmr = rows.loc["fmr", ALL]
    text = (
        f"At the FMR of {where.title} ({percent(fmr['baseline_value'])} on the pairs that a "
        f"calibrator is judged on), {label} takes everyone's FNMR {_change(rows.loc['fnmr', ALL])}"
    )
    if ("worst_fmr", ALL) in rows.index and pd.notna(rows.loc[("fmr_gap", ALL), "value"]):
        text += f" and the highest group FMR {_change(rows.loc['worst_fmr', ALL])}"
    text += "."
    if not fmr["reached"]:
        text += f" Its scores tie, so its own FMR is only {percent(fmr['value'])}."
    groups = rows[~rows.index.isin([ALL, *NOT_IN_GAPS], "group") & (rows["supported"] == 1)]
    for way, clear in (("lower", groups["ci_high"] < 0), ("higher", groups["ci_low"] > 0)):
        if each := [
            f"the {rate.upper()} of '{group}' ({_change(row)})"
            for (rate, group), row in groups[clear].iterrows()
        ]:
            text += f" Clearly {way}: {listed(each)}."
    return text


def _change(row: pd.Series) -> str:
    return f"from {percent(row['baseline_value'])} to {percent(row['value'])}"
