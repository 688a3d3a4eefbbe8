"""Slips that get a warning, and sound data that gets none."""

from collections import defaultdict
from itertools import product

import numpy as np
import pandas as pd
import pytest

from evenface.datasets.breakdowns import breakdowns
from evenface.datasets.sheets import sheet_from_frame
from tests.datasets.trees import read

SAME = np.arange(600) % 2
GROUP = np.repeat(["north", "south", "west"], 200)
COSINES = np.random.default_rng(0).normal(0.1 + 0.5 * SAME, 0.1)


def scores(settings=(), **columns):
    usual = {"score": COSINES, "same": SAME, "group": GROUP, "fold": np.arange(600) // 2 % 2}
    frame = pd.DataFrame(usual | columns)
    return read("scores", pairs=sheet_from_frame(frame, "scores"), **dict(settings))


def notes(dataset):
    return " ".join(dataset.notes)


@pytest.mark.parametrize(
    ("codes", "named"),
    [
        ([9999] * 3, "9999"),
        ([-9999], "-9999"),
        ([2, 2], "2"),
        ([-1, -1, -2, -2, 255, 255], "-2, -1, 255"),
        ([-1, -1, 1e30], "-1, 1e+30"),
        ([np.finfo(float).max] * 2, "1.7976931348623157e+308"),
        ([-999] * 400, "-999"),
    ],
)
def test_codes_far_from_all_scores_are_named(codes, named):
    assert f"`failed_scores: [{named}]`" in notes(scores(score=np.r_[codes, COSINES[len(codes) :]]))


@pytest.mark.parametrize(
    "sound",
    [
        COSINES,
        COSINES.round(1),
        COSINES.clip(0, 0.6),
        SAME,
        10 ** (3 * COSINES),
        COSINES + 9 * SAME,
    ],
    ids=["plain", "coarse", "saturated", "decisions", "skewed", "far apart"],
)
def test_sound_scores_get_no_warning(sound):
    assert scores(score=sound).notes == []


def test_scores_at_chance_for_everyone_or_one_group():
    shuffled = np.random.default_rng(1).permutation(COSINES)
    assert "no better than chance (AUROC 0." in notes(scores(score=shuffled))
    assert "no better than chance (AUROC 0.500" in notes(scores(score=np.ones(600)))
    assert "chance in 'west'" in notes(scores(score=np.where(GROUP == "west", shuffled, COSINES)))


@pytest.mark.parametrize("model", ["dlib_resnet", "w600k_mbf"])
def test_real_vectors_shuffled_within_their_groups(shared_data, model):
    table = shared_data / "lfw/demographic.csv"
    vectors = np.load(shared_data / f"lfw/embeddings/{model}.npy")
    assert "chance" not in notes(read("embeddings", table=table, embeddings=vectors))
    for rows in pd.read_csv(table).groupby("group").indices.values():
        vectors[rows] = vectors[np.random.default_rng(0).permutation(rows)]
    assert "another order" in notes(read("embeddings", table=table, embeddings=vectors))


@pytest.mark.parametrize("word", ["None", "nan", "NA", "NULL", "n/a"])
def test_a_word_for_a_missing_value(word):
    labels = np.where(GROUP == "west", word, GROUP)
    assert f"Groups that look like a missing value: '{word}'" in notes(scores(group=labels))
    joined = scores({"group_by": ["sex", "group"]}, group=labels, sex="f")
    assert f"missing value: 'f {word}'" in notes(joined)
    assert "Values of 'site'" in notes(scores({"report_by": ["site"]}, site=labels))

    settings = {"report_by": ["age"], "bins": {"age": [30]}}
    binned = scores(settings, age=[word, "20"] * 300)
    assert binned.notes == []
    assert breakdowns(binned, settings)["age"][:2] == ["unknown", "under 30"]

    failed = scores(score=[word, *COSINES[1:]])
    assert [pair.score is None for pair in failed.pairs[:2]] == [True, False]
    assert "Pairs with a missing score: 1 of 600" in notes(failed)


def test_a_users_folds_that_follow_the_groups():
    assert "all lie in one fold: 3 of 3" in notes(scores(fold=GROUP))
    assert "Each fold holds only one group" in notes(scores(fold=np.arange(600) // 100))


def everyone_against_everyone(blocks, folds):
    rows = [
        (float(a == b), a[0], b[0], f"{a}", f"{b}")
        for block in blocks
        for a, b in product(block, block)
    ]
    frame = pd.DataFrame(rows, columns=["score", "group_a", "group_b", "identity_a", "identity_b"])
    return read("scores", pairs=sheet_from_frame(frame, "scores"), folds=folds)


@pytest.mark.parametrize("seed", range(40))
def test_every_group_is_in_as_many_folds_as_it_has_people(seed):
    rng = np.random.default_rng(seed)
    folds, blocks = int(rng.integers(2, 6)), []
    sizes = {group: int(rng.integers(3, 25)) for group in "AbMnz"[: rng.integers(2, 6)]}
    for group, size in sizes.items():
        people, parts = [(group, n) for n in range(size)], rng.integers(1, 1 + size // 3)
        blocks += [people[start::parts] for start in range(parts)]
    if seed % 4 == 0:  # across the groups too
        blocks = [[person for block in blocks for person in block]]
    found = defaultdict(set)
    for pair in everyone_against_everyone(blocks, folds).pairs:
        if pair.same:
            found[pair.group_a].add(pair.fold)
    assert {g: len(found[g]) for g in sizes} == {g: min(n, folds) for g, n in sizes.items()}


def test_linked_people_stay_together_where_every_fold_can_have_a_set():
    blocks = [[(group, k, n) for n in range(6)] for group in "ab" for k in range(4)]
    dataset = everyone_against_everyone(blocks, 4)
    assert len({(pair.group_a, pair.fold) for pair in dataset.pairs}) == 8
    assert "no identity in two folds" in notes(dataset)
