"""Dates and `.snakemake/` can mislead. Results are judged by content, and dry runs write none."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from evenface.util.files import stamp
from tests.end_to_end.reruns.study import long, release
from tests.end_to_end.runs import environment, snakemake

PAIRS = "trial/pairs.csv"


def write_scores(folder, seed, lift=0.0):
    """Write 800 comparisons, always in as many bytes. `lift` raises the impostors of group b."""
    same, group = np.tile([0, 1], 400), np.repeat(["a", "b"], 400)
    noise = np.random.default_rng(seed).uniform(size=800)
    score = 1 + noise + 0.8 * same + lift * (group == "b") * (1 - same)
    table = pd.DataFrame({"score": score.round(4), "same": same, "group": group})
    folder.mkdir(exist_ok=True)
    table.to_csv(folder / "scores.csv", index=False, float_format="%.4f")
    return sorted(table["score"])


def scores_config(results):
    trial = {"format": "scores", "pairs": "scores.csv", "folds": 2, "calibrators": []}
    return {"results_dir": str(results), "datasets": {"trial": trial}}


def scores_in(results):
    return sorted(pd.read_csv(results / PAIRS, float_precision="round_trip")["score"])


def test_a_restored_backup_and_a_second_working_directory(tmp_path):
    here, there, results = tmp_path / "here", tmp_path / "there", tmp_path / "results"
    config, target = scores_config(results), str(results / PAIRS)
    ours, theirs = write_scores(here, 1), write_scores(there, 2)
    snakemake(here, config, target)
    snakemake(there, config, target)
    assert scores_in(results) == theirs
    shutil.copytree(results, tmp_path / "backup")

    run = [sys.executable, "-m", "evenface", "run", target, "--configfile", "study.yaml"]
    subprocess.run(run, cwd=here, env=environment(), check=True, capture_output=True)
    assert scores_in(results) == ours

    shutil.rmtree(results)
    shutil.copytree(tmp_path / "backup", results)
    snakemake(here, config, target, "--workflow-profile", "none", "--no-hooks")
    assert scores_in(results) == ours


@long
@pytest.mark.parametrize("copy", [shutil.copy2, shutil.copyfile])
def test_a_gate_that_should_fail_fails_over_results_that_passed(tmp_path, copy):
    results = tmp_path / "results"
    config = scores_config(results) | {"target_fmr": [0.1], "resamples": 100}
    config["gate"] = {"max_fmr_ratio": 4}
    write_scores(tmp_path, 1)
    snakemake(tmp_path, config)
    shutil.copytree(results, tmp_path / "backup")
    write_scores(tmp_path, 1, lift=0.5)
    snakemake(tmp_path, config, fails=True)
    shutil.copytree(tmp_path / "backup", results, copy_function=copy, dirs_exist_ok=True)
    snakemake(tmp_path, config, fails=True)
    assert not json.loads((results / "summary.json").read_bytes())["gate"]["passed"]


@pytest.mark.parametrize(
    "option",
    [
        "--dry-run",
        "--summary",
        *(pytest.param(one, marks=long) for one in ("--lint", "--dag", "--list-rules")),
    ],
)
def test_a_run_that_executes_nothing_writes_nothing(study, option):
    study.begin()
    release()
    before = {file: stamp(file) for file in study.results.rglob("*")}
    assert study.results / "staff" / "inputs" / "labels.csv" in before
    study.rows.popitem()
    study.config |= {"photos_per_job": 10, "seed": 1}
    study.run(option)
    assert {file: stamp(file) for file in study.results.rglob("*")} == before
