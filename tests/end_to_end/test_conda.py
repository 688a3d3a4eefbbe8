"""Jobs under `--use-conda`, with the real conda and a stand-in for a built environment."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from tests.end_to_end.reruns.test_stale_results import PAIRS, scores_config, write_scores
from tests.end_to_end.runs import snakemake


@pytest.mark.skipif(not Path(sys.executable).with_name("conda").exists(), reason="needs conda")
def test_a_job_runs_its_environments_python_though_the_shell_has_another_active(
    tmp_path, monkeypatch
):
    active = tmp_path / "miniforge"
    monkeypatch.setenv("CONDA_SHLVL", "1")
    monkeypatch.setenv("CONDA_PREFIX", str(active))
    monkeypatch.setenv("PATH", str(active / "bin"), prepend=":")
    write_scores(tmp_path, 0)
    run = tmp_path, scores_config("results"), f"results/{PAIRS}", "--use-conda"
    [place] = re.findall(r"statistics.yaml\t\t(.+)", snakemake(*run, "--list-conda-envs"))
    built, used = tmp_path / place, tmp_path / "used"
    for folder in "bin", "conda-meta":
        (built / folder).mkdir(parents=True)
    for file in built / "conda-meta" / "history", built.with_suffix(".env_setup_done"):
        file.touch()
    python = built / "bin" / "python"
    mark, real = shlex.quote(str(used)), shlex.quote(sys.executable)
    python.write_text(f'#!/bin/sh\ntouch {mark}\nexec {real} "$@"\n')
    python.chmod(0o755)

    snakemake(*run)
    assert used.exists()
