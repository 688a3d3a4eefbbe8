"""Planning a ready config's jobs, in a folder of stand-in data."""

import re
from pathlib import Path

from evenface.config.load import load_config
from tests.end_to_end import forked
from tests.end_to_end.runs import environment

ROOT = Path(__file__).parents[2]


def config_of(study):
    return load_config([ROOT / "studies" / f"{study}.yaml"])


def dry_run(study, folder):
    """Return what Snakemake prints, and the planned outputs relative to the study's results."""
    command = [
        *("--dry-run", "--cores", "1"),
        *("--snakefile", ROOT / "Snakefile", "--directory", folder, "--workflow-profile", "none"),
        *("--configfile", ROOT / "studies" / f"{study}.yaml"),
    ]
    status, printed = forked.run(list(map(str, command)), environment())
    assert status == 0, printed[-3000:]
    files = ", ".join(re.findall(r"^ +output: (.*)", printed, re.MULTILINE)).split(", ")
    return printed, {file.partition(f"results/studies/{study}/")[2] for file in files}
