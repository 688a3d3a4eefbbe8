"""A log as the one table that its analyses read. It holds no user's name."""

from typing import Any

import numpy as np

from evenface.data.breakdown_settings import breakdowns
from evenface.data.records import Dataset
from evenface.data.settings import DatasetSettings

BY = "by "
"""Starts the name of the column of the group, and of each entry of `report_by`."""


def attempt_table(dataset: Dataset, settings: DatasetSettings) -> Any:
    """Return an Arrow table with each transaction's attempts together, in the order of time.

    Its columns are `person`, a number; `day`, counted from 1970; `first`, which marks the attempt
    that opens a transaction; `accepted`; `attack`; and the attributes.
    """
    import pyarrow as pa

    attempts = dataset.attempts
    assert attempts is not None
    order, starts = attempts.by_transaction
    first = np.zeros(len(order), bool)
    first[starts] = True
    columns = {
        "person": attempts.identity.ranks().astype(np.int32)[order],
        "day": attempts.day.astype(np.int32)[order],
        "first": first,
        "accepted": attempts.accepted[order],
        "attack": attempts.attack[order],
    }
    for attribute, values in {"group": attempts.group, **breakdowns(dataset, settings)}.items():
        codes = values.codes.astype(np.int16)[order]
        columns[BY + attribute] = pa.DictionaryArray.from_arrays(codes, values.distinct)
    return pa.table(columns)
