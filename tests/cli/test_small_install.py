"""The command as `pip install ".[statistics]"` gives it, or `".[onnx]"`."""

import subprocess

import numpy as np
import pytest
import yaml
from PIL import Image

from tests.end_to_end.reruns.study import Study
from tests.end_to_end.runs import simulate_people

pytestmark = pytest.mark.slow


@pytest.fixture
def evenface(small_install, tmp_path):
    def run(*words, status=0, extra="statistics"):
        variables = small_install | {"SMALL_INSTALL": extra}
        done = subprocess.run(
            ["evenface", *words], cwd=tmp_path, env=variables, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    return run


def test_a_workbook_and_embeddings_end_in_a_report(evenface, tmp_path):
    people, _ = simulate_people(tmp_path, ["North", "South"], people=12, photos=4)
    people.to_excel(tmp_path / "people.xlsx", index=False)
    keys = "calibrators=[beta]", "folds=2"
    evenface("init", "people.xlsx", "--embeddings", "vectors.npy", "--set", *keys)
    evenface("run", "--config", "resamples=100")
    assert "North" in (tmp_path / "results" / "report.html").read_text()
    assert not (tmp_path / ".conda").exists()


def test_photos_get_one_line_that_names_the_extra(evenface, tmp_path):
    rng = np.random.default_rng(0)
    for person in range(12):
        (folder := tmp_path / "photos" / "North" / f"person {person}").mkdir(parents=True)
        for name in "abcd":
            Image.fromarray(rng.integers(256, size=(8, 8), dtype=np.uint8)).save(
                folder / f"{name}.png"
            )
    evenface("init", "photos")
    last = evenface("run", status=1).strip().splitlines()[-1]
    assert last.startswith("evenface: A study of photos with `dlib_resnet` needs torch")
    assert last.endswith('pip install ".[workflow]"')
    assert not (tmp_path / "results").exists()


def test_an_onnx_model_embeds_photos_without_torch(evenface, tmp_path):
    study = Study(tmp_path)
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(study.config | {"device": "auto"}))
    assert evenface("run", status=1).strip().endswith('pip install ".[onnx]"')
    refusal = evenface("run", "--config", "device=cuda", extra="onnx", status=1)
    assert "`device: cuda` needs torch" in refusal
    assert not study.results.exists()
    evenface("run", "embeddings", extra="onnx")
    study.check_embeddings()


def test_the_help_of_run_is_ours(evenface):
    text = evenface("run", "--cores", "2", "--help")
    assert "--demo" in text
    assert len(text.splitlines()) < 40
