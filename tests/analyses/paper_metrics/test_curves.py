import numpy as np
import pytest
from sklearn.metrics import roc_curve

from evenface.analyses.paper_metrics import curves
from tests.analyses.paper_metrics.studies import tied_scores


def test_det_has_scikit_learns_points():
    score, same = tied_scores(0)
    fmr, tpr, _ = roc_curve(same, score, drop_intermediate=False)
    np.testing.assert_allclose(curves.det(score, same)[["fmr", "fnmr"]][::-1], np.c_[fmr, 1 - tpr])


@pytest.mark.parametrize("separation", [0, 3, 30])
def test_a_long_curve_keeps_true_points_and_both_tails(separation):
    same = np.arange(20_000) % 2 == 1
    score = np.random.default_rng(0).normal(size=same.size) + separation * same
    table = curves.det(score, same)
    assert 100 < len(table) <= curves.MAX_POINTS
    matches = score > table.threshold.to_numpy()[:, None]
    np.testing.assert_allclose(table.fmr, matches[:, ~same].mean(axis=1))
    np.testing.assert_allclose(table.fnmr, (~matches[:, same]).mean(axis=1))
    assert {0, 1e-4, 1} <= set(table.fmr) & set(table.fnmr)


def test_the_worst_group_is_never_mixed_or_unknown():
    table = curves.worst_group(
        [1, 3, 2, 4, 5, 0], [0, 0, 1, 1, 1, 1], ["a", "mixed", "a", "a", "b", "unknown"]
    )
    assert table.fmr.tolist() == [1, 1, 0.5, 0.5, 0, 0, 0]
    assert table.worst_fnmr.tolist() == [0, 0, 0, 0.5, 0.5, 1, 1]


def test_curves_without_a_class_are_empty():
    assert curves.det([1, 2], [1, 1]).empty
    assert curves.worst_group([1, 2], [0, 1], ["a", "unknown"]).empty
