"""Which names in a config can name a folder of results."""

import re
from collections.abc import Iterable

from evenface.errors import InputError
from evenface.faces.records import DETECTORS

FOLDER_NAME = re.compile(r"\w([\w .+-]{0,98}\w)?")
TAKEN_IN_RESULTS = (
    "tables",
    "logs",
    "benchmarks",
    "facial_hair",
    "work",
    "report.html",
    "explore.html",
    "brief.pdf",
    "summary.json",
    "requirements.csv",
    "pseudonyms.csv",
)
"""What evenface itself writes beside the data sets' folders."""
TAKEN_IN_DATASET = ("inputs", "store", "work", "figures", "tables", *DETECTORS)
"""The same beside the folders of a data set's models."""


def check_names(names: Iterable[str], where: str, taken: Iterable[str]) -> None:
    """Refuse a name that is `taken`, unfit for a folder, or like another but for its case."""
    seen = set()
    for name in names:
        if not FOLDER_NAME.fullmatch(name) or name.casefold() in taken:
            raise InputError(
                f"Config: '{name}' under {where} cannot name a folder of results. Use up to 100 "
                f"letters, digits, spaces and _ . + -, and none of: {', '.join(taken)}."
            )
        if name.casefold() in seen:
            raise InputError(f"Config: two {where} differ only in case from '{name}'. Rename one.")
        seen.add(name.casefold())
