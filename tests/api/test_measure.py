"""`evenface.measure` beside the workflow, and in an environment that lacks it."""

import hashlib
import json
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.analyses import asked_for
from evenface.errors import InputError
from evenface.report.calibrator_harms import demands
from evenface.workflow.steps.studies import read_results
from evenface.workflow.steps.tables import write
from tests.end_to_end.blank_figures import blank_figures
from tests.end_to_end.runs import EMBEDDINGS, ROOT, simulate_people, snakemake
from tests.end_to_end.written_tables import check_tables
from tests.study.brute_force import all_pairs, people_of

pytestmark = pytest.mark.slow

RUN = {"target_fmr": [0.01, 0.05], "resamples": 100, "seed": 3, "gate": {"max_fnmr": 0.9}}
PHOTOS = {"folds": 2, "population": "people", "thresholds": [0.6], "report_by": ["glasses"]}
PHOTOS |= {"calibrators": ["beta", "ac_linear"], "impostors": "any"}
PHOTOS |= {"search": {"gallery_sizes": [10, 60], "target_fpir": [0.1], "ranks": [1, 5]}}
QUICK = {"target_fmr": [0.05], "resamples": 100, "folds": 2, "calibrators": []}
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


def leaves(value, place=""):
    """Yield each number and text of a summary, with its place."""
    if isinstance(value, dict | list) and value:
        for key, own in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(own, f"{place}/{key}")
    else:
        yield place, value if isinstance(value, float) else repr(value)


def chapters(page):
    """Return a report's words from its first chapter on, up to the record of its inputs."""
    text = re.sub(r"<[^>]*>", " ", page.read_text().partition("</nav>")[2])
    return text.partition("Inputs, weights and versions")[0].split()


@pytest.mark.parametrize("kind", ["embeddings", "scores", "systems"])
@blank_figures()
def test_it_gives_the_workflows_tables_summary_and_report(data, kind, tmp_path, monkeypatch):
    people, vectors, scores = data
    other = scores.assign(score=scores["score"] + np.random.default_rng(0).normal(0, 0.1, 4000))
    people.to_csv(tmp_path / "people.csv", index=False)
    np.save(tmp_path / "vectors.npy", vectors)
    scores.to_csv(tmp_path / "scores.csv", index=False)
    other.to_csv(tmp_path / "other.csv", index=False)
    if kind == "embeddings":
        dataset, given, keys = EMBEDDINGS | PHOTOS, (people, vectors), PHOTOS
    elif kind == "scores":
        dataset, given, keys = (
            SCORES | {"format": "scores", "pairs": "scores.csv"},
            [scores],
            SCORES,
        )
    else:
        keys, given = SCORES | {"calibrators": []}, ()
        files = {"v1": {"pairs": "scores.csv"}, "v2": {"pairs": "other.csv"}}
        dataset = keys | {"format": "scores", "systems": files}
        keys |= {"systems": {"v1": {"pairs": scores}, "v2": {"pairs": other}}}
    snakemake(tmp_path, RUN | {"datasets": {"data": dataset}}, drawn=kind != "scores")
    results = tmp_path / "results"
    assert check_tables(results) >= {"pairs", "predictions", "gaps"}
    key = json.loads((results / "work/pseudonym_key.json").read_bytes())["key"]
    monkeypatch.setattr("secrets.token_hex", lambda size: key)
    found = evenface.measure(*given, **RUN, **keys)

    audits = {"": found, **(found.systems if kind == "systems" else {"external": found})}
    written = [(own, file) for name, own in audits.items() for file in tables_in(results, name)]
    assert len(written) >= 14
    for audit, file in written:
        write(getattr(audit, file.stem), tmp_path / "ours.csv")
        ours, theirs = pd.read_csv(tmp_path / "ours.csv"), pd.read_csv(file)
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-9, obj=file.name)

    summary = json.loads((results / "summary.json").read_text())
    assert dict(leaves(found.summary)) == pytest.approx(dict(leaves(summary)), rel=1e-9)
    found.write_report(tmp_path / "ours.html")
    assert "FNMR" in chapters(tmp_path / "ours.html")
    assert chapters(tmp_path / "ours.html") == chapters(results / "report.html")
    if kind == "systems":
        return
    [study] = summary["studies"]
    assert all(one["text"] in repr(found) for one in (*study["findings"], study["calibrator"]))
    saved = found.save_calibrator("beta", tmp_path / "beta.safetensors")
    shipped = evenface.load_calibrator(results / "data/external/calibrators/beta.safetensors")
    for target, threshold in shipped.thresholds.items():
        assert vars(saved.thresholds[target]) == pytest.approx(vars(threshold))
    assert len(shipped.search_thresholds) == (2 if kind == "embeddings" else 0)
    for ours, theirs in zip(saved.search_thresholds, shipped.search_thresholds, strict=True):
        assert vars(ours) == pytest.approx(vars(theirs))


def tables_in(results, model):
    return [file for file in (results / "data" / model).glob("*.csv") if file.stem != "faces"]


@pytest.mark.parametrize("anonymise", [True, False])
@blank_figures()
def test_the_report_records_its_inputs_as_they_were_measured(data, tmp_path, anonymise):
    table, vectors = tmp_path / "secret_roster.csv", data[1].copy()
    data[0].to_csv(table, index=False)
    checksums = [hashlib.sha256(one).hexdigest() for one in (table.read_bytes(), vectors.tobytes())]
    found = evenface.measure(table, vectors, **QUICK, report={"anonymise": anonymise})
    table.unlink()
    vectors[:] = 0
    found.write_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text().partition("Inputs, weights and versions")[2]
    assert all(one in page for one in (*checksums, evenface.__version__, np.__version__))
    assert "target_fmr" in page
    assert ("secret_roster" in (tmp_path / "report.html").read_text()) != anonymise


def test_one_changed_cell_changes_a_data_frames_checksum(data):
    changed = data[2].copy()
    changed.iloc[-1, 0] += 1e-9
    records = [
        evenface.measure(own, **QUICK, higher_is_same=False)._in_memory
        for own in (data[2], data[2].copy(), changed)
    ]
    assert records[0] == records[1] != records[2]


@blank_figures()
def test_only_their_owner_can_read_the_files_that_it_writes(data, tmp_path):
    found = evenface.measure(data[2], **QUICK | {"calibrators": ["beta"]}, higher_is_same=False)
    (tmp_path / "brief").touch(0o644)
    before = os.umask(0)
    try:
        for name in ("report", "brief", "explorer"):
            getattr(found, f"write_{name}")(tmp_path / name)
        found.save_calibrator("beta", tmp_path / "beta")
    finally:
        os.umask(before)
    assert [file.stat().st_mode & 0o777 for file in tmp_path.iterdir()] == [0o600] * 4


@pytest.mark.parametrize("resembles", [True, False])
def test_the_verdict_says_what_the_saved_file_says_of_faces(tmp_path, monkeypatch, resembles):
    """A built-in method's entry declares no faces, but one of its fits may resemble somebody."""
    monkeypatch.setattr(
        "evenface.calibrators.methods.pooling.resembles_a_face", lambda *given: resembles
    )
    people = simulate_people(tmp_path, ["a", "b", "c", "d"], people=60, photos=3)
    found = evenface.measure(*people, **QUICK | {"calibrators": ["beta", "ac_linear"]})
    folder = tmp_path / "data/external"
    saved = found.save_calibrator("ac_linear", folder / "calibrators/ac_linear.safetensors")
    choice = found.summary["studies"][0]["calibrator"]
    assert choice["recommended"] == "ac_linear"
    assert choice["holds_faces"] == saved.holds_faces == resembles
    assert ("biometric data" in choice["text"]) == resembles

    analyses = asked_for({})
    for name, file in (own for analysis in analyses for own in analysis.files.items()):
        write(found.tables[name], folder / file)
    as_a_step_reads = read_results(folder, analyses, found.study.counting, cosine=True)
    assert demands(as_a_step_reads, "ac_linear").holds_faces == resembles


def test_it_needs_no_networks_and_no_snakemake_and_writes_only_the_report(tmp_path):
    absent = ["snakemake", "torch", "cv2", "onnxruntime", "openpyxl", "pooch"]
    code = f"""
import os, sys
class Absent:
    def find_spec(self, name, *rest):
        if name in {absent}:
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Absent())
import evenface
from tests.end_to_end.written_tables import check_tables
from tests.study.brute_force import people_of
result = evenface.measure(*people_of(0), calibrators=["beta", "ac_mlp"], folds=2, target_fmr=0.05)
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
