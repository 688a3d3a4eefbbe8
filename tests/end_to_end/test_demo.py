"""The default configuration, from portraits to the report."""

import json
import re

import h5py
import numpy as np
import pytest

from tests.end_to_end.browser import opened
from tests.end_to_end.runs import read, snakemake
from tests.end_to_end.written_tables import check_tables


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    snakemake(folder, with_torch=True)
    return folder / "results"


def test_a_second_run_has_nothing_to_do(results):
    printed = snakemake(results.parent)
    assert "Nothing to be done" in printed
    assert re.search(r"^Report +results/report.html$", printed, re.MULTILINE)


def test_every_table_keeps_to_its_schema(results):
    assert check_tables(results) >= {"faces", "conditions", "history", "failures", "beard_fmr"}


def test_every_photo_has_a_row_and_only_faces_are_embedded(results):
    faces = read(results / "demo" / "faces.csv")
    assert len(faces) == 400
    assert (faces["status"] == "unreadable").sum() == 2
    found = faces[faces["status"] == "ok"]
    assert len(found) > 380
    with h5py.File(results / "demo" / "dlib_resnet" / "embeddings.h5") as h5:
        assert h5["paths"].asstr()[:].tolist() == sorted(found["path"])
        assert h5["embeddings"].dtype == np.float32
        np.testing.assert_allclose(np.linalg.norm(h5["embeddings"], axis=1), 1, atol=1e-6)
    pairs = read(results / "demo" / "pairs.csv")
    assert {*pairs["path_a"], *pairs["path_b"]} <= {*found["path"]}


def test_the_model_knows_faces_and_does_best_in_the_studio(results):
    metrics = read(results / "demo" / "dlib_resnet" / "metrics.csv")
    auroc = metrics.query("calibrator == 'raw' and scope == 'pooled' and metric == 'auroc'")
    auroc = auroc.set_index("group")["value"]
    assert auroc["all"] > 0.95
    assert auroc.idxmax() == "Studio camera"


def test_the_verdict_names_the_camera_and_the_cause(results):
    [study] = json.loads((results / "summary.json").read_text())["studies"]
    assert study["findings"][0]["fmr"]["named_group"] == "Distant camera"
    found = {(own["analysis"], own.get("rate")): own for own in study["analyses"]}
    cause = found["explanation", "fnmr"]
    assert (cause["group"], cause["condition"]) == ("Distant camera", "sharpness")
    assert cause["accounted"] > cause["gap"] / 2
    falls_on = {(own["condition"], own["group"]) for own in found["discard", None]["falls_on"]}
    assert falls_on >= {("brightness", "Dim camera"), ("sharpness", "Distant camera")}


def test_the_classifier_beats_the_majority_and_feeds_the_beard_study(results):
    metrics = read(results / "facial_hair" / "lcp_soft" / "metrics.csv")
    accuracy = metrics.query("table == 'accuracy' and metric == 'consistent_accuracy'")
    best = accuracy.groupby("predictor")["value"].max()
    assert best["classifier"] > best["majority"]
    areas = read(results / "painted" / "beard_areas.csv")
    assert set(areas["beard_area"].dropna()) == {"CS", "CA", "S2S"}
    rates = read(results / "painted" / "dlib_resnet" / "beard_fmr.csv")
    assert len(rates) == 3 * 7


def test_each_figure_and_table_comes_in_both_formats(results):
    for folder, endings in (("figures", (".png", ".pdf")), ("tables", (".csv", ".tex"))):
        files = set(results.glob(f"**/{folder}/[!.]*"))
        assert len(files) > 20
        assert files == {file.with_suffix(ending) for file in files for ending in endings}


def test_the_report_opens_offline_and_says_that_it_is_a_demo(results):
    with opened(results / "report.html") as page:
        assert "no finding about people" in page.locator("header").inner_text()
        assert page.locator(".sheet img").count() >= 27
        assert page.locator("img.figure").count() == len(list(results.glob("**/figures/*.png")))
        assert not re.search(r"\b(nan|None%|inf)\b", page.locator("main").inner_text())
