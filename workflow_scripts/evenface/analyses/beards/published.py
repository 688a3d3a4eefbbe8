"""Our FMRs by beard area, beside those that the facial-hair paper prints."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from evenface.exhibits import Cell, Section, Table, cells
from evenface.exhibits.published import SOURCE, TITLE, ours_and_theirs, parse_table, published_cell
from evenface.study.results import Value

BEARD_GROUPS = {
    "ba_test": ("Asian male", "Indian male", "Black male", "White male"),
    "bupt": ("Asian male", "Indian male", "Caucasian male", "African male"),
    "celeba": ("male",),
}
"""The columns of Tables 4 and 9. Table 9 heads its last two the other way round, but their numbers
of pairs are those of Table 5's White and Black men, in this order."""
BEARD_FMR = {
    ("ba_test", "arcface_r100"): """
    CA-CA   0.0558 0.0567 0.0571 0.0142
    CA-CS   0.0307 0.0368 0.0238 0.0073
    CA-S2S  0.0277 0.0745 0.0418 0.0116
    CS-CS   0.043  0.0603 0.0309 0.012
    CS-S2S  0.0143 0.0434 0.0224 0.0071
    S2S-S2S 0.0691 0.1455 0.0549 0.0219
    """,
    ("ba_test", "magface"): """
    CA-CA   0.0892 0.0849 0.0742 0.0176
    CA-CS   0.0435 0.0467 0.0298 0.0101
    CA-S2S  0.0447 0.1111 0.0557 0.0165
    CS-CS   0.0544 0.0705 0.0378 0.0153
    CS-S2S  0.0207 0.0609 0.0291 0.0111
    S2S-S2S 0.0861 0.2103 0.0749 0.0318
    """,
    ("bupt", "arcface_r100"): """
    CA-CA   0.3106 0.1077 0.0124 0.0469
    CA-CS   0.1212 0.0762 0.0076 0.0265
    CA-S2S  0.1763 0.0875 0.0085 0.0362
    CS-CS   0.1129 0.1781 0.0111 0.0465
    CS-S2S  0.0711 0.0469 0.0073 0.0189
    S2S-S2S 0.2045 0.1898 0.0281 0.0606
    """,
    ("bupt", "magface"): """
    CA-CA   0.344  0.1166 0.0112 0.0435
    CA-CS   0.1357 0.0749 0.0072 0.0264
    CA-S2S  0.201  0.096  0.0089 0.0341
    CS-CS   0.1137 0.159  0.0102 0.0429
    CS-S2S  0.0796 0.051  0.0075 0.0185
    S2S-S2S 0.2465 0.1809 0.0278 0.0536
    """,
}
"""FMR in percent, of each of `BEARD_GROUPS`."""


def published_fmr(
    study: str, settings: Mapping[str, Any], fmr: pd.DataFrame, used: tuple[str, str], subject: str
) -> list[Section]:
    """Return Table 4 or 9 of the facial-hair paper. `used` is the format and the model."""
    groups, printed_rates = BEARD_GROUPS.get(used[0], ()), BEARD_FMR.get(used)
    theirs = settings["reference_group"] in ("White male", "Caucasian male")
    if used[0] == "celeba":  # the nearest that the paper has is the last column of Table 4
        printed_rates = BEARD_FMR["ba_test", "arcface_r100"]
        theirs = settings["reference_group"] == "male"
    if not printed_rates or not theirs or settings["fmr"] != 0.0001:
        return []
    measured = {
        (row.group, row.category): Value(row.fmr, math.nan, row.ci_low, row.ci_high, row.supported)
        for row in fmr.itertuples()
    }
    rows = []
    for category, printed in parse_table(printed_rates).items():
        ours = [cells.measured(measured.get((group, category), Value()), "fmr") for group in groups]
        rows += ours_and_theirs(
            [Cell.name(category)],
            ours,
            [published_cell(text, "fmr") for text in printed[-len(groups) :]],
        )
    number = 9 if used[0] == "bupt" else 4
    caption = f"{subject} FMR in percent. {cells.INTERVALS}"
    if used[0] == "celeba":
        caption += (
            " The paper's are other people and another model: BA-test's White men, and ArcFace."
        )
    if number == 9:
        caption += " The paper heads its Black and White men's columns the other way round, but "
        caption += "their numbers of pairs fit its Table 5 only as they are shown here."
    title = f"Table {number} of the facial-hair paper, here and as published"
    columns = {"category": "Category"} | SOURCE | {group: group for group in groups}
    table = Table(f"beard_{study}_table4_published", title, caption, columns, rows, names=2)
    return [Section(TITLE, [table])]
