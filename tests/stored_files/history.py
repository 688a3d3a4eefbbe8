"""The release that the promises are made to, taken from the repository's history."""

import io
import subprocess
import tarfile
from pathlib import Path

from tests.end_to_end import forked
from tests.end_to_end.runs import ROOT

COMMIT = "e248609"
LATER = ("e3157bb", "125add9", "6789694")
"""The commits that wrote calibrator files of versions 2 and 3."""
FROZEN = Path(__file__).parent / "frozen"


def unpack(folder, commit=COMMIT):
    """Write the release's files into a folder. Without git or the commit, raise an OSError."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", commit], capture_output=True)
    if archive.returncode:
        raise OSError(archive.stderr.decode().strip())
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


def run_with(release, script, *arguments):
    """Run a script of this folder with the release's package, and the release's test helpers."""
    file = Path(__file__).with_name(script)
    python(release, f"import runpy; runpy.run_path({str(file)!r}, run_name='__main__')", *arguments)


def python(checkout, code, *arguments, status=0):
    """Run code with a checkout's package and test helpers, and return what it printed."""
    path = checkout / "workflow_scripts", checkout
    return forked.python(code, *arguments, path=path, status=status, with_torch=True)
