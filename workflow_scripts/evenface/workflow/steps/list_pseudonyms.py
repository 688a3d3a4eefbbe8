"""Write what each pseudonym of the pages and tables stands for."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from evenface.analyses import registry
from evenface.report.pseudonyms import Pseudonyms
from evenface.workflow.steps import studies, tables


@dataclass(kw_only=True)
class ListPseudonyms:
    """The inputs, outputs and params of its rule."""

    key: Path
    results: list[Path]
    folders: list[tuple[str, str]]
    """Each data set, with the folder of each of its models and with its own."""
    table: Path


def run(job: ListPseudonyms) -> None:
    """Give every analysis's tables their pseudonyms, as the report's steps do, and list those."""
    names: dict[Path, set[str]] = defaultdict(set)
    for file in job.results:
        names[file.parent].add(file.stem)
    traces = []
    for dataset, model in job.folders:
        pseudonyms, folder = Pseudonyms.load(job.key, dataset), job.table.parent / dataset / model
        results = studies.read_tables(folder, registry().values())
        for name in names[folder].intersection(results):
            pseudonyms.table(results, name)
        traces.append(pseudonyms.traces())
    whole = pd.concat(traces or [Pseudonyms("").traces()])
    tables.write(whole.drop_duplicates().sort_values(["pseudonym", "name"]), job.table)
