import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from evenface.stats import rates
from tests.analyses.paper_metrics import brute_force
from tests.analyses.paper_metrics.studies import tied_scores


@pytest.mark.parametrize(
    ("target", "threshold", "achieved"),
    [(0, 5, 0), (0.19, 5, 0), (0.2, 4, 0.2), (0.4, 4, 0.2), (0.6, 2, 0.6), (1, -np.inf, 1)],
)
def test_ties_at_the_threshold_do_not_match(target, threshold, achieved):
    scores = [4, 1, 5, 2, 4]
    assert rates.threshold_at_fmr(scores, target) == threshold
    assert rates.fmr(scores, threshold) == achieved
    assert rates.fnmr(scores, threshold) == pytest.approx(1 - achieved)


def test_the_allowed_count_is_that_of_exact_arithmetic():
    sizes = np.arange(1, 2000)
    for thousandths in range(1, 1000, 17):
        allowed = rates.allowed_false_matches(sizes, thousandths / 1000)
        assert (allowed == sizes * thousandths // 1000).all()
    assert rates.allowed_false_matches(100, 0.29) == 29


def test_the_impostors_needed_are_the_fewest_that_allow_the_false_matches():
    for millionths in (1, 3, 10, 70, 100, 1000, 290_000):
        for errors in (1, 10):
            expected = -(-errors * 10**6 // millionths)
            assert rates.impostors_needed(millionths / 10**6, errors) == expected


def test_a_percentage_is_refused():
    with pytest.raises(ValueError, match="fraction"):
        rates.threshold_at_fmr([1, 2], 5)


def test_a_figure_without_pairs_is_nan():
    figures = [rates.threshold_at_fmr([], 0.1), rates.fmr([], 0), rates.fnmr([], 0)]
    figures += [rates.fmr([1], np.nan), rates.fnmr([1], np.nan)]
    for metric in (rates.auroc, rates.eer, rates.most_accurate_threshold):
        figures += [metric([1, 2], [1, 1]), metric([1, 2], [0, 0]), metric([], [])]
    assert np.isnan(figures).all()


@pytest.mark.parametrize(
    ("scores", "auroc", "eer"),
    [([1, 2, 3, 4], 1, 0), ([4, 3, 2, 1], 0, 1), ([7] * 4, 0.5, 0.5), ([1, 2, 2, 3], 0.875, 0.25)],
)
def test_auroc_and_eer_by_hand(scores, auroc, eer):
    assert rates.auroc(scores, [0, 0, 1, 1]) == auroc
    assert rates.eer(scores, [0, 0, 1, 1]) == eer


def test_the_most_accurate_threshold_separates_adjacent_floats():
    for low in (1.0, np.nextafter(1, 2)):
        high = np.nextafter(low, 2)
        assert low <= rates.most_accurate_threshold([low, high], [0, 1]) < high


@pytest.mark.parametrize("seed", range(25))
def test_tied_scores_agree_with_brute_force(seed):
    score, same = tied_scores(seed)
    assert rates.auroc(score, same) == pytest.approx(roc_auc_score(same, score))
    assert rates.eer(score, same) == pytest.approx(brute_force.eer(score, same))
    best = brute_force.most_accurate_threshold(score, same)
    assert rates.most_accurate_threshold(score, same) == best
    for target in (0.001, 0.05, 0.29):
        threshold = rates.threshold_at_fmr(score[~same], target)
        assert threshold == brute_force.threshold(score[~same], target)
        assert rates.fmr(score[~same], threshold) <= target


@pytest.mark.parametrize("seed", range(10))
def test_ranking_metrics_survive_a_monotone_map_and_a_mirror(seed):
    score, same = tied_scores(seed)
    for metric in (rates.auroc, rates.eer):
        assert metric(np.exp(score), same) == metric(score, same)
        assert metric(-score, ~same) == pytest.approx(metric(score, same))
