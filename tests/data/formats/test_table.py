"""The `table` format, and through it the one reader of users' tables."""

import unicodedata
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from evenface.data import table_files
from evenface.errors import InputError
from tests.data.formats.trees import read, touch, write

HEADER = ["path", "identity", "group", "age"]
ROWS = [
    ["a/1.jpg", "007", "Nord; Süd", "31"],
    ["a/é 2.jpg", "7", "Nord; Süd", ""],
    ["b/1.jpg", "1e5", '=<b>"x", $y', "50"],
    ["b/2.jpg", "Na", "北", "4"],
    ["b/3.jpg", "True", "北", "4"],
]


def text(separator=",", header=HEADER, rows=ROWS):
    return pd.DataFrame(rows, columns=header).to_csv(index=False, sep=separator)


@pytest.fixture
def images(tmp_path):
    return touch(tmp_path / "photos", [row[0] for row in ROWS])


def read_text(images, content, **settings):
    table = images.parent / "table.csv"
    table.write_bytes(content.encode() if isinstance(content, str) else content)
    return read("table", images=images, table=table, **settings)


def cells(dataset):
    return [[*photo[:3], photo.columns["age"]] for photo in dataset.photos]


SAVED = {
    "clean": text(),
    "semicolons": text(";"),
    "tabs": text("\t"),
    "byte-order mark": "\ufeff" + text(),
    "CRLF": text().replace("\n", "\r\n"),
    "CR": text().replace("\n", "\r"),
    "empty rows": "\n" + text().replace("\n", "\n\n,,,\n"),
    "title": 'Staff photos, by group\n"Draft" 2\n\n' + text(";"),
    "headers": text(header=[" Path", "IDENTITY ", "Group", "Age"]),
    "order": text(header=HEADER[::-1], rows=[row[::-1] for row in ROWS]),
    "trailing separators": text().replace("\n", ",,\n"),
    "two files joined": text(rows=ROWS[:2]) + text(rows=ROWS[2:]),
    "two files with marks joined": "\ufeff" + text(rows=ROWS[:2]) + "\ufeff" + text(rows=ROWS[2:]),
    "backslashes": text().replace("a/", ".\\a\\"),
    "spaces that do not show": text().replace("; ", ";\xa0 ").replace("007", "007\u200b"),
    "decomposed": unicodedata.normalize("NFD", text()),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_as_users_save_it(images, way):
    dataset = read_text(images, SAVED[way])
    assert cells(dataset) == ROWS
    assert dataset.notes == []


def test_a_workbook_with_a_cover_sheet_and_numbers(images):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    page = book.create_sheet()
    for row in [["Staff"], [], HEADER, *([*row[:3], int(row[3] or 0) or None] for row in ROWS)]:
        page.append(row)
    page["C6"].data_type = "s"  # text that starts with =, not a formula
    book.save(images / "table.XLSX")
    assert cells(read("table", images=images, table=images / "table.XLSX")) == ROWS


def test_absolute_paths_and_decomposed_file_names(images):
    (images / ROWS[1][0]).rename(images / unicodedata.normalize("NFD", ROWS[1][0]))
    dataset = read_text(images, text(rows=[[f"{images}/{row[0]}", *row[1:]] for row in ROWS]))
    assert cells(dataset) == ROWS
    assert all(Path(photo.file).is_file() for photo in dataset.photos)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (text(rows=ROWS[:2]).encode("cp1252"), "row 2: the text's encoding is not UTF-8"),
        (text().encode("utf-16"), "row 1: the text's encoding is not UTF-8"),
        ("path,who,group\na/1.jpg,x,A", "no column 'identity'. Its header has: path, who, group"),
        ("path;identity\na/1.jpg;x", "no column 'group'. Its header has: path, identity"),
        ("", "is empty"),
        ("path,identity,group\n", "a header and no rows"),
        ("path,identity,group,Group\na/1.jpg,x,A,B", "two columns named 'group'"),
        (text() + "\nc.jpg, ,A,1", "row 8: the identity is empty"),
        (text() + "a\\1.jpg,7,A,1", "row 7: a/1.jpg has the identity '7' here and '007' in row 2"),
        (text() + "c.jpg,x,nord; süd,1", r"row 7: the groups .*row 2\) differ only in case"),
        (text() + "c.jpg,x,all,1", "row 7: .* no group can be called 'all'"),
        (text() + "c.jpg,Doe, J,A,1", "row 7: it has 5 cells and the header has 4"),
        (text() + 'c.jpg,"x,A,1\nd.jpg,y,A,1', "row 7: a quotation mark"),
        (text() + f"c.jpg,{'x' * 200_000},A,1", "row 7: .* a value has over 131,072 characters"),
        (text() + "c.jpg,x\0,A,1", "row 7: the identity .* holds a control character"),
        ("path,identity,group\nphotos/a/1.jpg,x,A", "None of the 1 photos .* Set `images`"),
    ],
    ids=range(16),
)
def test_a_fault_is_named_with_its_row(images, content, message):
    with pytest.raises(InputError, match=message):
        read_text(images, content)


def test_a_missing_folder_or_table_is_named(images):
    with pytest.raises(InputError, match=r"nowhere does not exist. Set `images`"):
        read("table", images=images / "nowhere", table=images / "table.csv")
    with pytest.raises(InputError, match=r"table\.csv does not exist. Correct its path"):
        read("table", images=images, table=images / "table.csv")


def test_columns_group_by_and_further_columns(images):
    rows = ["File,Subject ID,identity,Race,sex,Eye-wear", "a/1.jpg,s1,x,Asian,male,yes"]
    content = "\n".join([*rows, "b/1.jpg,s2,x,Asian,,no"])
    settings = {"columns": {"path": "file", "identity": "Subject ID"}, "group_by": ["race", "Sex"]}
    dataset = read_text(images, content, report_by=["Eye wear", ["race", "sex"]], **settings)
    assert [photo[:3] for photo in dataset.photos] == [
        ("a/1.jpg", "s1", "Asian male"),
        ("b/1.jpg", "s2", "unknown"),
    ]
    assert [photo.columns["eye_wear"] for photo in dataset.photos] == ["yes", "no"]
    assert dataset.notes[0].startswith("Photos whose group is blank or unknown: 1 of 2.")
    with pytest.raises(InputError, match=r"no column 'eyewear'. Did you mean 'eye_wear'"):
        read_text(images, content, report_by=[["sex", "eyewear"]], **settings)


def test_doubtful_rows_get_a_warning(images):
    dataset = read_text(images, text(rows=[*ROWS, ROWS[0]]))
    assert len(dataset.photos) == 5
    assert dataset.notes[0].startswith("Rows that list a photo again: 1.")


def test_an_empty_column_of_groups_gets_a_warning(images):
    (note,) = read_text(images, "path,identity,group\na/1.jpg,x,").notes
    assert note.startswith("Photos whose group is blank or unknown: 1 of 1.")
    assert read_text(images, "path,identity\na/1.jpg,x", group_by=[]).notes == []


def test_a_column_of_ages_is_too_many_groups(images):
    rows = [[f"a/{n}.jpg", n, f"age {n}", ""] for n in range(251)]
    touch(images, [row[0] for row in rows])
    assert len(read_text(images, text(rows=rows[1:])).photos) == 250
    with pytest.raises(InputError, match="251 groups, and the limit is 250"):
        read_text(images, text(rows=rows))


@pytest.mark.parametrize("ending", [b"\n", b"\r"])
def test_too_long_a_table_is_refused_before_it_is_parsed(images, ending):
    with pytest.raises(InputError, match="more than 20,000,000 rows"):
        read_text(images, ending * (table_files.MOST_ROWS + 1))


def test_the_real_demographic_table(shared_data):
    table = shared_data / "lfw/demographic.csv"
    photos = read("table", images=shared_data / "lfw/images", table=table).photos
    rows = [[*photo[:3], photo.columns["race"], photo.columns["sex"]] for photo in photos]
    assert rows == pd.read_csv(table, keep_default_na=False).to_numpy().tolist()


class TestUsersPairs:
    PEOPLE = ("path,identity,group", "1.jpg,a,A", "2.jpg,a,A", "3.jpg,b,B", "4.jpg,b,B")

    def read(self, folder, *rows, people=PEOPLE):
        table, pairs = write(folder / "t.csv", people), write(folder / "p.csv", rows)
        images = touch(folder, [f"{number}.jpg" for number in range(1, 5)])
        return read("table", images=images, table=table, pairs=pairs)

    def test_the_order_is_kept_and_folds_count_from_one(self, tmp_path):
        rows = ["4.jpg;3.jpg;f10", "./1.jpg;2.jpg;f2", "1.jpg;3.jpg;F2", "4.jpg;2.jpg;f10"]
        dataset = self.read(tmp_path, "Path A;Path B;Fold", *rows)
        assert [pair[:8] for pair in dataset.pairs] == [
            ("4.jpg", "3.jpg", "b", "b", "B", "B", 1, 2),
            ("1.jpg", "2.jpg", "a", "a", "A", "A", 1, 1),
            ("1.jpg", "3.jpg", "a", "b", "A", "B", 0, 1),
            ("4.jpg", "2.jpg", "b", "a", "B", "A", 0, 2),
        ]

    @pytest.mark.parametrize(
        ("row", "message"),
        [
            ("1.jpg,5.jpg,0", r"row 2: 5\.jpg is not in"),
            ("1.jpg,3.jpg,Yes", "row 2: `same` says one person, but the identities are 'a' and"),
            ("1.jpg,3.jpg,maybe", "row 2: same is 'maybe'. Write 1 or 0"),
            ("1.jpg,3.jpg,no", "has no genuine pairs"),
        ],
    )
    def test_faults(self, tmp_path, row, message):
        with pytest.raises(InputError, match=message):
            self.read(tmp_path, "path_a,path_b,same", row, "1.jpg,4.jpg,0", "2.jpg,4.jpg,0")

    def test_without_identities_same_is_needed(self, tmp_path):
        with pytest.raises(InputError, match="no column 'same'"):
            self.read(tmp_path, "path_a,path_b", "1.jpg,1.jpg", people=["path,group", "1.jpg,A"])
