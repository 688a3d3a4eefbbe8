"""A group has one colour in every figure of a report, whichever groups a system or a figure has."""

from collections import defaultdict

import numpy as np
import pytest
from matplotlib.colors import to_hex

import evenface
from evenface.exhibits import style
from evenface.exhibits.group_colours import PALETTE
from evenface.exhibits.rate_figures import line_looks
from tests.report.small_results import Rates, study
from tests.study import brute_force

GROUPS = ["east", "north", "west"]


def colours_in(figure):
    """Yield the colour that a reader finds beside a group's name: in a legend, or in its row."""
    for legend in figure.legends:
        for text, handle in zip(legend.texts, legend.legend_handles, strict=True):
            if text.get_text() in GROUPS:
                yield text.get_text(), handle.get_color()
    for axes in figure.axes:
        rows = {label.get_position()[1]: label.get_text() for label in axes.get_yticklabels()}
        for dots in (part for part in axes.collections if hasattr(part, "get_sizes")):
            for (_, y), colour in zip(dots.get_offsets(), dots.get_edgecolor(), strict=False):
                if dots.get_sizes().size:
                    yield rows.get(y) if rows.get(y) in GROUPS else axes.get_title("left"), colour
        for box in axes.patches:
            yield rows.get(round(box.get_path().vertices[:4, 1].mean())), box.get_facecolor()


@pytest.mark.slow
def test_every_figure_of_every_system_gives_a_group_the_same_colour(tmp_path, monkeypatch):
    table, vectors = brute_force.people_of(0, [(group, 24) for group in GROUPS], (3, 5))
    table["path"] = [f"{row}.jpg" for row in table.index]
    table["yaw"] = np.random.default_rng(0).gamma(2, 5, len(table))
    kept = (table["group"] != "east").to_numpy()
    systems = {
        "whole": {"table": table, "embeddings": vectors},
        "part": {"table": table[kept], "embeddings": vectors[kept]},
    }
    keys = {"calibrators": [], "folds": 2, "resamples": 100, "target_fmr": [0.01]}
    result = evenface.measure(
        systems=systems, explain_by=["yaw"], search={"gallery_sizes": [10]}, **keys
    )
    seen, figures = defaultdict(set), set()

    def look_at(figure, folder, name):
        (folder / f"{name}.png").touch()
        for group, colour in colours_in(figure):
            if group in GROUPS:
                seen[group].add(to_hex(colour))
                figures.add((folder.name, name))

    monkeypatch.setattr(style, "save", look_at)
    result.write_report(tmp_path / "report.html")
    assert seen == {group: {colour} for group, colour in zip(GROUPS, PALETTE, strict=False)}
    names = "rates", "det", "search_cmc", "discard", "conditions"
    assert figures >= {(system, name) for system in systems for name in names}


def test_among_many_a_group_has_its_own_look_or_is_grey_whichever_are_highest():
    groups, rng = [f"g{number:02}" for number in range(30)], np.random.default_rng(0)
    results, seen = study(Rates(dict.fromkeys(groups, 0.01))), defaultdict(set)
    for _ in range(50):
        ranked = rng.permutation(groups).tolist()
        looks = line_looks(results, groups, ranked)
        assert {group for group in groups if looks[group] is not style.OTHERS} == {*ranked[:6]}
        for group in ranked[:6]:
            seen[group].add(str(looks[group]))
    assert {len(looks) for looks in seen.values()} == {1}
    assert len(set.union(*seen.values())) == len(seen)
