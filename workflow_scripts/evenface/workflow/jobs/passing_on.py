"""The table by which whoever runs a study traces its pseudonyms."""

from pathlib import Path

from evenface.workflow.declare import Job, reads, reads_from, rule, writes
from evenface.workflow.passing_on import KEY, anonymised


@rule("list_pseudonyms", when=anonymised, stage="pseudonyms")
class ListPseudonyms(Job):
    key: Path = reads(KEY)
    results: list[Path] = reads_from(
        lambda at: [file for file in at.results("calibration") if file.endswith(".csv")]
    )
    table: Path = writes("pseudonyms.csv")
