"""A study that costs next to nothing: ready crops of 8 x 8 pixels, and a linear model in ONNX."""

import gc
import json
import os
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from safetensors import safe_open
from snakemake.api import SnakemakeApi
from snakemake.settings.types import ConfigSettings, OutputSettings, ResourceSettings

from evenface.faces.embeddings_file import read_embeddings
from evenface.util.files import filling, write_if_changed
from evenface.workflow import interrupts, lock
from evenface.workflow.checksums import checksum
from evenface.workflow.ownership import keeping_umask
from evenface.workflow.steps.__main__ import main
from tests.end_to_end.runs import ROOT, snakemake
from tests.faces.samples import linear_onnx

SIDE, DIMENSIONS = 8, 8

long = pytest.mark.skipif(
    not os.environ.get("EVENFACE_LONG_TESTS"), reason="takes minutes: set EVENFACE_LONG_TESTS=1"
)


def release():
    """Give up this process's locks, as if it had ended."""
    while lock._held:
        lock._held.popitem()[1].close()


def loaded(config, as_command=False):
    """Have Snakemake read the Snakefile in this process, and return its workflow.

    A refusal raises its error or, `as_command`, the exit that users see.
    """
    release()
    Path("loaded.yaml").write_text(yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
    settings = ConfigSettings(configfiles=[Path("loaded.yaml")])
    with (
        patch.object(interrupts, "end_on_signals"),
        SnakemakeApi(OutputSettings(enable_file_logging=False)) as api,
    ):
        try:
            cores = ResourceSettings(cores=2)
            return api.workflow(cores, settings, snakefile=ROOT / "Snakefile")._workflow
        except SystemExit as refusal:
            raise (refusal if as_command else refusal.__context__) from None
        finally:
            Path("loaded.yaml").unlink()


def scheduled(config):
    """Return the run that a config calls for. It has written nothing yet."""
    return loaded(config).globals["SESSION"].run


def begin(config):
    """Do in this process what a run does before its first job."""
    run = scheduled(config)
    with keeping_umask():
        run.begin(executes=True)
    return run


def run_here(config):
    """Run the outdated jobs in this process, which spares each its start. Return their rules."""
    run = begin(config)
    results, outdated = run.plan.results, run.outdated({})
    jobs = [job for job in run if job.outputs[0] in outdated and "prepared" not in job.outputs[0]]
    for job in jobs:
        with keeping_umask():
            main(str(results), job.step.module, str(results / job.settings_file), "1")
        gc.unfreeze()
    return {job.step.rule for job in jobs}


def pretend_to_run(run, *rules):
    """Write stand-ins for the outdated outputs of these rules, or of all, and their manifests."""
    results, outdated = run.plan.results, run.outdated({})
    jobs = [job for job in run if job.outputs[0] in outdated]
    for job in (job for job in jobs if job.step.rule in rules or not rules):
        for file in job.outputs:
            if file in job.folders:
                with filling(results / file) as folder:
                    (folder / "inner").write_bytes(os.urandom(8))
            else:
                inner = "" if Path(file).suffix or file == "work/gate_passed" else "/inner"
                write_if_changed(results / (file + inner), os.urandom(8))
        given = json.loads((results / job.settings_file).read_bytes())
        manifest = {file: checksum(results / file) for file in given["in_manifest"]}
        write_if_changed(results / job.manifest, json.dumps(manifest))


class Study:
    """The inputs in a folder, with ways to change them. `save` writes the table."""

    def __init__(self, folder, seed=0, people=16, photos=4):
        self.folder, self.rng = Path(folder), np.random.default_rng(seed)
        self.results = self.folder / "results"
        self.faces = self.rng.normal(128, 30, (people, SIDE, SIDE, 3))
        self.rows, self.matrices, self.taken = {}, {}, 0
        self.dataset = {
            "format": "table",
            "images": "photos",
            "table": "photos.csv",
            "detector": "none",
            "models": ["one"],
            "folds": 2,
        }
        self.config = {
            "device": "cpu",
            "calibrators": ["beta"],
            "target_fmr": [0.1],
            "resamples": 100,
            "models": {},
            "datasets": {"staff": self.dataset},
        }
        for person in range(people):
            for _ in range(photos):
                self.add_photo(person)
        self.write_model("one")
        self.save()

    def add_photo(self, person):
        self.taken += 1
        path = f"p{person}/{'deep/er/' * (self.taken % 3 == 0)}photo-{self.taken:05d}.bmp"
        self.rows[path] = {"identity": f"p{person}", "group": "ab"[person % 2]}
        self.write_photo(path)
        return path

    def write_photo(self, path):
        """Every photo takes the same number of bytes."""
        face = self.faces[int(self.rows[path]["identity"][1:])]
        pixels = (face + self.rng.normal(0, 30, face.shape)).clip(0, 255).astype(np.uint8)
        self.file(path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(self.file(path))

    def remove_photo(self, path):
        del self.rows[path]
        self.file(path).unlink(missing_ok=True)

    def write_model(self, name):
        matrix = self.matrices[name] = self.rng.normal(size=(3 * SIDE * SIDE, DIMENSIONS))
        content = linear_onnx(["n", 3, SIDE, SIDE], {"vector": matrix})
        (self.folder / f"{name}.onnx").write_bytes(content)
        self.config["models"][name] = {
            "weights": f"{name}.onnx",
            "size": SIDE,
            "template": "arcface",
            "channels": "rgb",
            "mean": 128,
            "std": 64,
        }

    def file(self, path):
        return self.folder / "photos" / path

    def save(self):
        table = pd.DataFrame.from_dict(self.rows, orient="index")
        text = table.to_csv(index_label="path")
        file = self.folder / "photos.csv"
        if not file.exists() or file.read_text() != text:
            file.write_text(text)

    def begin(self):
        self.save()
        return begin(self.config)

    def run(self, *arguments, **options):
        self.save()
        return snakemake(self.folder, self.config, *arguments, **options)

    def check_embeddings(self, model="one"):
        """Compare `embeddings.h5` with what numpy makes of the photos as they are now."""
        found = read_embeddings(self.results / "staff" / model / "embeddings.h5")
        paths = sorted(path for path in self.rows if self.file(path).exists())
        assert found.paths == paths
        pixels = np.array([Image.open(self.file(path)) for path in paths], float)
        settings = self.config["models"][model]
        scaled = (pixels - settings["mean"]) / settings["std"]
        expected = scaled.transpose(0, 3, 1, 2).reshape(len(paths), -1) @ self.matrices[model]
        np.testing.assert_allclose(found.vectors * found.norms[:, None], expected, atol=1e-3)

    def inputs(self):
        """Return the content and times of every input."""
        files = [*self.folder.glob("photos/**/*"), *self.folder.glob("*.onnx")]
        return {
            file: (file.is_file() and file.read_bytes(), file.stat().st_ctime_ns)
            for file in [*files, self.folder / "photos.csv"]
        }


def assert_same_results(found, expected):
    """Every table, array and calibrator in the results `expected` is exactly so in `found`."""
    compared = set()
    for file in expected.rglob("*"):
        name = file.relative_to(expected)
        if {"work", "inputs", "store"} & {*name.parts} or name.stem == "provenance":
            continue
        if file.suffix == ".h5":
            ours, theirs = read_embeddings(found / name), read_embeddings(file)
            assert (ours.paths, ours.model) == (theirs.paths, theirs.model)
            np.testing.assert_array_equal(ours.vectors, theirs.vectors)
        elif file.suffix == ".safetensors":  # its header has no fixed order, and holds a checksum
            assert safe_open(found / name, "np").metadata() == safe_open(file, "np").metadata()
        elif file.suffix in (".csv", ".parquet"):
            assert (found / name).read_bytes() == file.read_bytes(), name
        compared.add(file.name)
    assert {"faces.csv", "embeddings.h5", "metrics.csv", "predictions.parquet"} <= compared
