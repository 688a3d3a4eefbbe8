"""Run one job: `python -m evenface.workflow.steps RESULTS STEP SETTINGS THREADS`.

A step is a module with a function `run(job)`. The annotation of `job` names a dataclass, which is
filled by name from the rule's inputs, outputs and params. The run has written those to SETTINGS.
"""

import gc
import json
import logging
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import NoneType
from typing import Any, get_args, get_type_hints

from evenface.errors import without_traceback
from evenface.util.files import changed_meanwhile, unchanged, write_if_changed
from evenface.workflow import checksums
from evenface.workflow.lock import claim_for_job
from evenface.workflow.ownership import protect_files


def _under(results: Path, paths: Any) -> Any:
    """Start each path of nested lists and dicts at the folder of results."""
    if isinstance(paths, list):
        return [_under(results, one) for one in paths]
    if isinstance(paths, dict):
        return {name: _under(results, one) for name, one in paths.items()}
    return paths and results / paths


def _filled(kind: type, values: Mapping[str, Any]) -> Any:
    """Build a step's dataclass. It has no field for an input that the job only waits for."""
    fields = get_type_hints(kind)
    optional = {name for name, hint in fields.items() if NoneType in get_args(hint)}
    taken = {name: value for name, value in values.items() if name in fields}
    return kind(**taken | {name: None for name in optional if taken.get(name) == []})


@contextmanager
def _as_planned(results: Path, user_files: Mapping[str, str]) -> Iterator[None]:
    """Fail the job unless these files have their planned checksums throughout."""
    with unchanged(user_files):
        if user_files:
            checksums.load(results)
        for file, planned in user_files.items():
            if checksums.checksum(file) != planned:
                raise changed_meanwhile(file)
        yield


@contextmanager
def _silent_on_ctrl_c() -> Iterator[None]:
    """The run says once that it was interrupted, so its jobs need not."""
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(130)


def main(results: str, step: str, settings: str, threads: str) -> None:
    """Run the step, and write the manifest by which later runs know that it is up to date."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("evenface").setLevel(logging.INFO)
    remedy = "Run with --use-conda, or install evenface[workflow]."
    with without_traceback(f"running the step {step}", remedy), _silent_on_ctrl_c():
        claim_for_job(Path(results))
        protect_files(Path(results))
        run = import_module(f"evenface.workflow.steps.{step}").run
        given = json.loads(Path(settings).read_bytes())
        manifest, files = Path(results, given["manifest"]), given["in_manifest"]
        # Without checksums it vouches for nothing, but marks the outputs as evenface's.
        write_if_changed(manifest, json.dumps(dict.fromkeys(files, "")))
        with _as_planned(Path(results), given.get("user_files", {})):
            if custom := given.get("custom_calibrators"):
                import_module("evenface.calibrators.custom").enter(custom)
            values = given["settings"] | _under(Path(results), given["paths"])
            run(_filled(get_type_hints(run)["job"], values | {"threads": int(threads)}))
        content = {file: checksums.checksum(Path(results, file)) for file in files}
        write_if_changed(manifest, json.dumps(content, indent=1))
        gc.freeze()  # or Python spends half a second on torch's objects as it ends


if __name__ == "__main__":
    main(*sys.argv[1:])
