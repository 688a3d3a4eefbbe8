"""Reading and writing the tables that pass between steps. Names stay text: `007`, `NA`."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from pyarrow.parquet import ParquetFile

from evenface.core.names import RESULTS_VERSION
from evenface.faces.columns import CONDITIONS
from evenface.files import replacing

NAMES = {
    *("calibrator", "model", "baseline", "scope", "metric", "attribute", "rate", "match_rule"),
    *("group", "group_a", "group_b", "worst_group", "best_group", "raised_group"),
    *("identity", "identity_a", "identity_b", "path_a", "path_b"),
    *("study", "category", "kind", "unit", "rule", "table", "split", "predictor", "decoding"),
    *("change", "matched_by"),
    *("reference", "condition", "discards", "sides", "value_a", "value_b"),
    "curve",
    "measure",
}


def read_csv(file: Path, numbers: Iterable[str] = (), whole: Iterable[str] = ()) -> pd.DataFrame:
    """Read a table as text, but for the columns of `numbers` (empty is NaN) and `whole` numbers."""
    types = dict.fromkeys(numbers, "float64") | dict.fromkeys(whole, "int64")
    return pd.read_csv(
        file,
        dtype=defaultdict(lambda: "str", types),
        keep_default_na=False,
        na_values={name: [""] for name in types},
        float_precision="round_trip",
    )


def read_pairs(file: Path) -> pd.DataFrame:
    """Read `pairs.csv`."""
    return read_csv(file, ["score"], ["same", "fold", "usable"])


def read_results(file: Path) -> pd.DataFrame:
    """Read a table of results, in which every column but those that hold names is numeric."""
    return read_csv(file, set(pd.read_csv(file, nrows=0).columns) - NAMES)


def read_table(file: Path) -> pd.DataFrame:
    """Read an analysis's table, as CSV or Parquet by the file's ending."""
    if file.suffix == ".csv":
        return read_results(file)
    # `pd.read_parquet` starts threads, after which a job's figures could not go to other processes.
    with ParquetFile(file, pre_buffer=False) as stored:
        return stored.read(use_threads=False).to_pandas(use_threads=False)


def read_conditions(file: Path) -> pd.DataFrame:
    """Read `conditions.csv`."""
    return read_csv(file, CONDITIONS)


def read_shards(files: Iterable[Path]) -> pd.DataFrame:
    """Read Parquet files as one table."""
    return pd.concat(map(pd.read_parquet, files), ignore_index=True)


def write(table: pd.DataFrame, file: Path) -> None:
    """Write CSV or Parquet, by the file's ending."""
    with replacing(file) as scratch:
        if file.suffix == ".csv":
            table.to_csv(scratch, index=False)
        else:
            table.attrs["format_version"] = RESULTS_VERSION
            table.to_parquet(scratch, index=False)


def write_json(value: Any, file: Path) -> None:
    """Write plain values as JSON."""
    with replacing(file) as scratch:
        scratch.write_text(json.dumps(value, indent=1))
