"""Run one job: `python -m evenface.steps RESULTS STEP SETTINGS THREADS`.

A step is a module with a function `run(job)`. The annotation of `job` names a dataclass, which is
filled from the settings file that `workflow/schedule.py` wrote.
"""

import gc
import json
import logging
import sys
from importlib import import_module
from pathlib import Path
from typing import Any, get_type_hints

from evenface.errors import without_traceback
from evenface.files import write_if_changed
from evenface.workflow.checksums import checksum
from evenface.workflow.lock import claim_for_job


def _under(results: Path, paths: Any) -> Any:
    """Start each path of nested lists and dicts at the folder of results."""
    if isinstance(paths, list):
        return [_under(results, one) for one in paths]
    if isinstance(paths, dict):
        return {name: _under(results, one) for name, one in paths.items()}
    return paths and results / paths


def main(results: str, step: str, settings: str, threads: str) -> None:
    """Run the step, and write the manifest by which later runs know that it is up to date."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("evenface").setLevel(logging.INFO)
    remedy = "Run with --use-conda, or install evenface[workflow]."
    with without_traceback(f"running the step {step}", remedy):
        claim_for_job(Path(results))
        run = import_module(f"evenface.steps.{step}").run
        given = json.loads(Path(settings).read_bytes())
        if custom := given.get("custom_calibrators"):
            import_module("evenface.calibrators.custom").enter(custom)
        values = given["settings"] | _under(Path(results), given["paths"])
        run(get_type_hints(run)["job"](**values, threads=int(threads)))
        manifest = {file: checksum(Path(results, file)) for file in given["in_manifest"]}
        write_if_changed(Path(results, given["manifest"]), json.dumps(manifest, indent=1))
        gc.freeze()  # or Python spends half a second on torch's objects as it ends


if __name__ == "__main__":
    main(*sys.argv[1:])
