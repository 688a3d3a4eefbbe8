"""Two further systems are compared as they would be without the first."""

import pandas as pd
import pytest

from tests.analyses.systems.lists import compare, two_lists


@pytest.mark.parametrize("third", ["the same list", "with failures", "alone with a threshold"])
def test_the_first_system_has_no_bearing_on_two_others(third):
    (first, second), (_, other) = two_lists(lift=0.5), two_lists(lift=1.0)
    other["score"] += 0.2 * first["score"]
    if third == "with failures":
        other.loc[::50, "score"] = float("nan")
    own = {"thresholds": []} if third == "alone with a threshold" else None
    among = compare(first, second, other, v2=own).head_to_head.query("baseline == 'v2'")
    alone = compare(second, other, **own or {}).changes
    columns = ["group", "rate", "value", "baseline_value", "ci_low", "ci_high", "newly_wrong"]
    pd.testing.assert_frame_equal(*(t[columns].reset_index(drop=True) for t in (among, alone)))
