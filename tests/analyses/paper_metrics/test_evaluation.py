import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.analyses.paper_metrics.evaluation import evaluate
from evenface.errors import InputError
from tests.analyses.paper_metrics import brute_force
from tests.analyses.paper_metrics.studies import anonymous, operating_points, random_study, rows_of

TARGET = 0.1
COUNTS = ["genuine_pairs", "impostor_pairs", "identities"]
LEVELLING = ["groups_compared", "groups_improved", "levelling_down"]


@pytest.fixture(scope="module", params=[0, 1])
def study(request):
    pairs, logits = random_study(request.param)
    return pairs, logits, evaluate(pairs, logits, [TARGET], resamples=100)


@pytest.mark.parametrize("calibrator", ["raw", "beta", "other"])
def test_every_metric_agrees_with_brute_force(study, calibrator):
    pairs, logits, evaluation = study
    held = brute_force.held_out(pairs, logits.get(calibrator), TARGET)

    pooled = rows_of(evaluation, calibrator).drop(COUNTS).query("~metric.str.startswith('delta')")
    expected = brute_force.measure(held, TARGET)
    assert pooled.value.to_dict() == pytest.approx(expected, nan_ok=True)

    folds = pd.DataFrame([brute_force.measure(own, TARGET) for _, own in held.groupby("fold")])
    mean, sd = folds.mean().to_dict(), folds.std().to_dict()
    worst = min((("auroc", group) for group in "abc"), key=mean.get)
    mean["min_auroc", "all"], sd["min_auroc", "all"] = mean[worst], sd[worst]
    over_folds = rows_of(evaluation, calibrator, "fold_mean").drop(LEVELLING)
    assert over_folds.value.to_dict() == pytest.approx(mean, nan_ok=True)
    assert over_folds.sd.to_dict() == pytest.approx(sd, nan_ok=True)


def test_counts_agree_with_the_table(study):
    pairs, logits, evaluation = study
    held = brute_force.held_out(pairs, logits["other"], TARGET)
    points = operating_points(pairs, logits, [TARGET]).query("calibrator == 'other'")
    values = rows_of(evaluation, "other").value
    assert points.group.tolist() == ["all", "a", "b", "c", "mixed", "unknown"]
    for point in points.itertuples():
        own = held if point.group == "all" else held[held.group == point.group]
        match = own.score > point.threshold
        assert point.false_matches == (match & ~own.same).sum()
        assert point.false_non_matches == (~match & own.same).sum()
        assert point.impostors == values["impostor_pairs", point.group] == (~own.same).sum()
        assert point.genuine == values["genuine_pairs", point.group] == own.same.sum()
        assert values["identities", point.group] == len({*own.identity_a, *own.identity_b})


def test_differences_and_levelling_down_are_from_the_baseline(study):
    pairs, logits, evaluation = study
    ours, theirs = rows_of(evaluation, "other").value, rows_of(evaluation, "beta").value
    at_target = [f"{name}@{TARGET}" for name in ("tpr", "fmr", "worst_fmr", "fmr_gap")]
    for name in ("auroc", "log_loss", *at_target):
        np.testing.assert_allclose(ours[f"delta_{name}"], ours[name] - theirs[name])

    # This calibrator knows the answers in `a` and `b`, and is at a loss in `c`.
    informed = np.tile(np.where(pairs.group == "c", 0, pairs.same), (3, 1))
    calibrators = {"beta": logits["beta"], "informed": informed, "exempt": informed}
    evaluation = evaluate(pairs, calibrators, [TARGET], resamples=20, not_ranked=["exempt"])
    found = {name: rows_of(evaluation, name, "fold_mean").value for name in calibrators}
    worst_first = found["beta"]["auroc"][["a", "b", "c"]].sort_values().index.tolist()
    assert found["informed"][LEVELLING].tolist() == [3, 2, worst_first.index("c")]
    assert np.isnan([found[name]["levelling_down", "all"] for name in ("beta", "exempt")]).all()


def test_intervals_hold_their_value(study):
    limited = study[2].metrics.dropna(subset=["value", "ci_low"])
    assert len(limited) > 150
    assert (limited.ci_low <= limited.value + 1e-12).all()
    assert (limited.value <= limited.ci_high + 1e-12).all()


def test_the_order_of_the_rows_changes_nothing(study):
    pairs, logits, evaluation = study
    order = np.random.default_rng(0).permutation(len(pairs))
    shuffled = {name: values[:, order] for name, values in logits.items()}
    again = evaluate(pairs.iloc[order], shuffled, [TARGET], resamples=100)
    pd.testing.assert_frame_equal(again.metrics, evaluation.metrics)


def test_every_metric_is_documented(study):
    page = (Path(__file__).parents[3] / "docs" / "methods.md").read_text(encoding="utf-8")
    evaluation = study[2]
    names = {name.replace(f"@{TARGET}", "@f") for name in evaluation.metrics.metric}
    assert [name for name in names if f"`{name}`" not in page] == []


def test_a_fold_is_never_scored_at_its_own_threshold():
    # Each fold separates perfectly, but the second lies wholly above the first.
    table = pd.DataFrame(
        {"group": "a", "same": [0, 1, 0, 1], "fold": [1, 1, 2, 2], "score": [0, 1, 10, 11]}
    )
    values = rows_of(evaluate(anonymous(table), {}, [0.01]), scope="fold_mean").value[:, "all"]
    assert values[["auroc", "fmr@0.01", "fnmr@0.01"]].tolist() == [1, 0, 0]
    assert values[["accuracy", "deployed_fmr@0.01", "deployed_fnmr@0.01"]].tolist() == [0.5] * 3


def test_a_ratio_is_not_averaged_over_only_the_folds_that_define_it():
    scores = [9, 0, 0, 8, 0, 0, 9, 8, 0, 0, 0, 0]
    table = pd.DataFrame(
        {"group": list("aaabbb") * 2, "same": 0, "fold": [1] * 6 + [2] * 6, "score": scores}
    )
    evaluation = evaluate(anonymous(table), {}, [0.34])
    assert np.isnan(rows_of(evaluation, scope="fold_mean").value["fmr_ratio@0.34", "all"])
    assert rows_of(evaluation).value["fmr_ratio@0.34", "all"] == 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("kept", "empty"),
    [
        ("same == 1", ["fmr@0.1", "fnmr@0.1", "auroc", "accuracy", "fmr_gap@0.1"]),
        ("same == 0", ["fnmr@0.1", "auroc", "cllr", "tpr_gap@0.1"]),
        ("fold == 2", ["accuracy", "deployed_fmr@0.1", "cllr"]),
        ("group == 'a'", ["fmr_gap@0.1", "garbe@0.1"]),
        ("group == 'unknown'", ["worst_fmr@0.1", "auc_fpr", "min_auroc"]),
        ("index == 0", ["auroc"]),
    ],
)
def test_what_the_pairs_cannot_give_is_empty(kept, empty):
    pairs, logits = random_study(0, size=400)
    pairs = pairs.query(kept)
    evaluation = evaluate(pairs, {"beta": logits["beta"][:, pairs.index]}, [0.1], resamples=20)
    rows = rows_of(evaluation, "beta").loc[empty]
    assert rows[["value", "ci_low", "ci_high"]].isna().all(axis=None)
    assert not (rows.supported == 1).any()


@pytest.mark.parametrize(
    ("pairs", "people", "errors", "supported"),
    [(1000, 10, 0, 1), (999, 10, 9, 0), (50, 10, 10, 1), (1000, 9, 50, 0)],
)
def test_support_takes_ten_people_and_ten_errors_seen_or_expected(pairs, people, errors, supported):
    rows = np.arange(pairs + 10_000)
    table = anonymous(
        pd.DataFrame({"group": np.where(rows < pairs, "small", "large"), "same": 0, "fold": 1})
    )
    table["score"] = 1.0 * (rows < errors)
    table["identity_a"] = table.group + (rows % people).astype(str)
    table["identity_b"] = table.group + ((rows + 1) % people).astype(str)
    rows = rows_of(evaluate(table, {}, [0.01, 0.0001], resamples=2))
    small = rows.loc[[("fmr@0.01", "small"), ("fmr@0.0001", "small")]]
    assert small.value.iloc[0] == errors / pairs
    assert small.supported.tolist() == [supported, 0]


@pytest.mark.parametrize(
    ("column", "value"),
    [("score", np.nan), ("score", np.inf), ("same", 2), ("fold", 0), ("group", "all")],
)
def test_a_bad_cell_is_named(column, value):
    pairs, _ = random_study(0, size=50)
    pairs.loc[3, column] = value
    with pytest.raises(InputError, match=f"'{column}' must be .* 1 of 50"):
        evaluate(pairs, {}, [0.1])


@pytest.mark.parametrize(
    ("logits", "targets", "message"),
    [
        ({}, [1], "1% is 0.01"),
        ({"raw": np.zeros((3, 50))}, [0.1], "another name"),
        ({"beta": np.zeros(50)}, [0.1], "shape"),
        ({"beta": np.full((3, 50), np.inf)}, [0.1], "not finite"),
    ],
)
def test_bad_settings_are_refused(logits, targets, message):
    with pytest.raises(InputError, match=message):
        evaluate(random_study(0, size=50)[0], logits, targets)


def test_evaluation_imports_no_torch():
    code = (
        "import sys, evenface.analyses.paper_metrics.evaluation; sys.exit('torch' in sys.modules)"
    )
    folder = Path(evenface.__file__).parents[1]
    assert subprocess.run([sys.executable, "-c", code], cwd=folder).returncode == 0


@pytest.mark.parametrize(
    ("model", "aurocs", "false_matches", "fold_mean"),
    [
        (34, [98.029, 97.677, 97.703, 99.051, 98.023], [120, 74, 18, 7, 21], 98.027),
        (50, [98.322, 98.025, 98.148, 99.221, 98.214], [120, 65, 14, 9, 32], 98.317),
    ],
)
def test_known_values_on_rfw(shared_data, model, aurocs, false_matches, fold_mean):
    table = pd.read_csv(shared_data / "rfw" / f"scores_balanced{model}.csv")
    evaluation = evaluate(anonymous(table), {}, [0.01], resamples=200)
    groups = ["all", "African", "Asian", "Caucasian", "Indian"]
    pooled = rows_of(evaluation)
    assert (100 * pooled.value["auroc"][groups]).tolist() == pytest.approx(aurocs, abs=0.00051)
    counted = pooled.value["fmr@0.01"] * pooled.value["impostor_pairs"]
    assert counted[groups].tolist() == pytest.approx(false_matches)
    folds = rows_of(evaluation, scope="fold_mean")
    assert round(100 * folds.value["auroc", "all"], 3) == fold_mean
    assert pooled.ci_low["fmr_gap@0.01", "all"] > 0
    assert pooled.value["identities"].isna().all()
