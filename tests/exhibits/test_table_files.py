import csv
import math
import re
from types import SimpleNamespace

import numpy as np
import pytest

from evenface.exhibits import Cell, Table, cells
from evenface.exhibits.table_files import write_table
from evenface.study.results import Value
from evenface.util import wording


@pytest.mark.parametrize(
    ("value", "metric", "text"),
    [
        (0.99647, "auroc", "99.65"),
        (0.999996, "auroc", "99.9996"),
        (1, "auroc", "100.00"),
        (3e-7, "fmr@0.001", "0.000030"),
        (1.11e-4, "fmr@0.0001", "0.011"),
        (math.nan, "fmr@0.001", "\N{EN DASH}"),
        (-0.0123, "delta_log_loss", "\N{MINUS SIGN}0.0123"),
        (0.0123, "delta_tpr@0.01", "+1.23"),
        (math.inf, "fmr_ratio@0.01", "\N{INFINITY}"),
    ],
)
def test_numbers(value, metric, text):
    assert wording.number(value, metric) == text


def test_no_rate_is_rounded_to_none_or_all():
    for small in 10 ** np.random.default_rng(0).uniform(-12, -1, 500):
        assert float(wording.number(small, "fmr")) > 0
        assert float(wording.number(1 - small, "tpr")) < 100


@pytest.mark.parametrize(
    ("metric", "low", "high", "change"),
    [
        ("delta_auroc", 0.01, 0.02, "better"),
        ("delta_log_loss", 0.01, 0.02, "worse"),
        ("delta_worst_fmr@0.01", -0.02, -0.01, "better"),
        ("delta_auroc", -0.01, 0.02, ""),
        ("auroc", 0.01, 0.02, ""),
    ],
)
def test_only_a_clear_difference_is_marked(metric, low, high, change):
    assert cells.measured(Value(high, ci_low=low, ci_high=high), metric).change == change


def test_files_keep_text_as_text_and_rates_as_fractions(tmp_path):
    names = ["=SUM(A1)", r"[50%] a_b & \input{x} $"]
    values = [Value(-0.25, ci_low=-0.5, ci_high=0.125, supported=0), Value()]
    rows = [[Cell.name(n), cells.measured(v, "fmr")] for n, v in zip(names, values, strict=True)]
    write_table(Table("t", "Title", "Caption", {"group": "Group", "@x": "#"}, rows), tmp_path)

    assert list(csv.reader((tmp_path / "t.csv").read_text().splitlines())) == [
        ["group", "'@x", "'@x_ci_low", "'@x_ci_high", "'@x_supported"],
        ["'=SUM(A1)", "-0.25", "-0.5", "0.125", "0"],
        [names[1], "", "", "", ""],
    ]
    latex = (tmp_path / "t.tex").read_text()
    assert r"{[}50\%{]} a\_b \& \textbackslash{}input\{x\} \$ & -- \\" in latex
    assert r"$-$25.00$^\dagger$" in latex


def test_latex_has_a_label_and_display_names_and_the_csv_keeps_the_configs(tmp_path):
    rows = [[Cell.name(name)] * 2 for name in ("sface", "v2", "a--b")]
    table = Table("t", "Title", "Model v2 on rfw. Δ", {"model": "M", "group": "G"}, rows, names=2)
    write_table(table, tmp_path, ["rfw", "v2"], {"v2": "Ours & 100%"})
    latex = (tmp_path / "t.tex").read_text()
    assert (
        "\\caption{Title. Model Ours \\& 100\\% on RFW. $\\Delta$}\n\\label{tab:rfw:v2:t}" in latex
    )
    for row in "SFace & sface", r"Ours \& 100\% & v2", "a-{}-b & a-{}-b":
        assert row in latex
    assert "sface,sface" in (tmp_path / "t.csv").read_text()

    labels = set()
    for dataset in "a b", "a-b", "亚", "洲":
        write_table(table, tmp_path, [dataset, "v2"])
        labels.add(re.search(r"\\label{([!-z]+)}", (tmp_path / "t.tex").read_text())[1])
    assert len(labels) == 4


def test_an_unsupported_value_is_not_ranked():
    def marks(*supported):
        values = zip(("beta", "platt"), (0.5, 0.9), supported, strict=True)
        found = {name: Value(value, supported=flag) for name, value, flag in values}
        results = SimpleNamespace(get=lambda name, *_: found[name])
        column = cells.column(results, [*found], "tpr@0.01", "all", "pooled", ranked=True)
        return [(cell.best, cell.change) for cell in column]

    assert marks(1, 1) == [(False, ""), (True, "better")]
    assert marks(1, 0) == [(False, ""), (False, "")]
