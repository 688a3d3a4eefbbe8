"""Reading the results of a study that is no audit of a data set's pairs."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from evenface.analyses import Analysis
from evenface.exhibits.standalone import LogResults, StandaloneResults
from evenface.report.pseudonyms import Pseudonyms, pseudonymised_tables
from evenface.workflow.steps.studies import read_tables


def read_log(
    folder: Path, analyses: Iterable[Analysis], key: Path | None, thresholds: Sequence[float] = ()
) -> LogResults:
    """Read a log's tables from `<dataset>`, with pseudonyms if there is a `key`."""
    tables = pseudonymised_tables(folder.name, read_tables(folder, analyses), key)
    return LogResults(dataset=folder.name, tables=dict(tables), thresholds=thresholds)


def read_standalone(
    folder: Path,
    analysis: Analysis,
    name: str,
    settings: Mapping[str, Any],
    data_format: str,
    key: Path | None,
) -> StandaloneResults:
    """Read one study from `<dataset>/<model>`, with pseudonyms if there is a `key`."""
    tables = read_tables(folder, [analysis])
    results = StandaloneResults(
        name=name,
        settings=settings,
        model=folder.name,
        data_format=data_format,
        tables={part: table[table["study"] == name] for part, table in tables.items()},
    )
    return Pseudonyms.load(key, results.dataset).standalone(results) if key else results
