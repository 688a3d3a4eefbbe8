"""Run one module of `analyses/`."""

import pandas as pd

from evenface.analyses import registry
from evenface.core.results import stacked
from evenface.datasets.breakdowns import Sorting
from evenface.files import replacing_folder
from evenface.steps import tables
from evenface.steps.studies import read_study
from evenface.workflow.jobs.analyses import Analyse


def run(job: Analyse) -> None:
    """Write its tables, or one method's part of them."""
    analysis = registry()[job.analysis]
    module, settings = analysis.module, analysis.module.Settings(**job.settings)
    studies = {
        model: read_study(files, job.counting, job.higher_is_same)
        for model, files in (job.studies or {}).items()
    }
    for study in studies.values():
        study.sorting = Sorting(**job.sorting or {})
    if job.part:
        with replacing_folder(job.part) as scratch:
            for name, table in module.run(*studies.values(), settings, job.part.name).items():
                tables.write(table, scratch / f"{name}.parquet")
        return
    if job.parts:
        parts = {
            part.name: {file.stem: pd.read_parquet(file) for file in part.glob("*.parquet")}
            for part in job.parts
        }
        found = module.gather(stacked(parts), settings)
    elif analysis.scope == "dataset":
        found = module.run(studies, settings)
    else:
        found = module.run(*studies.values(), settings)
    for name, file in (job.tables or {}).items():
        tables.write(found[name], file)
