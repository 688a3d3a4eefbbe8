import math
import tracemalloc
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from evenface.errors import InputError
from evenface.stats import all_pairs, thresholds
from evenface.stats.all_pairs import AllPairs, products_on
from evenface.stats.counting import DecisionThreshold, count, points_for
from evenface.stats.thresholds import find_thresholds

SIZE = 90
BLOCKS = [None, (1, 200), (7, 5), (16, 64), (64, 3)]


def vectors_of(kind, random):
    if kind == "tied":
        return random.choice([-0.25, 0.25], (SIZE, 16)).astype(np.float32)
    if kind == "constant":
        return np.full((SIZE, 9), 1 / 3, dtype=np.float32)
    vectors = random.normal(size=(SIZE, 96))
    if kind == "repeated":
        vectors = vectors[random.integers(20, size=SIZE)]
    if kind == "closer than float32":
        vectors = vectors[0] + 1e-4 * vectors
    length = np.linalg.norm(vectors, axis=1, keepdims=True)
    return (vectors * (30 if kind == "long" else 1) / length).astype(np.float32)


@pytest.fixture(
    scope="module",
    params=["plain", "tied", "constant", "repeated", "closer than float32", "long"],
)
def case(request):
    """Vectors, identities, and every pair's correctly rounded score."""
    random = np.random.default_rng(0)
    vectors = vectors_of(request.param, random)
    wide = vectors.astype(float)
    scores = {(i, j): math.fsum(wide[i] * wide[j]) for i, j in combinations(range(SIZE), 2)}
    return vectors, random.integers(25, size=SIZE).astype(str), scores


def chosen(case, same, split=None):
    _, identity, scores = case
    return {
        (i, j): score
        for (i, j), score in scores.items()
        if (identity[i] == identity[j]) == same and (split is None or i < split <= j)
    }


def listed(batches, threshold=-np.inf):
    return sorted(
        (i, j) for batch in batches for i, j, score in zip(*batch, strict=True) if score > threshold
    )


def counted(pairs, thresholds):
    """Return the blocks of impostor pairs and of genuine pairs on which `count` decides."""
    seen, points = ([], []), [*map(DecisionThreshold, thresholds)]
    count(pairs, points, {}, None, lambda block, same: seen[same].append(block))
    return seen


def at_fmr(pairs, fmr):
    """Return the threshold for an FMR, and the impostor pairs that match at it."""
    [threshold] = find_thresholds(pairs, [fmr])
    return threshold, listed(counted(pairs, [threshold])[0], threshold)


def above(scores, threshold):
    return sorted(pair for pair, score in scores.items() if score > threshold)


@pytest.mark.parametrize("split", [None, 31])
@pytest.mark.parametrize("block", BLOCKS)
def test_the_threshold_and_its_matches_are_those_of_brute_force(case, block, split):
    pairs = AllPairs(*case[:2], block=block, split=split)
    scores = chosen(case, same=False, split=split)
    falling = sorted(scores.values(), reverse=True)
    assert pairs.impostors == len(scores)
    for fmr in ("0", "0.003", "0.29"):
        expected = falling[int(Fraction(fmr) * len(scores))]
        threshold, matches = at_fmr(pairs, float(fmr))
        assert threshold == pytest.approx(expected, rel=1e-14, abs=1e-15)
        assert matches == above(scores, expected)


def test_the_threshold_is_the_same_to_the_bit_in_any_order_and_block(case):
    vectors, identity, _ = case
    random = np.random.default_rng(1)
    found = set()
    for block in BLOCKS:
        order = random.permutation(SIZE)
        found.update(find_thresholds(AllPairs(vectors[order], identity[order], block=block), [0.1]))
    assert len(found) == 1


@pytest.mark.parametrize("split", [None, 31])
def test_one_pass_serves_several_thresholds_for_both_classes(case, split, monkeypatch):
    monkeypatch.setattr(all_pairs, "_GENUINE_BLOCK", (4, 3))
    pairs = AllPairs(*case[:2], split=split)
    impostor, genuine = chosen(case, False, split), chosen(case, True, split)
    falling = sorted(impostor.values(), reverse=True)
    fmrs = ["0.01", "0.2", "0.6"]
    thresholds = find_thresholds(pairs, [*map(float, fmrs)])
    impostors, genuines = counted(pairs, thresholds)
    assert listed(genuines) == sorted(genuine)
    for fmr, threshold in zip(fmrs, thresholds, strict=True):
        expected = falling[int(Fraction(fmr) * len(falling))]
        assert listed(impostors, threshold) == above(impostor, expected)
        assert listed(genuines, threshold) == above(genuine, expected)


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_any_number_of_threads_finds_the_same_and_blas_keeps_its_own(case, threads):
    pairs = AllPairs(*case[:2], block=(8, 8))
    expected = at_fmr(AllPairs(*case[:2], block=(SIZE, SIZE)), 0.05)
    with threadpool_limits(threads):
        before = threadpool_info()
        assert at_fmr(pairs, 0.05) == expected
        next(pairs.impostor_blocks())  # begun, and dropped
        assert threadpool_info() == before


def test_torch_finds_the_same_pairs(case):
    # This device name takes the path of `cuda`, on the processor.
    ours, torchs = AllPairs(*case[:2]), AllPairs(*case[:2], device="cpu:0", block=(32, 20))
    assert at_fmr(torchs, 0.05) == at_fmr(ours, 0.05)


def test_products_of_reduced_precision_are_noticed(monkeypatch):
    def halved(device, vectors):
        return products_on(device, vectors.astype(np.float16).astype(np.float32))

    monkeypatch.setattr(all_pairs, "products_on", halved)
    vectors = vectors_of("closer than float32", np.random.default_rng(0))
    with pytest.raises(RuntimeError, match="less precise"):
        find_thresholds(AllPairs(vectors, range(SIZE)), [0.1])


@pytest.mark.parametrize(("size", "tied"), [(6000, False), (2500, True)])
def test_memory_holds_a_block_and_not_the_scores(size, tied):
    vectors = np.ones((size, 8)) if tied else np.random.default_rng(0).normal(size=(size, 8))
    pairs = AllPairs(vectors, np.arange(size), block=(64, 64))
    pairs.max_cached_pairs = 1 << 14
    with threadpool_limits(2):
        next(pairs.impostor_blocks())  # the first use looks through the loaded libraries
        tracemalloc.start()
        count(pairs, points_for(pairs, [1e-4]), {}, None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < pairs.impostors / 2


@pytest.mark.parametrize("size", [0, 1, 5])
def test_one_person_gives_no_threshold(size):
    pairs = AllPairs(np.ones((size, 4)), ["a"] * size)
    assert pairs.impostors == 0
    assert np.isnan(find_thresholds(pairs, [0.1])[0])
    assert [len(listed(blocks)) for blocks in counted(pairs, [0])] == [0, math.comb(size, 2)]


@pytest.mark.parametrize(
    ("vectors", "people", "message"),
    [
        (np.ones((3, 2)), 4, "each of the 4 photos"),
        (np.full((3, 2), np.nan), 3, "3 embeddings are not finite"),
    ],
)
def test_bad_input_is_refused(vectors, people, message):
    with pytest.raises(InputError, match=message):
        AllPairs(vectors, range(people))


@pytest.mark.parametrize("split", [None, 20])
@pytest.mark.parametrize("fmr", [0.01, 0.6], ids=["among the kept pairs", "below them"])
def test_some_rows_reuse_the_kept_pairs_where_those_go_low_enough(case, split, fmr, monkeypatch):
    vectors, identity, _ = case
    monkeypatch.setattr(thresholds, "HELD", 16)  # so that the floor rises, even over so few pairs
    whole = AllPairs(vectors, identity, block=(16, 16))
    find_thresholds(whole, [0.2])
    rows = np.random.default_rng(1).permutation(SIZE)[:50]
    impostors = chosen(case, False)
    scores = {
        (i, j): impostors[pair]
        for i, j in combinations(range(len(rows)), 2)
        if (pair := tuple(sorted(rows[[i, j]]))) in impostors and (not split or i < split <= j)
    }
    expected = sorted(scores.values())[-1 - int(fmr * len(scores))]
    part, passes = whole.among(rows, split), []
    multiply = part._impostor_blocks
    monkeypatch.setattr(part, "_impostor_blocks", lambda at: passes.append(at) or multiply(at))
    threshold, found = at_fmr(part, fmr)
    assert threshold == pytest.approx(expected, rel=1e-14)
    assert found == [pair for pair, score in scores.items() if score > expected]
    if np.std(list(scores.values())) > 1000 * whole.margin:
        assert bool(passes) == (fmr > 0.2)
