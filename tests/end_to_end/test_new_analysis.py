"""An analysis comes and goes with its folder, with no other edit."""

import json
import re
import shutil
from contextlib import chdir

import pytest
import yaml

import evenface
from tests.end_to_end import forked
from tests.end_to_end.runs import EMBEDDINGS, ROOT, planned, read, simulate_people, snakemake
from tests.study.brute_force import all_pairs


@pytest.fixture
def root(tmp_path):
    """A copy of the workflow and the package."""
    root = tmp_path / "checkout"
    for folder in ("workflow_scripts", "rules", "envs", "profiles"):
        shutil.copytree(ROOT / folder, root / folder)
    for file in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / file, root)
    return root


def test_the_documented_analysis_takes_one_folder(tmp_path, root):
    page = (ROOT / "docs/extending.md").read_text()
    package = root / "workflow_scripts/evenface"
    (package / "analyses/near_misses").mkdir()
    for file, code in re.findall(
        r"`(analyses/near_misses/\w+.py)`.*?```python\n(.*?)```", page, re.S
    ):
        (package / file).write_text(code)

    genuine = all_pairs(*simulate_people(tmp_path, ["a"], people=12, photos=4)).query("same")
    dataset = EMBEDDINGS | {"folds": 2, "thresholds": [0.5], "margin": 0.2}
    config = {"calibrators": [], "target_fmr": [0.05], "resamples": 100, "datasets": {"d": dataset}}
    config["gate"] = {"max_near_misses": 0.01}
    assert "Near misses reach" in snakemake(tmp_path, config, root=root, fails=True, drawn=False)
    found = read(tmp_path / "results/d/external/near_misses.csv").set_index("group")["fnmr"]
    assert 0 < found["a"] == pytest.approx((genuine["score"] <= 0.7).mean())
    report = tmp_path / "results/report.html"
    assert "FNMR at a stricter threshold" in report.read_text()
    assert "A stricter threshold would reject" in report.read_text()
    [study] = json.loads(report.with_name("summary.json").read_bytes())["studies"]
    [told] = (one for one in study["analyses"] if one["analysis"] == "near_misses")
    assert told["fnmr"] == pytest.approx(found["a"])

    dataset["margin"] = 0.1
    assert planned(tmp_path, config, "calibration", root=root) == {
        "near_misses": 1,
        "calibration": 1,
    }

    del dataset["margin"]
    assert "Add `margin` to a data set" in snakemake(tmp_path, config, root=root, fails=True)
    del config["gate"]
    printed = snakemake(tmp_path, config, root=root, drawn=False)
    assert re.search(r"no longer in the config.*\n.*near_misses.csv", printed)
    assert "stricter threshold" not in report.read_text()


MEASURE = """
import evenface, pytest
keys = {"calibrators": ["beta"], "folds": 2, "target_fmr": [0.05], "resamples": 100}
result = evenface.measure("people.csv", "vectors.npy", **keys)
result.write_report("measured.html")
assert result.save_calibrator("beta", "beta.safetensors").search_thresholds == []
with pytest.raises(evenface.errors.InputError, match="search is not a known key"):
    evenface.measure("people.csv", "vectors.npy", search={}, **keys)
"""


def test_without_its_folder_the_product_runs_and_lacks_search(tmp_path, root):
    shutil.rmtree(root / "workflow_scripts/evenface/analyses/search")
    _, vectors = simulate_people(tmp_path, ["a"], people=12, photos=4)
    dataset = EMBEDDINGS | {"folds": 2}
    config = {"calibrators": ["beta"], "target_fmr": [0.05], "resamples": 100}
    config["datasets"] = {"d": dataset}
    profile = yaml.safe_load((root / "profiles/slurm/config.yaml").read_text())
    assert "identification" in profile["groups"]
    # The SLURM plug-in is not installed here, and a dry run needs none of its settings.
    general = {k: v for k, v in profile.items() if not k.startswith(("slurm", "executor"))}
    (root / "profiles/slurm/config.yaml").write_text(yaml.safe_dump(general))
    assert planned(tmp_path, config, f"--profile={root}/profiles/slurm", root=root)["ship"] == 1
    snakemake(tmp_path, config, root=root, drawn=False)
    assert "Calibrators to ship" in (tmp_path / "results/report.html").read_text()
    saved = evenface.load_calibrator(tmp_path / "results/d/external/calibrators/beta.safetensors")
    assert saved.search(vectors[7], vectors).rows[0] == 7

    with chdir(tmp_path):
        forked.python(MEASURE, path=[root / "workflow_scripts"])
    assert "Calibrators to ship" in (tmp_path / "measured.html").read_text()

    dataset["search"] = {"gallery_sizes": [10]}
    assert "search is not a known key" in snakemake(tmp_path, config, root=root, fails=True)
