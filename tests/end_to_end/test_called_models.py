"""Whole runs of a user's `embed` and `compare`."""

import json

import numpy as np
import pytest

import evenface
from evenface.config.load import check_config
from evenface.errors import InputError
from evenface.util.files import sha256
from tests.callers.vendors import simulate, write_photos, write_vendor
from tests.end_to_end.reruns.study import Study, long, release, run_here, scheduled
from tests.end_to_end.runs import read, snakemake

SECRET = "s3cr3t-t0ken"


def config(max_calls=700, models=("vendor", "ours")):
    defined = {
        "vendor": {"compare": "sdk/vendor.py:compare", "version": "4.2", "max_calls": max_calls},
        "ours": {"embed": "sdk/vendor.py:embed", "version": "2.1", "workers": 2},
    }
    dataset = {"format": "table", "images": "photos", "table": "people.csv", "folds": 2}
    dataset |= {"models": [*models], "report_by": ["site"]}
    if "vendor" in models:
        dataset |= {"higher_is_same": False, "failed_scores": [-1], "thresholds": [120]}
    return {
        "models": {name: defined[name] for name in models},
        "calibrators": ["beta"],
        "target_fmr": [0.05],
        "resamples": 100,
        "datasets": {"trial": dataset},
    }


def test_two_called_models_from_a_dry_run_to_a_removal(tmp_path, monkeypatch):
    def calls():
        return (tmp_path / "calls.log").read_text().splitlines()

    monkeypatch.setenv("VENDOR_TOKEN", SECRET)
    table, vectors = simulate()
    table.to_csv(tmp_path / "people.csv", index=False)
    write_photos(tmp_path / "photos", vectors)
    write_vendor(tmp_path)
    printed = snakemake(tmp_path, config(), "--dry-run")
    assert "700 calls will be made" in printed
    assert "296 calls will be made" in printed
    assert not (tmp_path / "calls.log").exists()

    printed, results = snakemake(tmp_path, config(), drawn=False), tmp_path / "results"
    assert len(calls()) == len({*calls()}) == 700 + 296
    assert {*read(results / "trial/ranking.csv")["model"]} == {"vendor", "ours"}
    failures = read(results / "trial/ours/failures.csv").set_index(["unit", "group"])
    assert failures.loc[("photos", "all"), "failed"] == 8
    points = read(results / "trial/vendor/operating_points.csv").query("threshold == 120")
    assert (points.query("group == 'all'")["failed_share"] > 0).all()
    changes = read(results / "trial/changes.csv")  # a squared distance ranks as the cosine does
    assert np.abs(changes["difference"]).max() == pytest.approx(0, abs=1e-9)
    saved = evenface.load_calibrator(results / "trial/vendor/calibrators/beta.safetensors")
    assert saved.model == {"name": "vendor", "version": "4.2"}
    assert json.loads((results / "summary.json").read_bytes())["models"]
    written = [file for top in (results, tmp_path / ".snakemake") for file in top.rglob("*")]
    assert SECRET not in printed
    assert not [file for file in written if file.is_file() and SECRET.encode() in file.read_bytes()]

    gone = sha256(tmp_path / "photos" / table["path"].iloc[-1]).encode()
    journals = [*results.glob("trial/*/store/answers/*.tsv")]
    assert [gone in file.read_bytes() for file in journals] == [True, True]
    table[:-1].to_csv(tmp_path / "people.csv", index=False)
    with (tmp_path / "sdk" / "vendor.py").open("a") as source:
        source.write("# an edit\n")
    target = "results/trial/vendor/pairs.csv"
    printed = snakemake(tmp_path, config(900, ["vendor"]), target)
    new = len(calls()) - 700 - 296
    assert len(calls()) == len({*calls()})
    assert 200 < new < 240
    assert f"{new} calls will be made" in printed
    assert not [file for file in results.rglob("*") if file.is_file() and gone in file.read_bytes()]


@pytest.fixture
def beside_a_network(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = Study(tmp_path, people=24)
    (tmp_path / "vendor.py").write_text(
        """
def compare(a, b):
    a, b = (open(path, "rb").read() for path in (a, b))
    return None if a[-1] % 8 == 0 else sum(abs(x - y) for x, y in zip(a, b))
"""
    )
    vendor = {"compare": "vendor.py:compare", "version": "1", "max_calls": 400}
    study.config["models"]["vendor"] = vendor | {"higher_is_same": False}
    study.config["calibrators"] = ["beta", "ac_linear"]
    study.dataset |= {"models": ["one", "vendor"], "explain_by": ["brightness"]}
    yield study
    release()


def test_beside_a_network_a_matcher_has_its_own_jobs_and_thresholds(beside_a_network):
    study = beside_a_network
    study.dataset["thresholds"] = [8000]
    run = scheduled(study.config)
    jobs = {(job.step.rule, *job.job.wildcards.values()) for job in run}
    assert {("call_compare", "staff", "vendor"), ("ship", "staff", "one", "ac_linear")} < jobs
    assert {job[3] for job in jobs if job[:3] == ("ship", "staff", "vendor")} == {"beta"}
    settings = run.plan.config.datasets["staff"]
    assert [settings.under(name).thresholds for name in ("one", "vendor")] == [[], [8000]]
    study.dataset["thresholds"] = [0.5]
    with pytest.raises(InputError, match="could be cosines"):
        check_config(study.config)


@long
def test_beside_a_network_a_matcher_is_compared_on_its_own_pairs(beside_a_network):
    run_here(beside_a_network.config)
    folder = beside_a_network.results / "staff"
    pairs = read(folder / "vendor/pairs.csv")
    matching = read(folder / "matching.csv").query("group == 'all'")
    assert matching["both"].sum() == pairs["usable"].sum() < len(pairs) == 400
    assert matching["model_failed"].sum() == 400 - pairs["usable"].sum()
    assert {*read(folder / "ranking.csv")["model"]} == {"one", "vendor"}
