"""The manual's recipe, through the workflow's jobs and from Python; and what a change reruns."""

import json
import re
from graphlib import TopologicalSorter

import numpy as np
import pandas as pd
import pytest
import yaml

from evenface.steps.__main__ import main
from evenface.workflow.schedule import files_of, own_file
from tests.reruns.study import begin, pretend_to_run, release
from tests.systems.lists import two_lists
from tests.workflow.runs import ROOT, planned, read, simulate_people


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gc.freeze", lambda: None)
    yield
    release()


def execute(run):
    """Run every job in this process, which saves each the time to load its libraries."""
    jobs = [(rule, at) for rule, at in run if at.wildcards.get("dataset") or rule.stage == "report"]
    writer = {file: index for index, job in enumerate(jobs) for file in files_of(*job, "output")}
    needs = {
        index: [writer[file] for file in files_of(*job, "input") if file in writer]
        for index, job in enumerate(jobs)
    }
    for rule, at in map(jobs.__getitem__, TopologicalSorter(needs).static_order()):
        settings = f"results/{at.path(own_file(rule, 'settings'))}"
        main("results", rule.step or rule.name, settings, "1")


def test_the_recipe_fails_a_worse_version_and_reruns_only_what_changed(tmp_path):
    page = (ROOT / "docs" / "systems.md").read_text()
    blocks = dict(re.findall(r"```(yaml|python)\n(.*?)```", page, re.S))
    old, new = two_lists(size=2400, lift=1)
    old["score"] = (40 + 10 * old["score"]).round(2)
    new["score"] = np.where(new.index < 5, -1, 0.6 - 0.1 * new["score"]).round(4)
    new = new[::-1]
    old.to_csv("old.csv", index=False)
    new.to_csv("new.csv", index=False)
    config = yaml.safe_load(blocks["yaml"])
    with pytest.raises(SystemExit, match=r"clearly worse in the FMR of everyone .* and 'b'"):
        execute(begin(config))

    folder, names = tmp_path / "results" / "vendor", {"old": old, "new": new}
    exec(blocks["python"], names)
    result = names["result"]
    assert [*result.tables] == ["comparison", "changes", "matching"]
    for name, table in result.tables.items():
        written = read(folder / f"{name}.csv")
        pd.testing.assert_frame_equal(written, table.replace("", np.nan), check_dtype=False)
    summary = json.loads((folder.parent / "summary.json").read_text().replace("vendor", "data"))
    assert all(summary[part] == result.summary[part] for part in ("models", "analyses"))
    assert read(folder / "v2" / "operating_points.csv")["match_rule"][0] == "<"
    assert (read(folder / "v2" / "pairs.csv")["usable"] == 0).sum() == 5
    assert "Only v2 failed on 5 of the rest" in (folder.parent / "report.html").read_text()

    release()
    new[1:].to_csv("new.csv", index=False)
    jobs = planned(tmp_path, config)
    assert {"make_system_pairs", "audit", "compare_models"} <= jobs.keys()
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
    assert named == [
        f"archive/{n}" for n in ("changes.csv", "comparison.csv", "matching.csv", "v2")
    ]
