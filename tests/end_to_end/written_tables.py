"""Holds each table that a run has written to its schema."""

import pandas as pd

from evenface.analyses import schemas
from evenface.data.schemas import PAIR_COUNTS, PAIRS
from evenface.faces.schemas import FACES, PHOTO_CONDITIONS
from evenface.facial_hair.schemas import AREAS, CLASSIFIER_METRICS, HISTORY
from evenface.report.pseudonyms import PSEUDONYMS
from evenface.report.ranking import RANKING
from evenface.report.requirements import REQUIREMENTS
from evenface.util.schema import NUMERIC

NOT_RESULTS = {"inputs", "work", "store", "tables"}
"""The workflow's own folders, and the report's tables, which are made from the results."""


def check_table(table, schema):
    """Its columns are the schema's, in order. They hold numbers or text as it says."""
    expected = [c.name for c in schema.columns if c.name in table or not c.optional]
    assert list(table)[: len(expected) if schema.further_columns else None] == expected, schema.file
    for column in (column for column in schema.columns if column.name in table):
        cells = table[column.name].dropna()
        numeric = pd.to_numeric(cells, errors="coerce").notna().all()
        if len(cells) and column.kind in (*NUMERIC, "text", "note"):  # a name may be `007`
            assert numeric == (column.kind in NUMERIC), (schema.file, column.name)


def check_tables(results):
    """Check every table in a folder of results, and return their schemas' names."""
    of_data = [*schemas().values(), PAIRS, PAIR_COUNTS, FACES, PHOTO_CONDITIONS, AREAS]
    of_data += [PSEUDONYMS, RANKING]
    of_data.append(REQUIREMENTS)
    checked = set()
    for file in (*results.rglob("*.csv"), *results.rglob("*.parquet")):
        folders = file.relative_to(results).parts[:-1]
        known = [CLASSIFIER_METRICS, HISTORY] if folders[:1] == ("facial_hair",) else of_data
        own_folder = not NOT_RESULTS.isdisjoint(folders)
        matching = [s for s in known if file.match(s.file) and own_folder == ("/" in s.file)]
        assert matching or own_folder, f"{file} has no schema"
        for schema in matching:
            check_table((pd.read_csv if file.suffix == ".csv" else pd.read_parquet)(file), schema)
            checked.add(schema.name)
    return checked
