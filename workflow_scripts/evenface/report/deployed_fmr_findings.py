"""What a calibrator would change for a system in use, at the FMR that the system has today."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from evenface.exhibits.display_names import calibrator_label
from evenface.exhibits.findings import Finding
from evenface.stats.standing import is_compared
from evenface.study.results import OperatingPoint, Results
from evenface.util.groups import ALL
from evenface.util.names import BASELINE
from evenface.util.wording import listed, percent


@dataclass(frozen=True, kw_only=True)
class DeployedFmrFinding(Finding):
    """What one calibrator would change at the FMR of one of the user's thresholds."""

    calibrator: str
    your_threshold: float


def at_deployed_fmr(results: Results, recommended: str | None) -> Iterator[DeployedFmrFinding]:
    """Yield a finding for each threshold in use, on the recommended calibrator or the only one."""
    others = [name for name in results.calibrators if name != BASELINE]
    name = others[0] if len(others) == 1 and recommended is None else recommended
    if name is None or name not in others or "at_your_fmr" not in results.tables:
        return
    table = results.tables["at_your_fmr"]
    for point in (point for point in results.reported_points if point.in_use):
        rows = table[(table["calibrator"] == name) & (table["your_threshold"] == point.threshold)]
        text = _text(rows.set_index(["rate", "group"]), calibrator_label(name), point)
        yield DeployedFmrFinding(calibrator=name, your_threshold=point.threshold, text=text)


def _text(rows: pd.DataFrame, label: str, point: OperatingPoint) -> str:
    if rows.empty or not rows.loc[("fmr", ALL), "supported"]:
        return (
            f"{label} cannot be compared with {point.title}: of the pairs that a calibrator is "
            "judged on, too few show that threshold's FMR."
        )
    fmr = rows.loc["fmr", ALL]
    text = (
        f"At the FMR of {point.title} ({percent(fmr['baseline_value'])} on the pairs that a "
        f"calibrator is judged on), {label} takes everyone's FNMR {_change(rows.loc['fnmr', ALL])}"
    )
    if ("worst_fmr", ALL) in rows.index and pd.notna(rows.loc[("fmr_gap", ALL), "value"]):
        text += f" and the highest group FMR {_change(rows.loc['worst_fmr', ALL])}"
    text += "."
    if not fmr["reached"]:
        text += f" Its scores tie, so its own FMR is only {percent(fmr['value'])}."
    groups = rows[is_compared(rows.index.get_level_values("group")) & (rows["supported"] == 1)]
    for way, clear in (("lower", groups["ci_high"] < 0), ("higher", groups["ci_low"] > 0)):
        if each := [
            f"the {rate.upper()} of '{group}' ({_change(row)})"
            for (rate, group), row in groups[clear].iterrows()
        ]:
            text += f" Clearly {way}: {listed(each)}."
    return text


def _change(row: pd.Series) -> str:
    return f"from {percent(row['baseline_value'])} to {percent(row['value'])}"
