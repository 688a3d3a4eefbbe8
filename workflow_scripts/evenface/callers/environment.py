"""The user's own Python and search paths, which evenface's environments would otherwise hide.

The first process of a run notes them in one variable, which every job inherits, also on a cluster.
All other variables, credentials among them, reach a worker as they are and are written nowhere.
"""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from evenface.errors import InputError

NOTED = "EVENFACE_USER_ENVIRONMENT"
OVERRIDDEN = re.compile(
    r"PATH|PYTHON\w+|LD_LIBRARY_PATH|CONDA_\w+|\w+_(NUM|MAXIMUM)_THREADS|MALLOC_\w+"
    r"|SSL_CERT_(FILE|DIR)"
)
"""The variables that conda's activation, Snakemake or the fork server may set for a job."""
OUR_RUNNER = re.compile(r"/\.conda/(snakemake|slurm)(-[0-9a-f]{8})?/bin/?$")
"""The environments that `make` and `evenface run` build for Snakemake alone."""


def note_user_environment() -> None:
    """Note this process's Python and search paths, unless an earlier one of the run has."""
    variables = {name: value for name, value in os.environ.items() if OVERRIDDEN.fullmatch(name)}
    folders = [folder for folder in os.get_exec_path() if not OUR_RUNNER.search(folder)]
    variables["PATH"] = os.pathsep.join(folders)
    python = sys.executable
    if OUR_RUNNER.search(str(Path(python).parent)):
        python = shutil.which("python3", path=variables["PATH"]) or "python3"
    os.environ.setdefault(NOTED, json.dumps({"python": python, "variables": variables}))


def user_variables() -> dict[str, str]:
    """Return the environment variables for a worker."""
    if NOTED not in os.environ:
        return dict(os.environ)
    kept = {name: value for name, value in os.environ.items() if not OVERRIDDEN.fullmatch(name)}
    noted = json.loads(kept.pop(NOTED))
    return kept | noted["variables"]


def user_python(named: str) -> str:
    """Return the interpreter that the key `python` names, or else the one that the user ran."""
    if not named:
        return json.loads(os.environ[NOTED])["python"] if NOTED in os.environ else sys.executable
    if not (python := shutil.which(named, path=user_variables().get("PATH"))):
        raise InputError(
            f"`python` is {named}, which is no program. Name the interpreter that has the "
            f"system's library, such as .venv/bin/python; a relative path starts at {Path.cwd()}."
        )
    return str(Path(python).absolute())  # a virtual environment's link must not be followed
