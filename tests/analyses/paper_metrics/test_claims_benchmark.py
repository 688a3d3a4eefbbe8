"""`adaptive_claims.py` measures what `metrics.csv` does, and compares like with like."""

import numpy as np
import pytest

from benchmarks.real_data.adaptive_claims import Trial, outcome
from evenface.analyses.paper_metrics.evaluation import evaluate
from evenface.faces.embeddings_file import Embeddings
from tests.study.test_held_out_people import photos_and_list


@pytest.fixture
def trial(tmp_path):
    photos, vectors, _ = photos_and_list(80, 1, 1, 1)
    return Trial(photos, Embeddings.of(photos["path"].tolist(), vectors, {}), tmp_path)


def test_its_values_are_those_of_the_table_of_metrics(trial):
    logits = np.tile(trial.held_out_logits("ac_linear", "apart"), (4, 1))
    metrics = evaluate(trial.listed, {"ac": logits}, [0.01], resamples=2).metrics
    value = metrics.query("calibrator == 'ac'").set_index(["scope", "metric", "group"])["value"]
    expected = [
        value["pooled", name, "all"] for name in ("log_loss", "fnmr@0.01", "worst_fmr@0.01")
    ]
    expected += [value["fold_mean", name, "all"] for name in ("auc_fpr", "auc_fnr", "auroc")]
    expected += [value["fold_mean", "auroc", group] for group in ("G0", "G1")]
    assert trial.estimate("ac_linear").value / 100 == pytest.approx(expected)


def test_shared_folds_have_as_many_pairs_and_more_people(trial):
    apart, shared = (trial.with_folds(protocol) for protocol in ("apart", "shared"))
    cells = ["fold", "group", "same"]
    assert apart.groupby(cells).size().equals(shared.groupby(cells).size())
    people = [listed.groupby("fold")["identity_a"].nunique() for listed in (apart, shared)]
    assert (people[1] > 3 * people[0]).all()


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [([1, 2], [3, 4], "held"), ([1, -1], [3, 4], "too close"), ([1, -2], [3, -1], "not held")],
)
def test_a_claim_on_every_group_needs_every_interval(low, high, expected):
    assert outcome(np.array(low), np.array(high)) == expected
