"""Slips that get a warning, and sound data that gets none."""

import re
from collections import defaultdict
from itertools import product

import numpy as np
import pandas as pd
import pytest

from evenface.data.breakdown_settings import breakdowns
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import sheet_from_frame
from evenface.errors import InputError
from tests.data.formats.trees import read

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
    with pytest.raises(InputError, match=re.escape(f"`failed_scores: [{named}]`")):
        scores(score=np.r_[codes, COSINES[len(codes) :]])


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
    with pytest.raises(InputError, match=r"no better than chance \(AUROC 0"):
        scores(score=shuffled)
    with pytest.raises(InputError, match="chance in 'west'"):
        scores(score=np.where(GROUP == "west", shuffled, COSINES))


@pytest.mark.parametrize("word", ["None", "nan", "NA", "NULL", "n/a"])
def test_a_word_for_a_missing_number(word):
    settings = {"report_by": ["age"], "bins": {"age": [30]}}
    binned = scores(settings, age=[word, "20"] * 300)
    assert binned.notes == []
    assert breakdowns(binned, DatasetSettings(format="scores", **settings))["age"][:2] == [
        "unknown",
        "under 30",
    ]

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
