"""The first screen on real scores and embeddings, against direct counts."""

import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.report.headline import pair_disparities
from evenface.stats import breakdowns, counting, rate_tables
from evenface.stats.people import People
from evenface.stats.standing import standing_columns
from evenface.study.listed_pairs import ListedPairs
from evenface.study.results import OperatingPoint, Results
from tests.report.test_first_screen import pages_of, words

QUICK = {"resamples": 100, "folds": 2}
RFW = ["balanced34", "balanced50", "global34", "global50"]


def fnmr_at(target, genuine, impostors):
    return (genuine <= np.sort(impostors)[-int(target * len(impostors)) - 1]).mean()


@pytest.fixture(scope="module")
def lfw(shared_data):
    """Return up to six photos of each of up to 120 people of each group, and a model's vectors."""
    table = pd.read_csv(shared_data / "lfw" / "demographic.csv")
    people = table.drop_duplicates("identity").groupby("group").head(120)["identity"]
    table = table[table["identity"].isin(people)].groupby("identity").head(6)
    folder = shared_data / "lfw" / "embeddings"
    return table, lambda model: np.load(folder / f"{model}.npy")[table.index]


def test_voxceleb_marks_small_groups_far_above_the_others_and_no_large_one_near_them(voxceleb):
    scores = pd.read_csv(voxceleb / "resnetse34l_H-eval_scores.csv")
    speakers = pd.read_csv(voxceleb / "vox1_meta.csv", sep="\t", index_col="VoxCeleb1 ID")
    group = speakers["Nationality"] + " " + speakers["Gender"]
    a, b = (group.index.get_indexer(scores[side].str[:7]) for side in ("ref_file", "com_file"))
    listed = pd.DataFrame({"a": a, "b": b, "same": scores["lab"] == 1, "score": scores["sc"]})
    source = ListedPairs(listed.assign(group=group.to_numpy()[a]))
    by_group, people = {"group": breakdowns.by_value(group)}, People(group.index.to_series())
    counts = counting.count(source, counting.points_for(source, [0.01]), by_group, people)
    points = rate_tables.operating_points(counts, "group").join(standing_columns(counts, "group"))
    points = points.assign(calibrator="raw")
    results = Results("d", "m", [0.01], pd.DataFrame(), points, pd.DataFrame())
    fmr, fnmr = pair_disparities(results, OperatingPoint(0.01))

    impostors = listed[~listed["same"]]
    matches = impostors["score"] > points["threshold"][0]
    indian = group.to_numpy()[impostors["a"]] == "India f"
    assert fmr.ratios["India f"] == pytest.approx(matches[indian].mean() / matches[~indian].mean())
    assert next(iter(fmr.ratios)) == "India f"
    assert "India f" in (*fmr.named, *fmr.unsure)
    assert "UK f" in fmr.named
    assert fnmr.rates["Norway m"].value == pytest.approx(0.346, abs=0.001)
    assert "Norway m" in (*fnmr.named, *fnmr.unsure)
    assert "USA m" not in (*fnmr.named, *fnmr.unsure)
    assert "Ireland f" not in (*fmr.named, *fnmr.named)


def test_vendors_on_rfw_are_ranked_and_the_best_does_not_lead_with_its_faults(shared_data):
    files = {name: pd.read_csv(shared_data / "rfw" / f"scores_{name}.csv") for name in RFW[::-1]}
    lists = {name: table[table["fold"] <= 6].drop(columns="fold") for name, table in files.items()}
    systems = {name: {"pairs": table} for name, table in lists.items()}
    result = evenface.measure(systems=systems, calibrators=[], target_fmr=[0.01], **QUICK)
    fnmr = {
        name: fnmr_at(0.01, *(table.query(f"same == {same}")["score"] for same in (1, 0)))
        for name, table in lists.items()
    }
    assert result.ranking["model"].tolist() == sorted(fnmr, key=fnmr.get)
    assert result.ranking["fnmr"].tolist() == pytest.approx(sorted(fnmr.values()))
    assert result.summary["models"][0]["choice"] == "global50"
    assert not result.summary["answers"]["named"]
    page = words(pages_of(result._report()._first_screen)[:1])
    assert page.index("Take 'global50'") < page.index("Each system") < page.index("African' seem")
    assert "every pair as independent" in page


def test_an_upgrade_on_lfw_is_the_decision_and_the_old_systems_faults_are_not(lfw):
    table, vectors = lfw
    models = {"old": "dlib_resnet", "new": "w600k_mbf"}
    systems = {name: {"embeddings": vectors(model)} for name, model in models.items()}
    keys = {"calibrators": [], "target_fmr": [0.01], "population": "pairs"}
    gate = {"max_fnmr": 0.04, "judge_on": "lower_limit", "min_people": 100}
    result = evenface.measure(table, systems=systems, gate=gate, **keys, **QUICK)
    ranking = result.ranking.set_index("model")
    assert ranking["gate"].to_dict() == {"new": "passed", "old": "failed"}

    page = words(pages_of(result._report()._first_screen)[:1])
    assert "Switch from 'old' to 'new'." in page
    assert "not release" not in page
    identity, group = (np.equal.outer(*[table[c].to_numpy()] * 2) for c in ("identity", "group"))
    once = np.triu(np.ones_like(group), 1)
    for name, model in models.items():
        unit = vectors(model).astype(float)
        unit /= np.linalg.norm(unit, axis=1, keepdims=True)
        cosines = unit @ unit.T
        fnmr = fnmr_at(0.01, cosines[once & identity], cosines[once & group & ~identity])
        assert ranking["fnmr"][name] == pytest.approx(fnmr)
        assert f"{100 * fnmr:.2g}%" in result.summary["models"][0]["decision"]["how_much"]


def test_the_default_advice_on_lfw_is_level_and_treats_nobody_by_their_group(lfw):
    table, vectors = lfw
    result = evenface.measure(table, vectors("dlib_resnet"), **QUICK)
    answers = result.summary["answers"]
    assert answers["named"][0]["group"] == "Asian"
    assert answers["fix"]["calibrator"] == "level"
    at_target = result.operating_points.query(f"target_fmr == {answers['target_fmr']}")
    assert at_target.groupby("calibrator")["fmr"].max().idxmin() == "level"
    assert "'" not in answers["what_to_do"].split(", which")[0]
    assert "proxy for the groups" in answers["details"]["what_to_do"]
    price = answers["details"]["what_to_do"].split("Wrong rejections go")[1]
    assert all(f"'{group}'" in price for group in table["group"].unique())
