"""A table gives the same cells in every kind of file, whether Arrow or Python parses it."""

import csv
import io
import random

import numpy as np
import pandas as pd
import pytest

from evenface.data import table_files
from evenface.data.cells import ArrowColumn
from evenface.data.columns import Column
from evenface.data.sheets import read_sheet, sheet_from_frame
from evenface.data.values import MISSING, numbers, same_flags
from evenface.errors import InputError

FRAME = pd.DataFrame(
    {"name": ["007", "1e5", "é, b"], "same": [1, 0, 1], "score": [0.1 + 0.2, -1e-7, np.nan]}
)
WRITERS = {
    "s.csv.gz": lambda file: FRAME.to_csv(file, index=False),
    "s.tsv.xz": lambda file: FRAME.to_csv(file, index=False, sep="\t"),
    "s.txt": lambda file: FRAME.to_csv(file, index=False, sep="|"),
    "s.parquet": lambda file: FRAME.astype({"name": "category", "same": bool}).to_parquet(file),
    "s.jsonl": lambda file: FRAME.to_json(file, orient="records", lines=True),
    "s.json": lambda file: FRAME.to_json(file, orient="records"),
    "r.txt": lambda file: file.write_text(
        '"name" "same" "score"\n"1" "007" TRUE 0.3\n"2" "1e5" FALSE -1e-07\n"5" "é, b" TRUE NA\n',
        encoding="utf-8",
    ),
}


@pytest.fixture(params=["python", "arrow"])
def parser(request, monkeypatch):
    if request.param == "arrow":
        monkeypatch.setattr(table_files, "WORTH_ARROW", 0)


def scores_of(tmp_path, *cells):
    (file := tmp_path / "s.csv").write_text("".join(f"1;{cell}\n" for cell in ("score", *cells)))
    return numbers(read_sheet(file, ["score"]), "score", missing=MISSING)


@pytest.mark.parametrize("name", WRITERS)
def test_each_kind_of_file(tmp_path, parser, name):
    WRITERS[name](tmp_path / name)
    sheet = read_sheet(tmp_path / name, ["name", "same", "score"])
    assert list(sheet.cells["name"]) == FRAME["name"].tolist()
    assert same_flags(sheet).tolist() == [True, False, True]
    np.testing.assert_allclose(numbers(sheet, "score", missing=MISSING), FRAME["score"])


@pytest.mark.parametrize("name", ["s.csv.gz", "s.tsv.xz", "s.parquet", "s.jsonl"])
def test_a_file_that_was_cut_off_is_refused(tmp_path, name):
    WRITERS[name](file := tmp_path / name)
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(InputError, match=name):
        read_sheet(file, ["score"])


@pytest.mark.parametrize("text", ["id,score\n1,0,7\n2,0,2\n", "id score\n1 a b\n2 a c\n"])
def test_a_split_value_is_not_taken_for_row_names(tmp_path, text):
    (tmp_path / "s").write_text(text)
    with pytest.raises(InputError, match="row 2: it has 3 cells"):
        read_sheet(tmp_path / "s", ["score"])


def test_numbers_and_percentages(tmp_path, parser):
    texts = ["0.1", " +.5", "1e-320", "\N{MINUS SIGN}2.5", "5.", "0.30000000000000004", "NA", ""]
    expected = [0.1, 0.5, 1e-320, -2.5, 5, 0.1 + 0.2, np.nan, np.nan]
    np.testing.assert_array_equal(scores_of(tmp_path, *texts), expected)
    assert scores_of(tmp_path, "89,6%", "7 %", "-1").tolist() == [89.6, 7, -1]
    with pytest.raises(InputError, match=r"row 2: .* percent sign, and '0.9' in row 3 none"):
        scores_of(tmp_path, "89.6%", "0.9")
    for bad in "1e999", "0x10", "1_0", "%":
        with pytest.raises(InputError, match=f"row 3: the score '{bad}' is not a finite"):
            scores_of(tmp_path, "1", bad)


def test_arrow_and_python_agree_on_untidy_text(tmp_path, monkeypatch):
    def outcome(limit):
        monkeypatch.setattr(table_files, "WORTH_ARROW", limit)
        try:
            sheet = read_sheet(tmp_path / "s", ["a", "b"])
        except InputError as error:
            return str(error), False
        cells = {name: list(column) for name, column in sheet.cells.items()}
        return (sheet.numbers.tolist(), cells), isinstance(sheet.cells["a"], ArrowColumn)

    rng, by_arrow = random.Random(0), 0
    values = ["x", "y z", "", " x ", "0,5", 'q"', "a", "b", "NA", "two\nlines", "é"]
    for _ in range(400):
        separator, text = rng.choice(",;\t| "), io.StringIO()
        rows = [["a", "b"], *(rng.choices(values, k=2) for _ in range(3))]
        csv.writer(text, delimiter=separator).writerows(rows)
        lines = text.getvalue().splitlines(keepends=True)
        slips = ["", "\n", " ", '"', separator, f"{separator}\n", lines[0], "title\n"]
        lines.insert(rng.randrange(len(lines) + 1), rng.choice(slips))
        (tmp_path / "s").write_text("".join(lines), encoding="utf-8", newline="")
        (slow, _), (quick, in_bulk) = outcome(10**9), outcome(0)
        assert slow == quick, lines
        by_arrow += in_bulk
    assert by_arrow > 40


def test_a_frame_of_one_column_keeps_its_failures():
    sheet = read_sheet(sheet_from_frame(FRAME[["score"]], "frame"), ["score"])
    np.testing.assert_array_equal(numbers(sheet, "score", missing=MISSING), FRAME["score"])


@pytest.mark.parametrize("seed", range(5))
def test_a_column_acts_as_its_list(seed):
    rng = np.random.default_rng(seed)
    a, b = (rng.choice([*"abcdefgh"], 30).tolist() for _ in range(2))
    counts, rows = rng.integers(3, size=30), rng.integers(30, size=8)
    ours, theirs = Column.of(a), Column.of(b)
    assert ours[rows].distinct == list(dict.fromkeys(a[row] for row in rows))
    assert list(ours + theirs) == a + b
    assert list(Column.zipped(ours, theirs, counts)) == list(zip(a, b, counts, strict=True))
    assert ours.equals(theirs).tolist() == [x == y for x, y in zip(a, b, strict=True)]
    assert ours.ranks().tolist() == [sorted(set(a)).index(value) for value in a]


def test_a_space_after_a_short_header_shifts_no_column(tmp_path):
    (file := tmp_path / "t.txt").write_text("same score group \nr1 1 0.9 a\nr2 0 0.1 a\n")
    with pytest.raises(InputError, match="4 cells and the header has 3"):
        read_sheet(file, ["score"])
    file.write_text("same score \n1 0.9 \n0 0.1\n")
    assert list(read_sheet(file, ["score"]).cells["score"]) == ["0.9", "0.1"]
