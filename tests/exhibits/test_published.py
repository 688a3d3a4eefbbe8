"""The published values stand beside ours only for the papers' studies, and are the papers'."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from evenface.analyses.beards.published import BEARD_FMR, published_fmr
from evenface.analyses.paper_metrics import published as published_values
from evenface.analyses.paper_metrics.calibration import MEASURES
from evenface.analyses.paper_metrics.evaluation import evaluate
from evenface.analyses.paper_metrics.published import published
from evenface.exhibits.table_files import write_table
from evenface.facial_hair.sections import ACCURACIES, CLASSIFIERS, classifiers
from evenface.facial_hair.settings import Variant
from evenface.study.results import Results
from tests.analyses.paper_metrics.studies import operating_points

GROUPS = published_values.ADAPTIVE_GROUPS


def written(table, folder):
    write_table(table, folder)
    found = pd.read_csv(folder / f"{table.name}.csv")
    return found.set_index(list(found.columns[: table.names])).sort_index()


@pytest.fixture(scope="module")
def results():
    rng, rows = np.random.default_rng(0), np.arange(1200)
    names, same = np.array(GROUPS)[rows // 4 % 6], rows % 2
    pairs = pd.DataFrame({"group": names, "same": same, "score": rng.normal(2 * same)})
    pairs = pairs.assign(group_a=names, group_b=names, identity_a="", identity_b="")
    logits = dict.fromkeys(("beta", "platt", "ac_mlp"), np.tile(2 * pairs["score"] - 2, (2, 1)))
    pairs = pairs.assign(fold=rows // 2 % 2 + 1)
    found = evaluate(pairs, logits, [0.01], resamples=20)
    points = operating_points(pairs, logits, [0.01])
    fits = pd.DataFrame([[0.3, 0.4, 0.02, 0.01]] * 6, columns=MEASURES)
    tables = {"group_fits": fits.assign(group=GROUPS, calibrator="ac_mlp")}
    return Results("d", "sface", [0.01], found.metrics, points, None, tables)


def test_the_adaptive_calibration_papers_tables(results, tmp_path):
    assert not published(results, "demogpairs")
    theirs = replace(results, model="ghostfacenet_deepface")
    assert not published(theirs, "table")
    [section] = published(theirs, "demogpairs")
    first, second = (written(table, tmp_path) for table in section.exhibits)
    assert {name for name, _ in first.index} == {"beta", "ac_mlp"}
    assert first.loc[("ac_mlp", "published"), "Asian male"] == 0.8985
    ours = results.get("ac_mlp", "auroc", "Asian male", "fold_mean").value
    assert first.loc[("ac_mlp", "here"), "Asian male"] == pytest.approx(ours)
    row = second.loc["ac_mlp", "published"]
    assert row[["tpr@0.01", "tpr@0.01_sd", "auc_fpr"]].tolist() == [0.4201, 0.0308, 0.1624]

    [section] = published(replace(results, model="arcface_r50"), "demogpairs")
    third = written(*section.exhibits, tmp_path).loc["Black female"]
    assert third["log_loss_delta"].to_dict() == pytest.approx({"here": -0.1, "published": -0.0267})


def test_the_facial_hair_papers_tables(tmp_path):
    rates = {"fmr": 2e-4, "ci_low": 1e-4, "ci_high": 3e-4, "supported": 1}
    fmr = pd.DataFrame([{"group": "Caucasian male", "category": "CS-CS", **rates}])
    settings = {"fmr": 0.0001, "reference_group": "Caucasian male"}
    assert not published_fmr("s", settings | {"fmr": 0.01}, fmr, ("bupt", "magface"), "")
    [section] = published_fmr("s", settings, fmr, ("bupt", "magface"), "")
    found = written(*section.exhibits, tmp_path).loc["CS-CS", "Caucasian male"]
    assert found.to_dict() == {"here": 2e-4, "published": 0.000102}

    def tables(photos, **changes):
        rows = [
            ("labels", "all", "", "", "rows", photos),
            ("accuracy", "test", "classifier", "compensation", "consistent_accuracy", 0.8),
        ]
        columns = ["table", "split", "predictor", "decoding", "metric", "value"]
        variants = {"v": Variant(**{"loss": "lcp_lc", **changes})}
        return classifiers(variants, {"v": pd.DataFrame(rows, None, columns)}, ACCURACIES)

    assert not tables(100)
    assert not tables(37_565, backbone="resnet18")
    found = written(*tables(37_565), tmp_path).loc[("v", "compensation"), "consistent_accuracy"]
    assert found.to_dict() == {"here": 0.8, "published": 0.8989}


def test_each_row_is_printed_in_its_paper(shared_data):
    def numbers(text):
        return " ".join(str(float(one)) for one in re.findall(r"[-+]?\d*\.\d+", text))

    folder = shared_data.parent / "papers"
    printed = numbers(" ".join(file.read_text() for file in folder.glob("*.txt")))
    tables = published_values.TABLE_1, published_values.TABLE_2, published_values.TABLE_3, BEARD_FMR
    rows = [row for table in tables for text in table.values() for row in text.strip().splitlines()]
    for row in map(str.split, CLASSIFIERS.values()):
        rows += [" ".join(row[:3]), " ".join(row[3:6]), row[6]]
    assert [row for row in rows if numbers(row) not in printed] == []
