"""What YAML would read otherwise than it was meant."""

import pytest

from evenface.config.load import load_config
from evenface.errors import InputError

SCORES = "datasets:\n  d:\n    format: scores\n    pairs: s.csv\n"


def load(tmp_path, *texts):
    files = [tmp_path / f"{index}.yaml" for index in range(len(texts))]
    for file, text in zip(files, texts, strict=True):
        file.write_text(text)
    return load_config(files, {})


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("    thresholds: [0,35]", "0.35"),
        ("    thresholds: [1,25]", "1.25"),
        ("    thresholds: [-1,1]", "-1.1"),
        ("    thresholds: [0,35, 0,4]", "0.35"),
        ("    thresholds: [0,35,0,4]", "0.35"),
        ("    bins: {quality: [0,5]}", "0.5"),
        ("    bins: {age: [17,5]}", "17.5"),
        ("    population: {a: 0,5, b: 0,5}", "0.5"),
        ("target_fmr: [0,001]", "0.001"),
        ("gate: {max_fmr_ratio: 1,5}", "1.5"),
    ],
)
def test_a_decimal_comma_stops(tmp_path, line, meant):
    with pytest.raises(InputError, match=r"line 5: .* decimal comma, write") as error:
        load(tmp_path, SCORES + line)
    assert f"write {meant}." in str(error.value)


def test_lists_need_no_spaces_where_they_are_clear(tmp_path):
    keys = "    thresholds: [0.3,0.4]\n    bins: {age: [30,50]}\n    failed_scores: [-1,0]"
    dataset = load(tmp_path, SCORES + keys).datasets["d"]
    assert dataset.thresholds == [0.3, 0.4]
    assert (dataset.bins, dataset.failed_scores) == ({"age": [30, 50]}, [-1, 0])
    assert load(tmp_path, SCORES + "    thresholds: [0, 35]").datasets["d"].thresholds == [0, 35]


@pytest.mark.parametrize("gate", ["\n  max_fmr: 0.1\n  max_fnmr:\n", " {max_fmr: 0.1, max_fnmr}"])
def test_an_empty_limit_stops(tmp_path, gate):
    with pytest.raises(InputError, match="the gate's `max_fnmr` is empty"):
        load(tmp_path, f"{SCORES}gate:{gate}")


def test_null_lifts_a_limit(tmp_path):
    first = SCORES + "gate: {max_fmr: 0.1, max_fnmr: 0.1}"
    assert load(tmp_path, first, "gate: {max_fnmr: null}").as_json["gate"].get("max_fnmr") is None
