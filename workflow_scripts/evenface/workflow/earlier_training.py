"""A classifier that an earlier release trained to its end is not trained again after an upgrade.

Those releases deleted the last checkpoint, and Snakemake deletes a job's outputs before it runs.
So the first run puts a copy into the variant's store, from which the job `train` takes it back.
"""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evenface.facial_hair.settings import DEFAULTS
from evenface.util.files import remove, replacing, replacing_folder, stamp
from evenface.workflow.checksums import checksum, recall

OUTPUTS = "weights.safetensors", "history.csv", "work/photos.csv"
KEPT = "finished"


def keep_finished(results: Path) -> None:
    """Copy each finished training with its job's settings, before a run replaces either."""
    for variant in results.glob("facial_hair/*"):
        settings = results / "work" / "settings"
        files = settings / variant.name, settings / "facial_hair" / variant.name
        file = next(filter(Path.is_file, (folder / "train.json" for folder in files)), None)
        outputs = [variant / name for name in OUTPUTS]
        if not (file and all(map(Path.is_file, outputs))):
            continue
        given = recall(file)
        given = given.get("settings", given)  # the first release's are flat
        inputs = given.get("checksums") or given.get("stamps")
        if inputs and outputs[0].stat().st_mtime_ns >= file.stat().st_mtime_ns:
            with replacing_folder(variant / "store" / KEPT) as kept:
                for output in outputs:
                    shutil.copyfile(output, kept / output.name)
                (kept / "job.json").write_text(
                    json.dumps([given["variant"], given["seed"], inputs])
                )


def restore_finished(
    store: Path,
    variant: Mapping[str, Any],
    seed: int,
    first_weights: str,
    digests: Mapping[str, str],
) -> bool:
    """Put back the outputs of a training with these settings and photos. Any other is deleted."""
    if not (kept := store / KEPT).is_dir():
        return False
    before, its_seed, (started_from, *its_digests) = json.loads((kept / "job.json").read_bytes())
    before = {"epoch_by": DEFAULTS["epoch_by"]} | before
    if variant.get("confidence") == "raw":  # as theirs was
        before["confidence"] = "raw"
    if (
        (before, its_seed) != (variant, seed)
        or its_digests != [digests.get("train"), digests.get("val")]
        or started_from not in (checksum(first_weights), stamp(first_weights))
    ):
        remove(kept)
        return False
    for name in OUTPUTS:
        with replacing(store.parent / name) as scratch:
            shutil.copyfile(kept / Path(name).name, scratch)
    return True
