import math
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare

from evenface.stats import thresholds
from evenface.stats.rates import threshold_at_fmr
from evenface.stats.thresholds import find_thresholds
from evenface.study import impostor_sampling as impostors
from evenface.study.impostor_sampling import HeldOutImpostors
from evenface.study.listed_pairs import ListedPairs
from evenface.util.groups import of_pair


def people(seed, size=70):
    """Photos in random order. Some people are listed under two groups."""
    rng = np.random.default_rng(seed)
    person = rng.integers(0, 24, size)
    group = np.where(rng.random(size) < 0.1, "unknown", np.array(["a", "b", "c"])[person % 3])
    group[:3] = "a"
    faces = pd.DataFrame(
        {"path": np.arange(size).astype(str), "identity": person.astype(str), "group": group}
    )
    vectors = rng.normal(size=(size, 8))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return faces.assign(fold=person % 2 + 1), vectors.astype(np.float32)


def drawn(source):
    return [
        (min(a, b), max(a, b), fold, score)
        for fold, block in source.blocks()
        for a, b, score in zip(*block, strict=True)
    ]


@pytest.mark.parametrize("across", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_all_gives_each_held_out_pair_once(monkeypatch, seed, across):
    monkeypatch.setattr(impostors, "BLOCK", 17)
    faces, vectors = people(seed)
    expected = {
        (x.Index, y.Index, x.fold)
        for x, y in combinations(faces.itertuples(), 2)
        if x.fold == y.fold and x.identity != y.identity
        if x.group == y.group or (across and of_pair(x.group, y.group) == "mixed")
    }
    found = drawn(HeldOutImpostors(faces, vectors, {"mixed": 0} if across else {}, math.inf, 0))
    assert sorted(pair[:3] for pair in found) == sorted(expected)
    for a, b, _, score in found:
        assert score == pytest.approx(vectors[a].astype(float) @ vectors[b], abs=1e-14)


@pytest.mark.parametrize("dense", [0, 1])
def test_a_sample_has_its_size_and_favours_no_pair(monkeypatch, dense):
    monkeypatch.setattr(impostors, "BLOCK", 9)
    monkeypatch.setattr(impostors, "DENSE", dense)
    faces, vectors = people(0, 24)
    faces["group"] = "a"
    every = {pair[:2]: pair[3] for pair in drawn(HeldOutImpostors(faces, vectors, {}, math.inf, 0))}
    times = dict.fromkeys(every, 0)
    for seed in range(150):
        source = HeldOutImpostors(faces, vectors, {}, 40, seed)
        sample = drawn(source)
        assert len({pair[:2] for pair in sample}) == len(sample) == 40
        for a, b, _, score in sample:
            assert abs(score - every[a, b]) < 1e-14
            times[a, b] += 1
    assert drawn(source) == sample
    assert chisquare(list(times.values())).pvalue > 0.01


def test_a_group_keeps_its_listed_pairs_if_they_are_enough():
    faces, vectors = people(0)
    source = HeldOutImpostors(faces, vectors, {"a": 20, "b": 5, "c": 5, "unknown": 99}, 20, 0)
    assert source.replaced == {"b", "c"}
    assert {faces["group"][pair[0]] for pair in drawn(source)} == {"b", "c"}


@pytest.mark.parametrize("seed", range(30))
def test_thresholds_are_exact_in_any_number_of_passes(monkeypatch, seed):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(thresholds, "HELD", int(rng.choice([1, 7, 1000])))
    scores = rng.normal(size=rng.integers(1, 400)).round(rng.choice([0, 1, 8]))
    monkeypatch.setattr(impostors, "BLOCK", math.ceil(len(scores) / rng.integers(1, 30)))
    listed = pd.DataFrame({"a": 0, "b": 1, "same": 0, "group": "a", "score": scores})
    targets = [0.001, *rng.uniform(0, 0.9, 3)]
    found = find_thresholds(ListedPairs(listed), targets)
    assert found == [threshold_at_fmr(scores, target) for target in targets]
