"""The sample of pairs, against a list of all of them."""

from collections import Counter
from itertools import combinations, permutations

import numpy as np
import pytest

from benchmarks.real_data.called_coverage import coverage
from evenface.callers.sampling import SPAN, PossiblePairs, Stratum, numbers_of, quotas
from evenface.errors import InputError
from tests.callers.vendors import simulate


def labels_of(seed, roles, photos=70):
    rng = np.random.default_rng(seed)
    person = rng.integers(0, 20, photos)
    group = np.array(["a", "a", "b", "c", "unknown"])[person % 5]
    group[:3] = "b"  # so that some people are in two groups
    labels = {"identity": [*map(str, person)], "group": group.tolist()}
    return labels | ({"role": rng.choice(["enrolment", "probe", ""], photos)} if roles else {})


def all_pairs(labels):
    identity, group, role = labels["identity"], labels["group"], labels.get("role")
    strata = {}
    for a, b in (combinations if role is None else permutations)(range(len(group)), 2):
        if role is None or (role[a], role[b]) == ("enrolment", "probe"):
            same = identity[a] == identity[b]
            if group[a] == group[b]:
                strata[frozenset((a, b))] = Stratum(group[a], same)
            elif not same and "unknown" not in (group[a], group[b]):
                strata[frozenset((a, b))] = Stratum("mixed", False)
    return strata


def drawn(sample):
    return [*map(frozenset, zip(sample.a.tolist(), sample.b.tolist(), strict=True))]


@pytest.mark.parametrize("roles", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_each_stratum_takes_its_first_pairs_and_weighs_them_back(seed, roles):
    labels, numbers = labels_of(seed, roles), numbers_of([*map(str, range(70))], seed)
    strata, possible, before = all_pairs(labels), PossiblePairs(labels, across=True), set()
    assert +Counter(possible.sizes) == Counter(strata.values())
    for budget in 100, 101, 102, 150, 700, 10**6:
        pairs = drawn(sample := possible.sample(numbers, budget))
        assert len({*pairs}) == len(pairs) == min(budget, len(strata))
        assert before <= {*pairs}
        before = {*pairs}
        for stratum, count in Counter(map(strata.get, pairs)).items():
            members = [pair for pair in strata if strata[pair] == stratum]
            members.sort(key=lambda pair: numbers[[*pair]].sum() % SPAN)
            inside = [strata[pair] == stratum for pair in pairs]
            assert {*members[:count]} <= before
            assert sample.weight[inside].sum() == pytest.approx(len(members))
        assert not roles or {*labels["role"][sample.a]} == {"enrolment"}


def test_pairs_are_drawn_with_equal_chances_and_two_by_two_independently():
    labels = {"identity": [str(row // 2) for row in range(24)], "group": ["a"] * 24}
    possible, rng = PossiblePairs(labels, False), np.random.default_rng(0)
    samples = [{*drawn(possible.sample(rng.integers(0, SPAN, 24), 78))} for _ in range(1500)]
    first, sharing, apart = (
        np.array([frozenset(pair) in sample for sample in samples])
        for pair in ((0, 2), (0, 4), (5, 9))
    )
    assert [first.mean(), sharing.mean(), apart.mean()] == pytest.approx([66 / 264] * 3, abs=0.035)
    assert abs(np.corrcoef([first, sharing, apart])[0, 1:]).max() < 0.08


def test_a_new_photo_and_a_new_label_keep_nearly_every_pair():
    identity = [str(row // 4) for row in range(4000)]
    group = ["ab"[int(name) % 10 == 0] for name in identity]
    numbers = numbers_of([*map(str, range(4001))], 0)
    before = PossiblePairs({"identity": identity, "group": group}, False).sample(numbers, 5000)
    changed = {"identity": [*identity, "7"], "group": [*"aaaa", *group[4:], "a"]}
    after = PossiblePairs(changed, False).sample(numbers, 5000)
    assert 0 < len({*drawn(after)} - {*drawn(before)}) < 100


def test_small_groups_get_as_much_as_large_ones_and_leave_what_they_cannot_use():
    sizes = {
        Stratum(group, same): size // (100 if same else 1)
        for group, size in (("large", 10**12), ("small", 10**6), ("tiny", 300))
        for same in (False, True)
    }
    assert [*quotas(sizes, 8303).values()] == [3000, 1000, 3000, 1000, 300, 3]
    with pytest.raises(InputError, match="Raise it to 58 at the very least"):
        quotas(sizes, 57)


def test_the_intervals_of_a_sample_cover_the_rates_of_all_pairs():
    table, vectors = simulate(people=(("large", 150), ("small", 40)))
    covered = coverage(table, np.stack([*vectors.values()]), calls=4000, seeds=8)
    assert covered.filter(like="covered").min(axis=None) >= 7
