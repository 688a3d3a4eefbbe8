"""A study of simulated embeddings with awkward names, checked against independent counts."""

import csv
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from betacal import BetaCalibration
from sklearn.metrics import log_loss, roc_auc_score

import evenface
from tests.calibrators.test_custom import EXAMPLE
from tests.end_to_end.browser import opened
from tests.end_to_end.reruns.study import release, scheduled
from tests.end_to_end.runs import EMBEDDINGS, planned, read, simulate_people, snakemake

GROUPS = ["=1+1", "<script>alert('$x_1$ 100%')</script>", '_亚洲 "NA"']
NAME = "our staff"
CONFIG = {
    "results_dir": "my $results 'x'",
    "calibrators": ["beta", "ac_linear", "mine"],
    "custom_calibrators": {"mine": {"class": "my_methods.py:Mine", "settings": {"width": 8}}},
    "target_fmr": ["1e-2"],
    "resamples": 100,
    "report": {"figure_width": 7, "names": {"external": "Matcher 4.2"}},
    "datasets": {
        NAME: {**EMBEDDINGS, "folds": 3, "per_group_fits": ["beta"], "report_by": "beard_area"}
    },
    "facial_hair": {
        "studies": {
            "men": {
                "dataset": NAME,
                "reference_group": GROUPS[0],
                "fmr": 0.01,
                "beard_areas": "areas.csv",
            }
        }
    },
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    people, _ = simulate_people(folder, GROUPS)
    rng = np.random.default_rng(1)
    areas = people[["path"]].assign(
        beard_area=rng.choice(["CS", "CA", "S2S", ""], len(people)),
        confidence=rng.choice([0.5, 0.9, 1], len(people), p=[0.1, 0.45, 0.45]),
    )
    areas.to_csv(folder / "areas.csv", index=False)
    (folder / "my_methods.py").write_text(EXAMPLE)
    snakemake(folder, CONFIG)
    return folder


@pytest.fixture(scope="module")
def study(folder):
    return folder / CONFIG["results_dir"] / NAME / "external"


@pytest.fixture(scope="module")
def vectors(folder):
    raw = np.load(folder / "vectors.npy").astype(float)
    unit = raw / np.linalg.norm(raw, axis=1, keepdims=True)
    return pd.DataFrame(unit, read(folder / "people.csv")["path"])


def test_predictions_point_at_their_pairs(study, vectors):
    pairs = read(study.parent / "pairs.csv")
    predictions = pd.read_parquet(study / "predictions.parquet")
    assert len(predictions) == len(CONFIG["calibrators"]) * len(pairs)
    own = pairs.iloc[predictions["pair"]]
    for column in ("fold", "group", "same"):
        assert own[column].tolist() == predictions[column].tolist()
    cosines = np.sum(vectors.loc[own["path_a"]].values * vectors.loc[own["path_b"]].values, axis=1)
    np.testing.assert_allclose(predictions["score"], cosines, atol=1e-6)


def test_no_identity_is_in_two_folds(study):
    people = read(study.parent / "pairs.csv").melt("fold", ["identity_a", "identity_b"])
    assert people.groupby("value")["fold"].nunique().max() == 1
    assert "0007" in set(people["value"])


@pytest.mark.filterwarnings("ignore")
def test_each_fold_is_predicted_by_a_fit_on_the_others(study):
    beta = pd.read_parquet(study / "predictions.parquet").query("calibrator == 'beta'")
    for fold, held in beta.groupby("fold"):
        others = beta[beta["fold"] != fold]
        fit = BetaCalibration().fit((others["score"].to_numpy() + 1) / 2, others["same"])
        expected = fit.predict((held["score"].to_numpy() + 1) / 2)
        np.testing.assert_allclose(held["probability"], expected, atol=1e-6)


def test_metrics_follow_from_the_predictions(study):
    metrics = read(study / "metrics.csv").set_index(["calibrator", "group", "scope", "metric"])
    predictions = pd.read_parquet(study / "predictions.parquet")
    for (name, group), own in predictions.groupby(["calibrator", "group"]):
        value = metrics["value"].sort_index()[name, group, "pooled"]
        assert value["auroc"] == pytest.approx(roc_auc_score(own["same"], own["logit"]))
        assert value["log_loss"] == pytest.approx(log_loss(own["same"], own["probability"]))


def test_table_3_averages_the_folds(study):
    table = pd.read_csv(study / "tables" / "table3.csv").set_index("group")
    beta = pd.read_parquet(study / "predictions.parquet").query("calibrator == 'beta'")
    folds = beta[beta["group"] == GROUPS[2]].groupby("fold")
    expected = np.mean([log_loss(own["same"], own["probability"]) for _, own in folds])
    assert table.loc[GROUPS[2], "log_loss_pooled"] == pytest.approx(expected)
    # This group's scores are all high, which a fit on the group alone allows for.
    assert table.loc[GROUPS[2], "log_loss_difference"] < -0.01
    papers = table["log_loss_pooled"] - table["log_loss_group"]
    np.testing.assert_allclose(table["log_loss_difference_pooled_minus_group"], papers)
    assert f"+{papers[GROUPS[2]]:.4f}" in (study / "tables" / "table3.tex").read_text()


def test_exhibits_take_the_reports_settings(study):
    for figure in study.glob("figures/*.pdf"):
        assert b"/MediaBox [ 0 0 504 " in figure.read_bytes()
    for file in study / "tables/table1.tex", study.parents[1] / "tables/table2.tex":
        assert "Matcher 4.2" in file.read_text()
    tables = [file.read_text() for file in study.parents[1].glob("**/tables/*.tex")]
    assert len({re.search(r"\\label{.*}", text)[0] for text in tables}) == len(tables)
    assert not list(study.glob("tables/*published*"))


def test_beard_fmr_equals_a_count_of_every_pair(folder, study, vectors):
    faces = read(folder / "people.csv").merge(read(folder / "areas.csv"))
    faces = faces[faces["beard_area"].notna() & (faces["confidence"] >= 0.9)]
    pairs = faces.merge(faces, on="group").query("path_x < path_y and identity_x != identity_y")
    sides = [vectors.loc[pairs[f"path_{side}"]].to_numpy() for side in "xy"]
    pairs["score"] = np.sum(sides[0] * sides[1], axis=1)
    areas = np.sort(pairs[["beard_area_x", "beard_area_y"]].to_numpy(str))
    pairs["category"] = ["-".join(both) for both in areas]
    reference = np.sort(pairs.loc[pairs["group"] == GROUPS[0], "score"])[::-1]
    pairs["matched"] = pairs["score"] > reference[len(reference) // 100]
    expected = pairs.groupby(["group", "category"])["matched"].agg(["size", "sum"])
    found = read(study / "beard_fmr.csv").set_index(["group", "category"]).loc[expected.index]
    assert found[["pairs", "false_matches"]].values.tolist() == expected.values.tolist()


def test_the_saved_calibrator_tells_people_apart(study, vectors):
    pairs = read(study.parent / "pairs.csv")
    saved = evenface.load_calibrator(study / "calibrators" / "ac_linear.safetensors", "external")
    a, b = (vectors.loc[pairs[f"path_{side}"]].to_numpy() for side in "ab")
    held = pd.read_parquet(study / "predictions.parquet").query("calibrator == 'ac_linear'")
    assert np.corrcoef(saved.predict_proba(a, b), held["probability"])[0, 1] > 0.97


def test_the_manuals_plug_in_is_in_every_table_and_the_verdict(study):
    for table in "metrics", "operating_points":
        assert "mine" in set(read(study / f"{table}.csv")["calibrator"])
    assert (study / "calibrators/mine.safetensors").is_file()
    for file in "tables/table2.tex", "report.html":
        assert "Main axes" in (study.parents[1] / file).read_text()
    [verdict] = json.loads((study.parents[1] / "summary.json").read_bytes())["studies"]
    assert "mine" in verdict["calibrator"]["clearly_better"]


def test_an_edit_of_the_plug_in_refits_it_alone(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "copy"))
    (tmp_path / "copy/my_methods.py").write_text(EXAMPLE.replace("C=100", "C=200"))
    outdated = scheduled(CONFIG).begin(executes=False)
    release()
    assert sum(file.endswith(".safetensors") for file in outdated) == 3 + 1
    assert not [file for file in outdated if re.search("beta|ac_linear|raw", file)]


def test_names_stay_text(study):
    assert set(read(study / "metrics.csv")["group"]) == {"all", *GROUPS}
    for file in study.parents[1].glob("**/tables/*.csv"):
        cells = [cell for row in csv.reader(file.read_text().splitlines()) for cell in row]
        assert not [cell for cell in cells if cell.startswith("=")]
    with opened(study.parents[1] / "report.html") as page:
        assert set(GROUPS) <= set(page.locator("tbody th").all_inner_texts())
        assert page.locator(".sheet, .warning").count() == 0


def test_beard_areas_break_the_audit_down_like_a_column_of_the_table(folder, study):
    people, areas = read(folder / "people.csv"), read(folder / "areas.csv")
    people["beard_area"] = areas["beard_area"].where(areas["confidence"] >= 0.9)
    keys = {"calibrators": [], "target_fmr": 0.01, "resamples": 100, "report_by": "beard_area"}
    expected = evenface.measure(people, folder / "vectors.npy", **keys).value_pairs
    found = read(study / "value_pairs.csv")
    columns = ["group", "value_a", "value_b", "impostors", "false_matches", "false_non_matches"]
    assert len(found) == 4 * 6
    assert found[columns].to_dict() == expected[columns].to_dict()


def test_a_new_calibrator_runs_alone_even_without_snakemakes_records(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns(".snakemake"))
    for file in ("vectors.npy", "areas.csv"):  # a copy has a new ctime, so point at the originals
        (copy / file).unlink()
        (copy / file).symlink_to(folder / file)
    jobs = planned(copy, CONFIG | {"calibrators": [*CONFIG["calibrators"], "platt"]})
    assert jobs["calibrate"] == 3
    assert not jobs.keys() & {"import_embeddings", "make_pairs", "score", "beard_fmr"}
    assert planned(copy, CONFIG | {"seed": 1})["make_pairs"] == 1
