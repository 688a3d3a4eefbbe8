"""The manual's recipe, through the workflow's jobs and from Python; and what a change reruns."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import yaml

from tests.analyses.systems.lists import two_lists
from tests.end_to_end.blank_figures import blank_figures
from tests.end_to_end.reruns.study import begin, pretend_to_run, release, run_here
from tests.end_to_end.runs import ROOT, planned, read, simulate_people
from tests.end_to_end.written_tables import check_tables


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gc.freeze", lambda: None)
    yield
    release()


@blank_figures()
def test_the_recipe_fails_a_worse_version_and_reruns_only_what_changed(tmp_path):
    page = (ROOT / "docs" / "gate.md").read_text().partition("## Comparing systems")[2]
    blocks = dict(re.findall(r"```(yaml|python)\n(.*?)```", page, re.S))
    old, new = two_lists(size=2400, lift=1)
    for table in old, new:
        table["identity_a"] = table["path_a"]
        table["identity_b"] = table["path_a"].where(table["same"] == 1, table["path_b"])
    old["score"] = (40 + 10 * old["score"]).round(2)
    new["score"] = np.where(new.index < 5, -1, 0.6 - 0.1 * new["score"]).round(4)
    new = new[::-1]
    old.to_csv("old.csv", index=False)
    new.to_csv("new.csv", index=False)
    config = yaml.safe_load(blocks["yaml"])
    with pytest.raises(SystemExit, match=r"broken by the FMR of 'b' .* and the FMR of everyone"):
        run_here(config)

    folder, names = tmp_path / "results" / "vendor", {"old": old, "new": new}
    exec(blocks["python"], names)
    result = names["result"]
    spanning = {"comparison", "changes", "matching", "head_to_head", "ranking"}
    assert {*result.tables} == {*spanning, "attribute_changes", "pseudonyms"}
    for name in spanning:
        table = result.tables[name]
        written = read(folder / f"{name}.csv")
        if name == "ranking":
            assert written.set_index("model")["gate"]["v2"] == "failed"
            written, table = written.drop(columns="gate"), table.drop(columns="gate")
        pd.testing.assert_frame_equal(written, table.replace("", np.nan), check_dtype=False)
    assert check_tables(folder.parent) >= spanning
    summary = json.loads((folder.parent / "summary.json").read_text().replace("vendor", "data"))
    assert summary["analyses"] == result.summary["analyses"]
    assert summary["models"][0]["text"] == result.summary["models"][0]["text"]
    assert summary["models"][0]["choice"] == "v1"
    assert read(folder / "v2" / "operating_points.csv")["match_rule"][0] == "<"
    assert (read(folder / "v2" / "pairs.csv")["usable"] == 0).sum() == 5
    assert "Only v2 failed on 5 of the rest" in (folder.parent / "report.html").read_text()

    release()
    new[1:].to_csv("new.csv", index=False)
    jobs = planned(tmp_path, config)
    assert {"make_pairs", "audit", "compare_models"} <= jobs.keys()
    assert set(jobs.values()) == {1}


def test_new_vectors_rerun_their_system_and_a_dropped_system_is_named(tmp_path, capsys):
    _, vectors = simulate_people(tmp_path, ["a", "b"])
    np.save("new.npy", vectors + 0.1)
    systems = {"v1": {"embeddings": "vectors.npy"}, "v2": {"embeddings": "new.npy"}}
    archive = {"format": "embeddings", "table": "people.csv", "folds": 2, "systems": systems}
    config = {"calibrators": ["beta"], "datasets": {"archive": archive}}
    pretend_to_run(begin(config))
    assert not begin(config).outdated({})

    np.save("new.npy", vectors + 0.2)
    outdated = begin(config).outdated({})
    assert {"archive/v2/embeddings.h5", "archive/changes.csv"} <= outdated
    assert not [file for file in outdated if file.startswith("archive/v1")]

    del systems["v2"]
    begin(config).end()
    named = re.findall(r"results/(archive\S*)", capsys.readouterr().err)
    tables = ["attribute_changes", "changes", "comparison", "head_to_head", "matching", "ranking"]
    assert named == [*(f"archive/{name}.csv" for name in tables), "archive/v2"]
