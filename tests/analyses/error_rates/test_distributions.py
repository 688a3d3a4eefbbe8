"""The figures of scores, thresholds and conditions show the data, however many the groups."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PathCollection, PolyCollection

import evenface
from evenface.analyses.error_rates.figures import heat_map
from evenface.analyses.error_rates.figures import scores as score_figure
from evenface.analyses.paper_metrics.figures import by_calibrator, det
from evenface.analyses.why.figures import conditions
from evenface.exhibits import style
from evenface.exhibits.group_colours import colours_of
from evenface.study.results import OperatingPoint
from tests.exhibits.test_figures import assert_readable

LONG = "Middle Eastern and North African women, 65 and over, who wear glasses, from site"


@pytest.fixture(scope="module")
def study():
    """Distances in 12 groups with long names. Later groups' impostors lie closer."""
    rng, group, same = np.random.default_rng(0), np.arange(7200) // 600, np.arange(7200) % 2
    scores = pd.DataFrame({"score": rng.normal(np.where(same, 30, 66 - group), 8), "same": same})
    scores["group"] = [f"{LONG} {number}" for number in group]
    scores[["yaw_a", "yaw_b"]] = rng.gamma(2, 5 + group[:, None], (7200, 2))
    keys = {"higher_is_same": False, "thresholds": [45], "explain_by": ["yaw"], "folds": 2}
    return evenface.measure(scores, calibrators=[], target_fmr=0.01, resamples=100, **keys), scores


def test_each_violin_lies_where_its_groups_scores_do(study):
    figure = score_figure(study[0]._results)
    assert_readable(figure, 12)
    [axes] = figure.axes
    assert len({label.get_text() for label in axes.get_yticklabels()}) == 12
    assert (axes.get_xlabel(), axes.lines[0].get_xdata()[0]) == ("Distance", 45)
    means = study[1].groupby(["group", "same"], sort=False)["score"].mean()
    violins = [one for one in axes.collections if isinstance(one, PolyCollection)]
    for row, (violin, mean) in enumerate(zip(violins, means, strict=True)):
        x, y = violin.get_paths()[0].vertices.T
        assert np.average(x, weights=np.abs(y - row // 2)) == pytest.approx(mean, abs=0.5)


def test_det_curves_mark_the_thresholds_of_the_groups_with_the_highest_rates(study):
    results, scores = study[0]._results, study[1]
    figure = det(results, scores)
    assert_readable(figure, 12)
    assert figure.legends[0].texts[-1].get_text() == "The other 6"
    marks = [line.get_xydata()[0] for line in figure.axes[0].lines if line.get_marker()]
    wrong = ((scores["score"] < 45) != scores["same"]).groupby([scores["group"], scores["same"]])
    highest = wrong.mean().unstack().nlargest(1, 0).to_numpy()
    assert len(marks) == 2 * 6
    assert np.isclose(marks, highest).all(axis=1).any()


def test_the_boxes_are_the_percentiles_of_each_groups_photos(study):
    table, scores = study[0].conditions_by_group, study[1]
    yaw = scores.loc[scores["group"] == f"{LONG} 11", ["yaw_a", "yaw_b"]]
    expected = np.percentile(yaw, [5, 25, 50, 75, 95])
    np.testing.assert_allclose(table.iloc[-1, 2:].astype(float), [1200, *expected])
    colours = colours_of(table["group"])
    figure = conditions(table.drop(columns="photos").melt(["condition", "group"]), colours)
    assert_readable(figure, 12)
    drawn = np.concatenate([line.get_xdata() for line in figure.axes[0].lines[-3:]])
    np.testing.assert_allclose(np.unique(drawn), expected)


def test_many_groups_become_rows_and_fit_a_narrow_page(study):
    with style.settings(figure_width=3.4):
        figure = by_calibrator(study[0]._results, "fnmr", 0.01)
        style.fit(figure)
        assert_readable(figure, 12)
    [dots] = (part for part in figure.axes[0].collections if isinstance(part, PathCollection))
    points = study[0]._results.points("raw", OperatingPoint(0.01)).drop("all")
    assert sorted(dots.get_offsets()[:, 0]) == sorted(points.query("fnmr_supported == 1")["fnmr"])


def test_the_heat_map_gives_each_cell_on_both_sides_of_its_diagonal():
    cells = pd.DataFrame({"group_a": ["a", "a", LONG], "group_b": ["a", LONG, LONG]})
    cells = cells.assign(fmr=[0.02, 0.001, 0], fmr_high=0.03, fmr_supported=[1, 0, 0], impostors=9)
    figure = heat_map(cells, ["a", LONG])
    assert_readable(figure, 3)
    texts = [text.get_text() for text in figure.axes[0].texts]
    assert texts == ["2.00%", "0.10%†", "0.10%†", "none;\n< 3.00%"]
