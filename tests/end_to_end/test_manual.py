"""The manual's links lead somewhere, and its short recipes do what they say."""

import re
from textwrap import dedent

import numpy as np
import pandas as pd
import pytest
import yaml

import evenface
from evenface.config.load import check_config
from tests.end_to_end.blank_figures import blank_figures
from tests.end_to_end.runs import ROOT, simulate_people

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"```(\w*)\n(.*?)```", re.S)


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    """GitHub's: lower case, without punctuation, and with a hyphen for each space."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in headings}


def configs(page):
    blocks = FENCED.findall(page.read_text())
    found = [yaml.safe_load(dedent(text)) for language, text in blocks if language == "yaml"]
    return [config for config in found if "datasets" in config]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose(page)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_links_every_page():
    readme, *pages = PAGES
    assert [page.name for page in pages if f"(docs/{page.name}" not in readme.read_text()] == []


def test_the_manual_stays_short():
    assert sum(len(page.read_text().split()) for page in PAGES) <= 32_000


def measured(page, layout):
    """Follow a page's recipe in memory, which is quicker than the workflow and runs its code."""
    config = next(
        config
        for config in configs(ROOT / "docs" / page)
        if any(keys["format"] == layout for keys in config["datasets"].values())
    )
    check_config(config)
    [keys] = config.pop("datasets").values()
    files = [keys.pop(key) for key in ("table", "embeddings", "pairs") if key in keys]
    del keys["format"]
    return evenface.measure(*files, **config, **keys)


def test_the_recipes_for_scores_and_the_gate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame({"same": [0, 1] * 2000, "group": ["North"] * 2000 + ["South"] * 2000})
    shift = 25 * table["same"] + 10 * table["group"].eq("South")
    table["score"] = np.random.default_rng(0).normal(65 + shift, 6).round(1)
    table.to_csv("scores.csv", index=False)
    points = measured("starting.md", "scores").operating_points
    own = points.query("threshold == 80").set_index("group")
    counted = table.query("same == 0 and score > 80").groupby("group").size()
    assert own["false_matches"].drop("all").to_dict() == counted.to_dict()
    assert not measured("gate.md", "scores").summary["gate"]["passed"]


def test_the_recipe_for_embeddings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    simulate_people(tmp_path, ["North", "South"], people=40, photos=4)
    points = measured("starting.md", "embeddings").operating_points
    south = points.query("group == 'South'").set_index("calibrator")["fmr"]
    assert south["level"] < south["beta"]


@blank_figures()
def test_the_recipe_for_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    people, embeddings = simulate_people(tmp_path, ["North", "South"], people=20, photos=3)
    scores = pd.DataFrame({"same": [0, 1] * 200})
    scores["score"] = np.random.default_rng(0).normal(70 + 20 * scores["same"], 6).round()
    section = (ROOT / "docs" / "starting.md").read_text().split("## From Python")[1]
    [(_, recipe)] = FENCED.findall(section)
    names = {"people": people, "embeddings": embeddings, "scores": scores}
    exec(recipe, names)
    assert "North" in (tmp_path / "report.html").read_text()
    saved = evenface.load_calibrator("beta.safetensors")
    assert saved.predict_proba(*embeddings[[0, 1]]) > saved.predict_proba(*embeddings[[0, 3]])
    everyone = names["vendor"].operating_points.query("threshold == 80 and group == 'all'")
    assert everyone["false_matches"].tolist() == [len(scores.query("same == 0 and score >= 80"))]
