"""The inputs of ../shared/cases, from their configs on, with the results that each one states."""

from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import evenface
from evenface.config.load import load_config
from evenface.data.formats import read_dataset
from evenface.data.vectors import load_vectors
from evenface.errors import InputError


@pytest.fixture
def case(shared_data, monkeypatch):
    def read(name, **keys):
        if not (shared_data.parent / "cases" / name).is_dir():
            pytest.skip(f"../shared/cases has no {name}")
        monkeypatch.chdir(shared_data.parent / "cases" / name)
        return read_dataset(load_config(["study.yaml"], {"datasets": {"d": keys}}).datasets["d"])

    return read


def auroc(dataset):
    scored = [pair for pair in dataset.pairs if pair.score is not None]
    return round(roc_auc_score([p.same for p in scored], [p.score for p in scored]), 6)


def notes(dataset):
    return " ".join(dataset.notes)


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("same-from-identities", {}),
        ("space-separated-header", {}),
        ("space-separated-no-header", {"header": ["identity_a", "identity_b", "probe", "score"]}),
        ("two-score-files", {"pairs": None, "genuine": "mated.txt", "impostor": "nonmated.txt"}),
    ],
)
def test_score_files_of_other_tools(case, name, keys):
    dataset = case(name, **keys)
    assert Counter(pair.same for pair in dataset.pairs) == {0: 200, 1: 200}
    assert auroc(dataset) == 0.9974
    assert "chance" not in notes(dataset)
    assert "failed_scores" not in notes(dataset)


@pytest.mark.parametrize(
    ("name", "keys", "message"),
    [
        ("space-separated-no-header", {}, "no header.*4 values, separated by spaces.*`header: "),
        ("pair-list-no-header", {}, "no header.*2 values, separated by spaces.*`header: "),
        ("pair-list-no-header", {"header": ["path", "identity"]}, "no header.*`pairs_header: "),
        ("two-score-files", {}, "`genuine` and `impostor`"),
        ("groups-in-second-table", {}, "no column 'region'.*under `people`"),
        ("labels-in-second-file", {}, "no column 'same'.*under `labels`"),
        ("identity-slips", {"table": "case.csv"}, "differ only in case"),
    ],
)
def test_a_refusal_names_the_key_that_helps(case, name, keys, message):
    with pytest.raises(InputError, match=message):
        case(name, **keys)


def test_lists_without_headers(case):
    keys = {"header": ["path", "identity"], "pairs_header": ["path_a", "path_b", "same"]}
    dataset = case("pair-list-no-header", **keys)
    assert [*Counter(photo.identity for photo in dataset.photos).values()] == [2] * 4
    assert Counter(pair.same for pair in dataset.pairs) == {0: 4, 1: 4}


def test_cplfws_pairs_fill_ten_folds_in_order(case):
    in_order = [fold for fold in range(1, 11) for _ in range(2)]
    expected = [(same, fold) for same in (1, 0) for fold in in_order]
    assert [(pair.same, pair.fold) for pair in case("cplfw-list").pairs] == expected


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("failed-score-nan", {}),
        ("failed-score-nan", {"pairs": "scores-blank.csv", "failed_scores": ["nan", ".nan", ""]}),
        ("failure-code-among-cosines", {"failed_scores": [-1]}),
    ],
)
def test_failed_comparisons_are_counted(case, name, keys):
    dataset = case(name, **keys)
    failed = Counter((pair.same, pair.group_a) for pair in dataset.pairs if pair.score is None)
    assert failed == {(1, "south"): 10}
    assert auroc(dataset) == 0.997263
    assert ("missing score: 10 of 400" in notes(dataset)) == (name == "failed-score-nan")


@pytest.mark.parametrize(
    ("name", "keys", "expected", "failed"),
    [
        ("same-from-identities", {}, 0.9974, 0),
        ("failed-score-nan", {}, 0.997263, 10),
        ("failure-code-among-cosines", {"failed_scores": [-1]}, 0.997263, 10),
    ],
)
def test_a_whole_study_has_the_stated_figures(case, name, keys, expected, failed):
    case(name, **keys)
    keys = load_config(["study.yaml"]).analysis_keys("d") | keys
    keys = {key: keys[key] for key in ("columns", "folds", "failed_scores")}
    result = evenface.measure("scores.csv", resamples=100, **keys)
    pooled = result.metrics.query("calibrator == 'raw' and scope == 'pooled' and group == 'all'")
    assert round(pooled.set_index("metric")["value"]["auroc"], 6) == expected
    assert result.pair_counts.set_index("group")["failed_genuine"]["south"] == failed


def test_a_vendors_floor_is_not_taken_for_a_failure(case):
    assert "failed_scores" not in notes(case("scores-cut-at-threshold"))


def test_every_group_is_in_every_fold(case):
    cells = {(pair.group_a, pair.same, pair.fold) for pair in case("folds-equal-groups").pairs}
    assert len(cells) == 4 * 2 * 4


@pytest.mark.parametrize("file", ["vectors.csv", "vectors.npz", "vectors-n1d.npy"])
def test_embeddings_in_other_files(case, file):
    dataset = case("embeddings-not-npy", embeddings=file)
    assert dataset.notes == []
    vectors = load_vectors(file, [photo.path for photo in dataset.photos])
    np.testing.assert_array_equal(vectors, np.load("vectors.npy"), strict=True)
