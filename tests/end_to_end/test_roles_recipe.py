"""The manual's recipe for roles, on real frontal photos against profiles."""

import json
import os
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from PIL import Image

from evenface.faces.embeddings_file import read_embeddings
from tests.end_to_end.runs import ROOT, read, snakemake
from tests.study import brute_force
from tests.study.test_roles import with_roles

PEOPLE = 16


def test_the_recipe_counts_as_brute_force_does(shared_data, dlib_weights, tmp_path):
    detector = Path(os.environ.get("EVENFACE_TEST_WEIGHTS", ""), "retinaface_mobilenet.onnx")
    if not detector.is_file():
        pytest.skip("EVENFACE_TEST_WEIGHTS names no folder that holds retinaface_mobilenet.onnx")
    (tmp_path / "weights").mkdir()
    shutil.copy(detector, tmp_path / "weights")
    shutil.copy(dlib_weights, tmp_path / "weights" / "dlib_resnet.dat")
    table = pd.read_csv(shared_data / "cfp" / "photos.csv").head(14 * PEOPLE)
    table["kind"] = table["view"].map({"frontal": "document", "profile": "selfie"})
    table["group"] = (table.index // 14 % 2).map({0: "North", 1: "South"})
    table.to_csv(tmp_path / "photos.csv", index=False)
    for row, path in table["path"].items():
        (tmp_path / "photos" / path).parent.mkdir(parents=True, exist_ok=True)
        if row < 10:  # all of the first person's documents are blank
            Image.new("RGB", (200 + row, 200), "grey").save(tmp_path / "photos" / path)
        else:  # the bytes at the end keep CFP's own copies apart
            photo = (shared_data / "cfp" / "images" / path).read_bytes()
            (tmp_path / "photos" / path).write_bytes(photo + b"%d" % row)
    section = (ROOT / "docs" / "data.md").read_text().split("## Roles")[1].split("\n## ")[0]
    [recipe] = re.findall(r"```yaml\n(.*?)```", section, re.S)
    snakemake(tmp_path, yaml.safe_load(recipe), with_torch=True)

    study = tmp_path / "results" / "kyc" / "dlib_resnet"
    found = read_embeddings(study / "embeddings.h5")
    usable = table.set_index("path").loc[found.paths].reset_index()
    pairs = with_roles(brute_force.all_pairs(usable, found.vectors), usable["kind"])
    points = read(study / "operating_points.csv").query("calibrator == 'raw'")
    brute_force.check(points, pairs, brute_force.shares_of("people", usable))
    own, expected = points[points["target_fmr"].isna()], brute_force.counts(pairs, 0.93)
    assert own.set_index("group")[list(expected)].to_dict() == expected.to_dict()
    assert own["failed_share"].iloc[0] == pytest.approx(1 - pairs["same"].sum() / (40 * PEOPLE))

    failures = read(study / "failures.csv").set_index(["kind", "unit", "group"])
    enrolling = failures.loc["failure_to_enrol", "people", "North"]
    assert (enrolling["failed"], enrolling["total"]) == (1, PEOPLE / 2)
    assert failures.xs(("photos", "all"), level=(1, 2))["failed"].sum() == len(table) - len(usable)
    assert "Failure to enrol: people" in (study.parents[1] / "report.html").read_text()
    summary = json.loads((study.parents[1] / "summary.json").read_text())
    assert "against a probe ('selfie')" in summary["studies"][0]["counted"]
