"""Write what each pseudonym of the pages and tables stands for."""

from collections import defaultdict
from pathlib import Path

from evenface.analyses import registry
from evenface.anonymity.pseudonyms import Pseudonyms
from evenface.steps import studies, tables
from evenface.workflow.jobs.passing_on import ListPseudonyms


def run(job: ListPseudonyms) -> None:
    """Give every analysis's tables their pseudonyms, as the report's steps do, and list those."""
    pseudonyms = Pseudonyms.load(job.key)
    files: dict[Path, set[str]] = defaultdict(set)
    for file in job.results:
        files[file.parent].add(file.name)
    for folder, own in files.items():
        ran = [one for one in registry().values() if own.intersection(one.outputs)]
        found = studies.read_tables(folder, ran)
        for name in own.intersection(f"{name}.csv" for name in found):
            pseudonyms.table(found, name.removesuffix(".csv"))
    tables.write(pseudonyms.traces(), job.table)
