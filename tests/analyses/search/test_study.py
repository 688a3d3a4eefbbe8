"""A search from the config to the verdict, the report and a saved calibrator."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import evenface
from evenface.analyses.search import SearchSettings, identification
from evenface.analyses.search.checks import checks as search_checks
from evenface.analyses.search.gallery import Gallery, Searches
from evenface.analyses.search.sections import sections
from evenface.calibrators.contract import Pairs
from evenface.errors import InputError
from evenface.exhibits import style
from evenface.exhibits.findings import GateSettings
from tests.analyses.search.simulated import Kind, Population, fpirs_of_saved

MANUAL = (Path(__file__).parents[3] / "docs" / "search.md").read_text()
KIND = Kind(crowding=(0.2, 0.2, 0.9))
QUICK = {"calibrators": [], "folds": 2, "resamples": 100}


def block(language):
    return re.search(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


@pytest.fixture(scope="module")
def data():
    table, vectors = KIND.draw(0, 240)
    return table.assign(kind=np.where(table.duplicated("identity"), "camera", "mugshot")), vectors


@pytest.fixture(scope="module")
def result(data):
    """The manual's recipe, with a second calibrator that reads embeddings."""
    config = yaml.safe_load(block("yaml"))
    keys = config.pop("datasets")["watchlist"] | config
    for name in ("format", "table", "embeddings"):
        del keys[name]
    keys["calibrators"] += ["ac_linear"]
    return evenface.measure(*data, resamples=100, **keys)


def test_the_verdict_names_the_crowded_group_and_the_gate_limits_it(result):
    rates = result.identification.query("calibrator == 'raw' and rank == 1")
    told = result.summary["studies"][0]["analyses"]
    at_threshold, at_target = (one for one in told if one["analysis"] == "identification")
    assert (at_threshold["threshold"], at_target["target_fpir"]) == (0.65, 0.05)
    assert at_target["named_group"] == at_target["returned_group"] == "c"
    assert "people of 'c' are wrongly returned most often" in at_target["text"]
    highest = rates.query("threshold == 0.65 and group == 'c'")["fpir"].tolist()
    checks = [check for check in result.summary["gate"]["checks"] if check["group"] == "c"]
    assert [check["value"] for check in checks] == highest
    assert [check["passed"] for check in checks] == [True, False]

    gate = GateSettings.of({"max_fpir": 0.9, "calibrator": "beta"})
    *within_a_fold, beyond = search_checks(result._results, gate)
    assert {check.outcome for check in within_a_fold} == {"kept"}
    assert not beyond.passed
    assert "a fold allows" in beyond.text


def test_a_calibrator_searches_only_people_whom_it_was_not_fitted_on(result, data):
    table, vectors = result.study.faces, result.study.embeddings.vectors
    rows = result.identification.query("calibrator == 'ac_linear' and group == 'all'")
    assert set(rows["gallery_size"]) == {30}
    rates = []
    for fold, own in table.groupby("fold"):
        entries = own.index[own["role"] == "enrolment"].to_numpy()
        enrolled = own["identity"][entries].to_numpy()
        for probe, name in own.loc[own["role"] == "probe", "identity"].items():
            a = entries[enrolled != name]
            pairs = Pairs(vectors[a] @ vectors[probe], True, vectors, a=a, b=[probe] * len(a))
            logits = result.study.fits["ac_linear"][fold - 1].logits(pairs)
            above, drawn = (logits > rows["threshold"].iloc[0]).sum(), np.arange(30)
            rates.append(1 - np.prod((len(a) - above - drawn) / (len(a) - drawn)))
    assert rows["fpir"].iloc[0] == pytest.approx(np.mean(rates))


def test_with_a_given_list_people_in_two_folds_are_kept_from_calibrators(result):
    study = result.study
    listed = study.listed.copy()
    shared = listed.loc[listed["same"] == 1, "identity_a"].iloc[0]
    first = listed.index[listed["identity_a"] == shared][0]
    listed.loc[first, "fold"] = listed.loc[first, "fold"] % 3 + 1
    given = replace(study, listed=listed, photos=study.photos.drop(columns="fold"))
    searches = Searches.of(given, study.fits["beta"])
    taking_part = set(pd.concat([searches.probes, *searches.pools.values()])["identity"])
    assert shared not in taking_part
    assert len(taking_part) >= 238
    assert len(Searches(Gallery.of(given)).probes) == len(study.faces) - 240


def test_failed_probes_are_misses_in_the_second_fnir(result):
    study = result.study
    lost = study.photos.query("role == 'probe' and group == 'a'").head(50)
    photos = pd.concat([study.photos, lost.assign(path=lost["path"] + "x", status="no_face")])
    settings = SearchSettings({"gallery_sizes": [30], "target_fpir": [0.05], "ranks": [1]})
    rates = identification.run(replace(study, photos=photos), settings, "raw")["identification"]
    lost, made = 50 * rates["group"].isin(["all", "a"]), rates["mated_searches"]
    expected = (rates["fnir"] * made + lost) / (made + lost)
    np.testing.assert_allclose(rates["fnir_with_failures"], expected)


def test_the_report_has_the_section_and_its_three_figures(result, tmp_path, monkeypatch):
    figures = {}
    monkeypatch.setattr(style, "save", lambda figure, _, name: figures.update({name: figure}))
    [section] = sections(result._results, tmp_path)
    assert [len(figure.axes[0].lines) for figure in figures.values()] == [4, 4, 4]
    sizes, fpirs = figures["search_gallery_size"].axes[0].lines[0].get_data()
    at_200 = result.identification.query("threshold == 0.65 and gallery_size == 200")["fpir"]
    assert (sizes[-1], fpirs[sizes == 200][0]) == (239, pytest.approx(at_200.iloc[0]))
    table = section.exhibits[1]
    rates = result.identification.query("calibrator == 'raw' and target_fpir > 0 and rank == 10")
    column = list(table.columns).index("fnir_rank_10")
    assert [row[column].values[""] for row in table.rows] == rates["fnir"].tolist()


def test_a_saved_calibrator_searches_as_the_manual_says(result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := Path("results/watchlist/external/calibrators")).mkdir(parents=True)
    beta = result.save_calibrator("beta", folder / "beta.safetensors")
    vectors = KIND.draw(1, 200, (2, 2))[1]
    names = {"gallery": vectors[::2], "probe": vectors[15]}
    exec(block("python"), names)
    assert names["everyone"].rows.tolist() == np.argsort(-vectors[::2] @ vectors[15]).tolist()
    small, large = (one.logit for one in beta.search_thresholds)
    for size, threshold in ((30, small), (31, large)):
        gallery = vectors[:size] + 1.1 * vectors[-1]
        logits = beta.logits(gallery, [vectors[-1]] * size)
        assert 0 < (logits > threshold).sum() < size
        found = beta.search(vectors[-1], gallery, 0.05).rows
        assert set(found) == set(np.flatnonzero(logits > threshold))
    with pytest.raises(InputError, match=r"gallery of 201, and none is extrapolated"):
        beta.search(vectors[0], vectors[:201], 0.05)
    with pytest.raises(InputError, match="Give one embedding"):
        beta.search(vectors[:2], vectors)

    adaptive = result.save_calibrator("ac_linear", folder / "ac_linear.safetensors")
    with pytest.raises(InputError, match=r"withheld.*a fold allows"):
        adaptive.search(vectors[0], vectors[:200], 0.05)
    fresh = Population(KIND, 2000, kept=0.15)
    found = [fpir for file in folder.iterdir() for fpir in fpirs_of_saved(file, fresh).values()]
    assert len(found) == 3
    assert all(0.005 < fpir <= 0.05 for fpir in found), found


def test_what_cannot_be_searched_is_refused(data):
    with pytest.raises(InputError, match=r"a gallery of 240 takes 241 people.*has 240"):
        evenface.measure(*data, search={"gallery_sizes": [10, 240]}, **QUICK)
    scores = pd.DataFrame({"score": np.arange(40), "same": np.arange(40) % 2})
    with pytest.raises(InputError, match="Give photos or embeddings"):
        evenface.measure(scores, search={}, **QUICK)
    with pytest.raises(InputError, match="Add `search`"):
        evenface.measure(*data, gate={"max_fpir": 0.01}, **QUICK)


def test_people_without_groups_get_everyones_rates_at_the_usual_sizes():
    table, vectors = KIND.draw(0, 40)
    found = evenface.measure(table.assign(group=""), vectors, search={}, **QUICK)
    assert found.identification["gallery_size"].unique().tolist() == [10, 39]
    assert "In a gallery of 39 at a target FPIR of 1%" in repr(found)


def test_a_group_without_probes_is_named_and_ties_do_not_pass_the_gate(data):
    table, vectors = data
    table = table.assign(kind=table["kind"].mask(table["group"] == "c", "mugshot"))
    roles = {"column": "kind", "enrolment": "mugshot", "probe": "camera"}
    keys = {"search": {"gallery_sizes": [30], "target_fpir": [0.1]}, "gate": {"max_fpir": 0.5}}
    found = evenface.measure(table, np.sign(vectors[:, :4]), roles=roles, **QUICK | keys)
    assert "Nothing is measured for 'c'" in repr(found)
    assert not found.identification["fpir"].any()
    assert "tied scores keep the FPIR below half" in found.summary["gate"]["text"]


def test_saved_thresholds_rest_on_folds_that_are_pooled_as_the_saved_fit_is(
    data, tmp_path, monkeypatch
):
    pooled = []

    def note_folds(study, fitted, *arguments):
        pooled.extend(fit.pooled for fit in study.fits[fitted.name])
        return []

    monkeypatch.setattr("evenface.analyses.search.saved_thresholds.search_thresholds", note_folds)
    keys = {"calibrators": ["faircal"], "calibrator_settings": {"faircal": {"clusters": 3}}}
    result = evenface.measure(*data, search={"gallery_sizes": [10]}, **QUICK | keys)
    result.save_calibrator("faircal", tmp_path / "faircal")
    assert pooled == [True] * len(result.study.fits["faircal"])
