"""Compare the models of one data set."""

import pandas as pd

from evenface.analyses.comparison import compare_models
from evenface.steps import tables
from evenface.workflow.jobs.audit import CompareModels


def run(job: CompareModels) -> None:
    """Write `comparison.csv`."""
    scored = dict(zip(job.models, map(pd.read_parquet, job.scores), strict=True))
    table = compare_models(scored, job.target_fmr, job.resamples, job.seed)
    tables.write(table, job.comparison)
