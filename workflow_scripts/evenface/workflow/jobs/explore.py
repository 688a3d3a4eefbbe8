"""The explorer."""

from pathlib import Path

from evenface.workflow.context import Context
from evenface.workflow.declare import Cost, Job, reads_all, reads_from, rule, setting, writes
from evenface.workflow.jobs.paths import STUDY
from evenface.workflow.passing_on import key_file
from evenface.workflow.plan import DEMO_FORMATS

FILES = "metrics.csv", "operating_points.csv", "gaps.csv", "work/error_curves.parquet"


def _files(at: Context) -> list[dict[str, str]]:
    return [
        {Path(file).stem: f"{STUDY}/{file}".format(dataset=dataset, model=model) for file in FILES}
        for dataset, model in at.plan.studies()
    ]


# The report links to it, and so waits for it as for the other exhibits.
@rule(
    "explore",
    when=lambda at: bool(at.plan.studies()),
    stage="exhibits",
    imports=["report/explorer/templates/"],
    cost=Cost(4000, 5),
)
class Explore(Job):
    tables: list[dict[str, Path]] = reads_from(_files)
    audits: list[Path] = reads_all(f"{STUDY}/work/audits/{{method}}")
    """A job is told of a user's own calibrator only if it reads a result of that one alone."""
    pseudonyms: Path | None = reads_from(key_file)
    page: Path = writes("explore.html")
    studies: list[tuple[str, str, bool]] = setting(
        lambda at: [
            (dataset, model, at.plan.datasets[dataset].gives != "scores")
            for dataset, model in at.plan.studies()
        ]
    )
    """For each of `tables`, the data set, the model, and whether its raw score is a cosine."""
    title: str = setting(lambda at: at.config["report"]["title"])
    demo: bool = setting(
        lambda at: any(one["format"] in DEMO_FORMATS for one in at.config["datasets"].values())
    )
