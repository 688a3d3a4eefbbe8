"""The analysis that `docs/code.md` shows works once its module is there, with no other edit."""

import json
import re
import shutil

import pytest

from tests.audit.brute_force import all_pairs
from tests.workflow.runs import EMBEDDINGS, ROOT, planned, read, simulate_people, snakemake


def test_the_documented_analysis_takes_one_module(tmp_path):
    root = tmp_path / "checkout"
    for folder in ("workflow_scripts", "rules", "envs", "profiles"):
        shutil.copytree(ROOT / folder, root / folder)
    for file in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / file, root)
    page = (ROOT / "docs/code.md").read_text()
    module = re.search(r"## Adding an analysis.*?```python\n(.*?)```", page, re.S)[1]
    (root / "workflow_scripts/evenface/analyses/near_misses.py").write_text(module)

    genuine = all_pairs(*simulate_people(tmp_path, ["a"], people=12, photos=4)).query("same")
    dataset = EMBEDDINGS | {"folds": 2, "thresholds": [0.5], "margin": 0.2}
    config = {"calibrators": [], "target_fmr": [0.05], "resamples": 100, "datasets": {"d": dataset}}
    config["gate"] = {"max_near_misses": 0.01}
    assert "Near misses reach" in snakemake(tmp_path, config, root=root, fails=True)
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
    printed = snakemake(tmp_path, config, root=root)
    assert re.search(r"no longer in the config.*\n.*near_misses.csv", printed)
    assert "stricter threshold" not in report.read_text()
