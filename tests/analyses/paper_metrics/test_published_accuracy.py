"""The check of a model against its published accuracy, on scores whose accuracy is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import evenface
from evenface.analyses.paper_metrics import (
    PAIRS_SCORED,
    PUBLISHED_FIGURES,
    PublishedAccuracySettings,
    accuracy_findings,
)
from evenface.analyses.paper_metrics import (
    published_accuracy as check,
)
from evenface.analyses.paper_metrics.evaluation import evaluate
from evenface.analyses.paper_metrics.published_accuracy import LFW
from evenface.config.load import check_config
from evenface.errors import InputError
from evenface.faces.records import MODELS
from evenface.study.results import Results
from evenface.study.study import Study
from tests.end_to_end.dry_run import config_of
from tests.end_to_end.written_tables import check_table


def pairs(accuracy, count=6000):
    """Two normal classes, as far apart as gives this accuracy at the best threshold."""
    same = np.arange(count) % 2
    quantiles = np.random.default_rng(0).permutation(count // 2).repeat(2) + 0.5
    score = (norm.ppf(quantiles / (count // 2)) + norm.ppf(accuracy)) * (2 * same - 1)
    table = pd.DataFrame({"score": score, "same": same, "fold": np.arange(count) // 2 % 10 + 1})
    groups = dict.fromkeys(["group", "group_a", "group_b"], "unknown")
    return table.assign(identity_a="", identity_b="", **groups)


def finding(model, accuracy, unscored=0, count=6000, form="lfw"):
    listed = pairs(accuracy, count)
    study = Study(listed[unscored:], all_listed=listed)
    tables = check.run(study, PublishedAccuracySettings("makers", form))
    metrics = evaluate(study.listed, {}, [0.1], resamples=20, seed=0).metrics
    (found,) = accuracy_findings.findings(Results("lfw", model, [], metrics, None, None, tables))
    assert found.accuracy == pytest.approx(accuracy, abs=0.005)
    return found


@pytest.mark.parametrize(
    ("model", "accuracy", "options", "verdict"),
    [
        ("arcface_mbf", 0.995, {"unscored": 12}, "agrees"),
        ("arcface_mbf", 0.988, {}, "falls_short"),
        ("arcface_mbf", 0.997, {"unscored": 100}, "too_few_scored"),
        ("ghostfacenet_deepface", 0.87, {}, "agrees"),
        ("ghostfacenet_deepface", 0.83, {}, "falls_short"),
        ("magface", 0.998, {}, "no_figure"),
        ("arcface_mbf", 0.95, {"form": "calfw"}, "no_figure"),
        ("arcface_mbf", 0.997, {"count": 2000}, "no_figure"),
    ],
)
def test_verdicts(model, accuracy, options, verdict):
    assert finding(model, accuracy, **options).verdict == verdict


def test_a_figure_of_the_users_reaches_the_summary_and_the_page(tmp_path):
    scores = pairs(0.9, 1000)[["score", "same", "fold"]]
    result = evenface.measure(
        scores, calibrators=[], resamples=100, published_accuracy={"external": 0.99}
    )
    for schema in (PUBLISHED_FIGURES, PAIRS_SCORED):
        check_table(result.tables[schema.name], schema)
    found = result.summary["studies"][0]["analyses"]
    assert [one["verdict"] for one in found if "published" in one] == ["falls_short"]
    assert any("falls short" in one for one in result.summary["studies"][0]["warnings"])
    assert "Falls short" in str(accuracy_findings.sections(result._results, tmp_path))


def test_every_model_has_a_figure_or_is_known_to_lack_one():
    assert MODELS.keys() ^ LFW.keys() == {"arcface_r100", "magface"}
    assert set(config_of("lfw").datasets["lfw"].models) <= LFW.keys()


@pytest.mark.parametrize("given", ["maker", {"ours": 99.7}])
def test_a_slip_in_the_config_is_refused(given):
    dataset = config_of("lfw").analysis_keys("lfw")
    dataset = {key: dataset[key] for key in ("format", "images", "pairs", "models")}
    with pytest.raises(InputError, match="published_accuracy"):
        check_config({"datasets": {"lfw": dataset | {"published_accuracy": given}}})
