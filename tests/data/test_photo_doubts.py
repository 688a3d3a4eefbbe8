"""Copies, paths that lead nowhere or elsewhere, and folders of person and clip."""

import shutil

import numpy as np
import pandas as pd
import pytest

from evenface.data.doubts import UnconfirmedError
from evenface.data.doubts.folders import check_folder_faces
from evenface.errors import InputError
from evenface.util.notes import anonymous
from tests.data.formats import trees
from tests.data.formats.trees import read, touch, write

PATHS = [f"p{person}/{shot}.png" for person in range(4) for shot in range(2)]


@pytest.fixture
def cases(shared_data):
    return shared_data.parent / "cases"


@pytest.fixture
def images(tmp_path):
    for path in PATHS:
        write(tmp_path / "photos" / path, [path])
    return tmp_path / "photos"


def table(images, paths, pairs=(), **settings):
    """Read these paths, whose identity is their last folder in lower case."""
    people = [path.replace("\\", "/").split("/")[-2].lower() for path in paths]
    file = write(images.parent / "t.csv", ["path,identity", *map("{},{}".format, paths, people)])
    if pairs:
        settings["pairs"] = write(images.parent / "p.csv", ["path_a,path_b,fold", *pairs])
    return read("table", images=images, table=file, group_by=[], **settings)


def listed(spell=str):
    """Two folds, each of two genuine pairs and two impostor pairs."""
    rows = [(0, 1), (2, 3), (0, 2), (1, 3)]
    return [
        f"{spell(PATHS[a + 4 * fold])},{spell(PATHS[b + 4 * fold])},{fold}"
        for fold in range(2)
        for a, b in rows
    ]


def test_the_case_of_copies_reads_as_its_originals(cases):
    folder = cases / "copied-photos-counted"
    clean = read("table", images=folder / "photos", table=folder / "originals.csv")
    copied = read("folders", images=folder / "photos")
    assert copied.photos == clean.photos
    assert f"copies of another: {len(clean.photos)} (withheld)" in anonymous(copied.notes)[0]


@pytest.mark.parametrize("seed", range(3))
def test_copies_are_those_that_comparing_all_bytes_finds(seed, tmp_path):
    """Files have one size and one middle, and differ in their last byte at most."""
    rng = np.random.default_rng(seed)
    content = {f"p{n % 5}/{n:02d}.bmp": "x" * 5000 + f"{n % 5}{rng.integers(4)}" for n in range(30)}
    for path, text in content.items():
        write(tmp_path / path, [text])
    kept = [content[photo.path] for photo in read("folders", images=tmp_path).photos]
    assert sorted(kept) == sorted({*content.values()})


def test_a_copy_under_two_identities_stops_unless_confirmed(images):
    shutil.copy(images / "p0/0.png", images / "p1/9.png")
    with pytest.raises(UnconfirmedError, match=r"p0/0.png \('p0'.*p1/9.png.*shared_photos"):
        read("folders", images=images)
    assert len(read("folders", images=images, confirm=["shared_photos"]).photos) == 9


def test_of_copies_in_both_roles_the_enrolment_photo_stays(images):
    shutil.copy(images / "p0/0.png", images / "p0/passport.png")
    rows = ["p0/0.png,p0,selfie", "p0/1.png,p0,selfie", "p0/passport.png,p0,ID"]
    file = write(images.parent / "t.csv", ["path,identity,kind", *rows])
    roles = {"column": "kind", "enrolment": ["id"], "probe": ["selfie"]}
    dataset = read("table", images=images, table=file, group_by=[], roles=roles)
    assert [photo.path for photo in dataset.photos] == ["p0/1.png", "p0/passport.png"]


def test_an_official_list_keeps_its_copies(tmp_path):
    trees.lfw(tmp_path, tmp_path / "pairs.txt")
    for file in tmp_path.glob("Person_0_[01]/*"):
        file.write_text("one photo")
    dataset = read("lfw", images=tmp_path, pairs=tmp_path / "pairs.txt")
    assert (len(dataset.photos), len(dataset.pairs)) == (60, 60)
    assert "copies of another: 3." in dataset.notes[0]


def test_the_case_of_mistyped_paths_reads_as_the_clean_table(cases):
    folder = cases / "mistyped-paths-blame-group"
    mistyped, clean = (
        read("table", images=folder / "photos", table=folder / name)
        for name in ("photos.csv", "clean.csv")
    )
    assert mistyped.photos == clean.photos
    assert "only in case: 40 (withheld)" in anonymous(mistyped.notes)[0]


def test_the_case_of_windows_paths(cases):
    folder = cases / "windows-absolute-paths"
    dataset = read("table", images=folder / "photos", table=folder / "people.csv", group_by=[])
    assert [p.file for p in dataset.photos] == sorted(map(str, folder.glob("photos/*/*")))
    assert "Users" not in "".join(anonymous(dataset.notes))


@pytest.mark.parametrize(
    "start", ["", "C:/Users/A B/photos/", "d:/", "//nas/share/old/", "/no/such/home/", "//?/C:/x/"]
)
@pytest.mark.parametrize("case", [str, str.upper])
def test_paths_from_another_machine_read_as_clean_ones(start, case, images):
    def spell(path):
        return (start + case(path)).replace("/", "\\")

    clean = table(images, PATHS, listed())
    for in_table, in_list in (spell, spell), (spell, str), (str, spell):
        dataset = table(images, [*map(in_table, PATHS)], listed(in_list))
        assert (dataset.photos, dataset.pairs) == (clean.photos, clean.pairs)


def test_two_foreign_folders_are_not_merged(images):
    with pytest.raises(InputError, match="can stand for only one"):
        table(images, ["C:/gallery/p0/0.png", "C:/probes/p0/0.png"])


@pytest.mark.parametrize("path", ["p0/9.png", "p0/aB.png", "p0/folder.png", "{}/p0/0.png"])
def test_a_path_that_leads_to_no_one_file_stops(path, images):
    touch(images, ["p0/ab.png", "p0/AB.png", "p0/folder.png/x"])
    with pytest.raises(UnconfirmedError, match=r"t.csv that do not exist.*1 of 9.*missing_photos"):
        table(images, [*PATHS, path.format(images.parent)])


def test_confirmed_missing_photos_leave_with_their_pairs(images):
    pairs = [*listed(), "p0/0.png,p0/9.png,0", "p0/9.png,p1/0.png,0"]
    dataset = table(images, [*PATHS, "p0/9.png"], pairs, confirm=["missing_photos"])
    clean = table(images, PATHS, listed())
    assert (dataset.photos, dataset.pairs) == (clean.photos, clean.pairs)
    assert "1 of 9 ('p0/9.png'). They are left out, with 2 listed pairs." in dataset.notes[0]


def test_a_photo_is_not_passed_over_for_its_extension(images):
    write(images / "p0/notes.txt", ["no photo"])
    assert "not a photo's: 1" in read("folders", images=images).notes[0]
    (images / "p0/1.jpg_large").write_bytes(b"\xff\xd8\xff\xe0 and so on")
    with pytest.raises(UnconfirmedError, match=r"p0/1\.jpg_large"):
        read("folders", images=images)
    assert len(read("folders", images=images, confirm=["unlisted_photos"]).photos) == 8


def test_the_case_of_clips_stops_by_its_names(cases):
    with pytest.raises(UnconfirmedError, match=r"named like clips.*identity_pattern"):
        read("folders", images=cases / "person-clip-frame-folders/photos")


def test_the_pattern_that_the_stop_names_gives_the_cases_people(cases):
    images = cases / "person-clip-frame-folders/photos"
    people = read("folders", images=images, identity_pattern="^([^/]+)/").people()
    assert people == {(f"id00{number}", "unknown"): 16 for number in range(1, 5)}


@pytest.mark.parametrize(("name", "people", "copies"), [("cfp", 100, 7), ("cfp-more", 40, 1)])
def test_cfps_folders_of_views_read_as_its_table(name, people, copies, shared_data):
    folder = shared_data / name
    by_table = read("table", images=folder / "images", table=folder / "photos.csv", group_by=[])
    by_folders = read("folders", images=folder / "images")
    assert len(by_folders.photos) == 14 * people - copies
    assert {photo.path for photo in by_folders.photos} == {photo.path for photo in by_table.photos}
    assert len({photo.identity for photo in by_folders.photos}) == people


@pytest.mark.parametrize("model", ["dlib_resnet", "facenet_casia", "w600k_mbf"])
def test_faces_tell_real_groups_from_people_with_clips(model, shared_data):
    photos = pd.read_csv(shared_data / "lfw/demographic.csv")
    vectors = np.load(shared_data / f"lfw/embeddings/{model}.npy").astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    for left_out in "", "Asian", "White female":
        kept = photos[photos["group"] != left_out]
        check_folder_faces([*kept["group"] + "/" + kept["path"]], vectors[kept.index], ())
    # Each photo stands for a clip of two frames that are alike, which is the hardest kind.
    many = photos[photos.groupby("identity")["path"].transform("size") >= 8]
    clips = many.groupby("identity").head(8).head(48)
    paths = [f"{path}/{frame}.png" for path in clips["path"] for frame in range(2)]
    with pytest.raises(UnconfirmedError, match="look like one person"):
        check_folder_faces(paths, vectors[clips.index.repeat(2)], ())
    check_folder_faces(paths, vectors[clips.index.repeat(2)], ["group_folders"])


def test_a_users_list_counts_the_pairs_of_a_copy_once(images):
    shutil.copy(images / "p0/0.png", images / "p0/0 (2).png")
    further = ["p0/0 (2).png,p0/0.png,0", "p0/1.png,p0/0 (2).png,0", "p0/0 (2).png,p1/0.png,0"]
    dataset = table(images, [*PATHS, "p0/0 (2).png"], [*listed(), *further])
    assert dataset.pairs == table(images, PATHS, listed()).pairs
