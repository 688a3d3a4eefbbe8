"""A deployed system's audit through the workflow, against counts of every pair."""

import json

import numpy as np
import pandas as pd
import pytest

from evenface.calibrators.contract import Pairs
from evenface.calibrators.storage import load
from tests.end_to_end.browser import offline, opened
from tests.end_to_end.runs import EMBEDDINGS, planned, read, simulate_people, snakemake
from tests.report.explorer.reading import check_operating_points

STAFF = {
    **EMBEDDINGS,
    "folds": 2,
    "impostors": "any",
    "population": "pairs",
    "evaluation_impostors": "all",
    "thresholds": [0.6],
    "report_by": ["age"],
    "bins": {"age": [30, 50]},
}
CONFIG = {
    "calibrators": ["ac_linear"],
    "target_fmr": [0.0001, 0.01],
    "resamples": 100,
    "gate": {"max_fmr_ratio": 1.01},
    "datasets": {"staff": STAFF},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """People under 30 are made to look alike, whatever their group."""
    folder = tmp_path_factory.mktemp("audit")
    people, vectors = simulate_people(folder, ["a", "b"], people=60, photos=5)
    people["age"] = np.array([22, 41, 63])[people["identity"].astype(int) % 3]
    people["glasses"] = np.arange(len(people)) % 2
    people.to_csv(folder / "people.csv", index=False)
    vectors[people["age"] < 30, 0] += 5
    np.save(folder / "vectors.npy", vectors)
    printed = snakemake(folder, CONFIG, fails=True)
    assert "The gate failed" in printed
    assert "Traceback" not in printed
    (folder / "printed.txt").write_text(printed)
    return folder


@pytest.fixture(scope="module")
def study(folder):
    return folder / "results" / "staff" / "external"


@pytest.fixture(scope="module")
def every_pair(folder, study):
    """Each two photos of different people in one fold, with both methods' scores."""
    listed = read(study.parent / "pairs.csv").melt("fold", ["identity_a", "identity_b"])
    people = read(folder / "people.csv").reset_index(names="row")
    people["fold"] = people["identity"].map(listed.groupby("value")["fold"].first())
    pairs = people.merge(people, on="fold").query("identity_x < identity_y")
    vectors = np.load(folder / "vectors.npy").astype(float)
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    pairs["raw"] = np.sum(vectors[pairs["row_x"]].astype(float) * vectors[pairs["row_y"]], axis=1)
    for fold, own in pairs.groupby("fold"):
        fit = load(study / "work" / "folds" / "ac_linear" / f"{fold}.safetensors")
        sides = {"a": own["row_x"], "b": own["row_y"]}
        pairs.loc[own.index, "ac_linear"] = fit.logits(Pairs(own["raw"], True, vectors, **sides))
    pairs["group"] = pairs["group_x"].where(pairs["group_x"] == pairs["group_y"], "mixed")
    bands = pairs["age_x"].map({22: "under 30", 41: "30 to under 50", 63: "50 and over"})
    return pairs.assign(age=bands.where(pairs["age_x"] == pairs["age_y"], "mixed"))


def threshold_of(row, scores):
    if np.isnan(row.target_fmr):
        return 0.6
    return np.sort(scores)[::-1][int(row.target_fmr * len(scores))]


def test_counts_equal_brute_force(study, every_pair):
    points = read(study / "operating_points.csv")
    assert len(points) == (3 + 2) * (4 + 5)
    for row in points.itertuples():
        threshold = threshold_of(row, every_pair[row.calibrator])
        assert row.threshold == pytest.approx(threshold, abs=1e-9)
        own = (
            every_pair if row.group == "all" else every_pair[every_pair[row.attribute] == row.group]
        )
        assert (row.impostors, row.false_matches) == (
            len(own),
            (own[row.calibrator] > threshold).sum(),
        )


def test_the_matrix_equals_brute_force(study, every_pair):
    cells = read(study / "fmr_matrix.csv").query("calibrator == 'raw' and target_fmr.isna()")
    matched = (every_pair["raw"] > 0.6).groupby([every_pair["group_x"], every_pair["group_y"]])
    assert (
        cells.set_index(["group_a", "group_b"])["false_matches"].to_dict()
        == matched.sum().to_dict()
    )


def test_a_target_beyond_the_data_is_marked_and_no_rate_is_claimed_to_be_zero(study):
    points = read(study / "operating_points.csv").query("target_fmr == 0.0001")
    assert not points["supported"].any()
    assert (points["people_needed"] > points["people"]).all()
    assert (points["false_matches"] == 0).any()
    assert (points["fmr_high"] > 0).all()


def test_the_planted_age_gap_shows_in_its_band(study):
    gaps = read(study / "gaps.csv").query("calibrator == 'raw' and rate == 'fmr'")
    gap = gaps.query("attribute == 'age' and target_fmr.isna()").iloc[0]
    assert (gap["worst_group"], gap["significant"]) == ("under 30", 1)
    summary = json.loads((study.parents[1] / "summary.json").read_text())
    assert (
        "By age: Clearly more false matches than the others together: 'under 30'"
        in summary["studies"][0]["findings"][0]["text"]
    )


def test_the_worst_errors_and_their_people(study, every_pair):
    wrong = every_pair.query("raw > 0.6 and group == 'b'")
    worst = read(study / "worst_errors.csv").query("kind == 'false_match' and group == 'b'")
    assert worst["score"].tolist() == pytest.approx(wrong["raw"].nlargest(10).tolist())
    wrong = every_pair.query("raw > 0.6 and group != 'mixed'")
    errors = pd.concat([wrong["identity_x"], wrong["identity_y"]]).value_counts()
    people = read(study / "error_identities.csv").query("kind == 'false_match'")
    assert people["errors"].tolist() == errors[people["identity"]].tolist()
    assert people["errors"].max() == errors.max()


def test_the_terminal_shows_stages_and_ends_with_the_verdict_though_the_gate_failed(folder):
    printed = (folder / "printed.txt").read_text()
    for stage in ("Embedding", "Scoring pairs", "Fitting calibrators", "Measuring errors"):
        assert printed.index(f"] {stage}: started") < printed.index(f"] {stage}: done")
    for routine in ("Select jobs", "Finished jobid", "steps (", "Exception", "Error", "\x1b"):
        assert routine not in printed
    summary = json.loads((folder / "results" / "summary.json").read_bytes())
    words, answers = " ".join(printed.split()), summary["answers"]
    assert f"Who is failed? {answers['who']} By how much? {answers['how_much']}" in words
    assert f"Gate {summary['gate']['text']} Report results/report.html" in words
    assert printed.splitlines()[-1].split()[1].startswith("results/")
    assert "Finished jobid" in min((folder / ".snakemake" / "log").iterdir()).read_text()


def test_a_failed_gate_keeps_its_report_and_fails_again(folder):
    with opened(folder / "results" / "report.html") as page:
        assert "The gate failed" in page.locator(".warning").inner_text()
        assert page.get_by_alt_text("FMR for each two groups").count() == 3
    assert planned(folder, CONFIG) == {"gate": 1}


def test_the_explorer_has_the_rates_of_the_file(folder, study):
    with offline(folder / "results" / "explore.html") as page:
        check_operating_points(page, read(study / "operating_points.csv"))


def test_another_breakdown_fits_nothing(folder):
    jobs = planned(
        folder, CONFIG | {"datasets": {"staff": STAFF | {"report_by": ["age", "glasses"]}}}
    )
    counted = {"audit", "gather_audits", "value_pairs", "discard"}
    assert set(jobs) == {*counted, "exhibits", "explore", "list_pseudonyms", "write_report", "gate"}


def test_whole_number_scores_under_both_tie_rules(shared_data, tmp_path):
    scores = pd.read_csv(shared_data / "rfw" / "scores_balanced34.csv")
    scores["score"] = (
        (scores["score"] - scores["score"].min()) / np.ptp(scores["score"]) * 100
    ).round()
    scores.to_csv(tmp_path / "scores.csv", index=False)
    vendor = {"format": "scores", "pairs": "scores.csv", "thresholds": [45]}
    rules = {"strict": (">", np.greater), "inclusive": (">=", np.greater_equal)}
    datasets = {name: vendor | {"match_rule": rule} for name, (rule, _) in rules.items()}
    snakemake(tmp_path, {"calibrators": [], "resamples": 100, "datasets": datasets}, "calibration")
    assert (scores["score"] == 45).sum() > 20
    for name, (_, matches) in rules.items():
        points = read(tmp_path / "results" / name / "external" / "operating_points.csv")
        own = points[points["target_fmr"].isna()].set_index("group").drop("all")
        wrong = (
            (matches(scores["score"], 45) != scores["same"])
            .groupby([scores["same"], scores["group"]])
            .sum()
        )
        assert own["false_matches"].to_dict() == wrong[0].to_dict()
        assert own["false_non_matches"].to_dict() == wrong[1].to_dict()
        at_target = points.dropna(subset="target_fmr")
        assert (at_target["lowest_match"] == at_target["threshold"] + 1).all()
