"""The manual's table of stops, and the check for results at chance."""

import re
from pathlib import Path

import numpy as np
import pytest

from evenface.data.doubts import UnconfirmedError, stops
from evenface.data.doubts.chance import check_chance

SAME = np.arange(600) % 2 == 1
GROUP = np.repeat(["north", "south", "west"], 200)
COSINES = np.random.default_rng(0).normal(0.1 + 0.5 * SAME, 0.1)
SHUFFLED = np.random.default_rng(1).permutation(COSINES)


def test_the_manual_lists_every_stop():
    page = (Path(__file__).parents[2] / "docs/doubts.md").read_text(encoding="utf-8")
    table = page.split("## Stops that can be confirmed")[1].split("\n## ")[0]
    assert sorted(re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE)) == sorted(stops())


@pytest.mark.parametrize(
    ("scores", "said"),
    [
        (SHUFFLED, r"chance \(AUROC 0\.[45]"),
        (np.ones(600), r"chance \(AUROC 0\.500"),
        (np.where(GROUP == "west", SHUFFLED, COSINES), "chance in 'west'"),
        (np.where(GROUP == "west", -COSINES, COSINES), "chance in 'west'"),
    ],
)
def test_scores_at_chance_stop_until_confirmed(scores, said):
    with pytest.raises(UnconfirmedError, match=said + r".*confirm: \[at_chance\]"):
        check_chance("The scores", scores, SAME, GROUP, [], "")
    check_chance("The scores", scores, SAME, GROUP, ["at_chance"], "")
