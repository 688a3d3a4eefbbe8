"""Figures stay readable with every calibrator and eight groups."""

import re
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from evenface.analyses.paper_metrics import figures
from evenface.analyses.paper_metrics.evaluation import evaluate
from evenface.analyses.paper_metrics.figures import by_calibrator
from evenface.calibrators.catalogue import CALIBRATORS
from evenface.errors import InputError
from evenface.exhibits import style
from evenface.study.results import Results
from tests.analyses.paper_metrics.studies import operating_points

pytestmark = pytest.mark.slow

GROUPS = [
    f"{race} {sex}" for race in ("Asian", "Black", "Indian", "White") for sex in ("female", "male")
]
FIGURES = {
    "rates": lambda results, _: by_calibrator(results, "fmr", 0.01),
    "low_rates": lambda results, _: by_calibrator(spread_out(results), "fmr", 0.01),
    "det": figures.det,
    "worst_group": figures.worst_group,
    "reliability": figures.reliability,
}


def crowded_study():
    rng, size = np.random.default_rng(0), 16000
    group, same = np.arange(size) // 4 % 8, np.arange(size) % 2
    names, score = np.array(GROUPS)[group], rng.normal(3 * same + 0.15 * group * (1 - same))
    pairs = pd.DataFrame({"group": names, "same": same, "score": score, "raw": score})
    pairs = pairs.assign(group_a=names, group_b=names, identity_a="", identity_b="")
    pairs["fold"] = np.arange(size) // 2 % 2 + 1
    for index, name in enumerate(CALIBRATORS):
        pairs[name] = 2.5 * (score + rng.normal(0, 0.04 * index, size) - 1.75)
    logits = {name: np.tile(pairs[name], (2, 1)) for name in CALIBRATORS}
    found = evaluate(pairs, logits, [0.01], resamples=20)
    points = operating_points(pairs, logits, [0.01])
    return Results("simulated", "model", [0.01], found.metrics, points, None), pairs


def spread_out(results):
    points = results.operating_points.copy()
    points.loc[points["group"] == GROUPS[0], ["fmr", "fmr_low"]] = 1.5e-5
    return replace(results, operating_points=points)


@pytest.fixture(scope="module")
def study():
    return crowded_study()


@pytest.mark.parametrize("name", FIGURES)
def test_no_label_is_cut_off_or_overlaps_another(study, name):
    assert_readable(FIGURES[name](*study))


def figure_3(results, held):
    return figures.against_baseline(results, held, ("beta", "ac_mlp"), "Score")


@pytest.mark.parametrize(("draw", "width"), [(figure_3, 5.5), (figures.worst_group, 3.3)])
def test_the_papers_figures_take_a_journals_width_and_font(study, tmp_path, draw, width):
    with style.settings(figure_width=width, font="serif"):
        style.save(figure := draw(*study), tmp_path, "figure")
        assert_readable(figure)
    pdf = (tmp_path / "figure.pdf").read_bytes()
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) == pytest.approx(72 * width)
    assert b"STIXGeneral" in pdf
    assert b"DejaVu" not in pdf
    assert style.panels(4, 2)[0].get_figwidth() == 10


def test_a_font_that_is_not_installed_is_named():
    with (
        pytest.raises(InputError, match="Did you mean 'dejavu serif'"),
        style.settings(font="DejaVu Serf"),
    ):
        pass


def test_figure_3_draws_betas_curve(study):
    [curve] = (line for line in figure_3(*study).axes[2].lines if line.get_label() == "Beta")
    scores, found = curve.get_data()
    np.testing.assert_allclose(found, 1 / (1 + np.exp(-2.5 * (scores - 1.75))), atol=1e-9)


def assert_readable(figure, fewest=30):
    figure.draw_without_rendering()
    texts = [text for legend in figure.legends for text in legend.texts]
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            low, high = sorted(axis.get_view_interval())
            ticks = [tick for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]
            texts += [tick.label1 for tick in ticks[: len(axis.get_majorticklocs())]]
    texts += figure.texts
    texts = [text for text in texts if text.get_visible() and text.get_text()]
    boxes = {text: text.get_window_extent() for text in texts}
    assert len(boxes) > fewest
    assert [
        text for text in texts if figure.bbox.count_contains(boxes[text].get_points()) < 2
    ] == []
    assert [(a, b) for a, b in combinations(texts, 2) if boxes[a].overlaps(boxes[b])] == []


def test_series_differ_without_their_colour():
    looks = [style.series(index) for index in range(len(CALIBRATORS))]
    assert len({(look["marker"], look["linestyle"]) for look in looks}) == len(looks)


def test_a_character_that_no_font_has_is_spelt_out():
    assert style.label("a\U0010fffd") == "a[U+10FFFD]"
