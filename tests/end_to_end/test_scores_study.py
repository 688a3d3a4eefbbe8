"""A vendor's scores, from a config of five lines."""

import sys

import numpy as np
import pandas as pd
import pytest

from tests.end_to_end.browser import opened
from tests.end_to_end.runs import read, snakemake

RFW = {  # everyone, African, Asian, Caucasian, Indian
    "balanced34": ([98.029, 97.677, 97.703, 99.051, 98.023], [120, 74, 18, 7, 21], 98.027),
    "balanced50": ([98.322, 98.025, 98.148, 99.221, 98.214], [120, 65, 14, 9, 32], 98.317),
}


def test_rfw_scores_give_the_known_values(shared_data, tmp_path):
    datasets = {
        name: {"format": "scores", "pairs": str(shared_data / "rfw" / f"scores_{name}.csv")}
        for name in RFW
    }
    snakemake(tmp_path, {"datasets": datasets}, "calibration")
    for name, (aurocs, false_matches, over_folds) in RFW.items():
        study = tmp_path / "results" / name / "external"
        auroc = read(study / "metrics.csv").query("metric == 'auroc'")
        assert set(auroc["calibrator"]) == {"raw", "beta"}
        pooled = auroc.query("calibrator == 'raw' and scope == 'pooled'")["value"]
        # One AUROC is exactly 98.0255, which may round either way.
        assert (100 * pooled).tolist() == pytest.approx(aurocs, abs=0.000501)
        beta = auroc.query("calibrator == 'beta' and scope == 'fold_mean' and group == 'all'")
        assert round(100 * beta["value"].item(), 3) == over_folds
        points = read(study / "operating_points.csv")
        points = points.query("calibrator == 'raw' and target_fmr == 0.01")
        assert points["false_matches"].tolist() == false_matches


def test_distances_keep_their_sign_and_failures_are_counted(tmp_path):
    rng = np.random.default_rng(0)
    same = np.arange(3000) % 2
    distance = rng.normal(60 - 25 * same, 8).round(3)
    distance[:7] = -1
    group = np.where(np.arange(3000) < 7, "all failed", np.where(rng.random(3000) < 0.5, "a", "b"))
    pd.DataFrame({"score": distance, "same": same, "group": group}).to_csv(
        tmp_path / "scores.csv", index=False
    )
    vendor = {"format": "scores", "pairs": "scores.csv", "folds": 2}
    vendor |= {"higher_is_same": False, "failed_scores": [-1]}
    snakemake(tmp_path, {"target_fmr": 0.01, "resamples": 100, "datasets": {"vendor": vendor}})

    folder = tmp_path / "results" / "vendor"
    assert read(folder / "pairs.csv")["same"].tolist() == same.tolist()
    counts = read(folder / "pair_counts.csv").iloc[0]
    assert (counts["failed_genuine"], counts["failed_impostor"]) == (3, 4)
    predictions = pd.read_parquet(folder / "external" / "predictions.parquet")
    assert predictions["score"].tolist() == distance[7:].tolist()
    point = read(folder / "external" / "operating_points.csv").iloc[0]
    impostors = np.sort(distance[7:][same[7:] == 0])
    assert point["threshold"] == pytest.approx(impostors[len(impostors) // 100])
    assert point["false_matches"] == np.sum(impostors < point["threshold"])
    with opened(tmp_path / "results" / "report.html") as page:
        assert "cost 'all failed' most: 100.00%" in page.locator(".findings").inner_text()
        assert "too narrow" in page.locator(".findings").inner_text()


@pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked on Linux alone")
def test_a_forked_job_leaves_what_the_shell_command_does(tmp_path, monkeypatch):
    same = np.arange(400) % 2
    scores = pd.DataFrame({"score": np.random.default_rng(0).normal(3 * same), "same": same})
    left = []
    for fresh in "1", "0":
        monkeypatch.setenv("EVENFACE_FRESH_JOBS", fresh)
        (folder := tmp_path / fresh).mkdir()
        scores.assign(group="a").to_csv(folder / "scores.csv", index=False)
        config = {"datasets": {"vendor": {"format": "scores", "pairs": "scores.csv", "folds": 2}}}
        snakemake(folder, config, "results/vendor/pairs.csv")
        used = pd.read_csv(folder / "results/benchmarks/make_pairs/vendor.tsv", sep="\t").iloc[0]
        manifest = folder / "results/work/manifests/vendor/make_pairs.json"
        left.append(
            (manifest.read_text(), (folder / "results/logs/make_pairs/vendor.log").read_text())
        )
    assert left[0] == left[1]
    assert used["max_rss"] > 30
    assert 0 < used["cpu_time"] <= used["s"] + 0.02
