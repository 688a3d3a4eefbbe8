"""`evenface.measure` beside the workflow, and in an environment that lacks it."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.errors import InputError
from evenface.steps.tables import write
from tests.audit.brute_force import all_pairs, people_of
from tests.workflow.runs import EMBEDDINGS, ROOT, snakemake

RUN = {"target_fmr": [0.01, 0.05], "resamples": 100, "seed": 3, "gate": {"max_fnmr": 0.9}}
PHOTOS = {"folds": 2, "population": "people", "thresholds": [0.6], "report_by": ["glasses"]}
PHOTOS |= {"calibrators": ["beta", "ac_linear"], "impostors": "any"}
PHOTOS |= {"search": {"gallery_sizes": [10, 60], "target_fpir": [0.1], "ranks": [1, 5]}}
SCORES = {"folds": 2, "higher_is_same": False, "thresholds": [0.5], "match_rule": "<="}


@pytest.fixture(scope="module")
def data():
    people, vectors = people_of(0, (("a", 40), ("b", 30)), photos=(3, 7))
    pairs = all_pairs(people, vectors).sample(4000, random_state=0)
    scores = pd.DataFrame(
        {"score": 1 - pairs["score"], "same": pairs["same"], "group": pairs["group"]}
    )
    for side in "ab":
        scores[f"identity_{side}"] = people["identity"].to_numpy()[pairs[side]]
    return people, vectors, scores


@pytest.fixture(scope="module")
def results(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("beside")
    data[0].to_csv(folder / "people.csv", index=False)
    np.save(folder / "vectors.npy", data[1])
    data[2].to_csv(folder / "scores.csv", index=False)
    scores = {"format": "scores", "pairs": "scores.csv"}
    snakemake(folder, RUN | {"datasets": {"data": EMBEDDINGS | PHOTOS, "vendor": scores | SCORES}})
    return folder / "results"


@pytest.mark.parametrize("name", ["data", "vendor"])
def test_it_gives_the_workflows_numbers(data, results, name, tmp_path):
    given, keys = (data[:2], PHOTOS) if name == "data" else (data[2:], SCORES)
    found = evenface.measure(*given, **RUN, **keys)
    written = [*(results / name).glob("pair*.csv"), *(results / name / "external").glob("*.csv")]
    assert len(written) >= (17 if name == "data" else 14)
    for file in written:
        write(getattr(found, file.stem), tmp_path / file.name)
        ours, theirs = pd.read_csv(tmp_path / file.name), pd.read_csv(file)
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-9, obj=file.name)

    summary = json.loads((results / "summary.json").read_text())
    assert found.summary.keys() == summary.keys()
    [study] = (one for one in summary["studies"] if one["dataset"] == name)
    assert all(one["text"] in repr(found) for one in (*study["findings"], study["calibrator"]))
    saved = found.save_calibrator("beta", tmp_path / "beta.safetensors")
    shipped = evenface.load_calibrator(results / name / "external/calibrators/beta.safetensors")
    for target, threshold in shipped.thresholds.items():
        assert vars(saved.thresholds[target]) == pytest.approx(vars(threshold))
    assert len(shipped.search_thresholds) == (2 if name == "data" else 0)
    for ours, theirs in zip(saved.search_thresholds, shipped.search_thresholds, strict=True):
        assert vars(ours) == pytest.approx(vars(theirs))


def test_it_needs_the_statistics_extra_alone_and_writes_only_the_report(tmp_path):
    absent = ["snakemake", "torch", "cv2", "onnxruntime", "numba", "openpyxl", "pooch", "tqdm"]
    code = f"""
import os, sys
class Absent:
    def find_spec(self, name, *rest):
        if name in {absent}:
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Absent())
import evenface
from tests.audit.brute_force import people_of
result = evenface.measure(*people_of(0), calibrators=["beta"], folds=2, target_fmr=0.05)
assert not os.listdir()
result.write_report("report.html")
"""
    path = {"PYTHONPATH": os.pathsep.join(map(str, [ROOT / "workflow_scripts", ROOT]))}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=os.environ | path, check=True)
    assert list(tmp_path.iterdir()) == [tmp_path / "report.html"]
    assert "Whom the model fails" in (tmp_path / "report.html").read_text()


def test_arguments_may_be_numpys_and_are_left_as_they_were(data):
    people, vectors = data[0].set_axis(data[0].index[::-1]), data[1].astype(np.float32)
    before = people.copy(), vectors.copy()
    keys = {"folds": np.int64(2), "target_fmr": np.array([0.01], np.float32), "calibrators": ()}
    assert set(evenface.measure(people, vectors, **keys).operating_points["target_fmr"]) == {0.01}
    pd.testing.assert_frame_equal(people, before[0])
    np.testing.assert_array_equal(vectors, before[1])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda people, vectors: ((people, vectors[1:]), {}), "rows and its table has"),
        (lambda people, vectors: ((people, vectors), {"fold": 2}), "folds"),
        (lambda people, vectors: ((people,), {}), "score"),
        (lambda people, vectors: ((vectors, people), {}), "takes a data frame"),
    ],
)
def test_a_slip_is_named(data, change, message):
    given, keys = change(*data[:2])
    with pytest.raises(InputError, match=message):
        evenface.measure(*given, **keys)
