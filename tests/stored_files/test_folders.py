"""A folder of results that an earlier release wrote is taken over, with the user's files in it."""

import stat

import pytest

from tests.end_to_end.reruns.study import Study
from tests.facial_hair.toy import write_toy_set
from tests.stored_files import history


@pytest.mark.parametrize("commit", ["e248609", "6789694"])
def test_a_release_s_folder_is_ours_and_no_network_works_again(tmp_path, commit):
    try:
        release = history.unpack(tmp_path / "release", commit)
    except OSError as error:
        pytest.skip(f"the git history, with the release {commit}, is not at hand: {error}")
    (tmp_path / "study").mkdir()
    study = Study(tmp_path / "study", people=12, photos=3)
    toy = write_toy_set(study.folder / "toy", (24, 8, 8))
    keys = "images", "annotations", "partition", "backbone", "pretrained", "size", "framing"
    train = {key: getattr(toy, key) for key in keys} | {"epochs": 1, "variants": ["bce"]}
    study.config["facial_hair"] = {"train": train}
    study.run(root=release, drawn=False, with_torch=True)
    classifier = study.results / "facial_hair/bce/weights.safetensors"
    trained = classifier.read_bytes()
    results, model = study.results, study.results / "staff" / "one"
    results.chmod(0o755)
    mine = [results / "tables/mine.csv", results / "tables/mine.tex", results / "staff/notes.csv"]
    mine += [model / "figures/mine.png", model / "figures/mine.pdf"]
    mine += [results / "tables/plot.png", results / "tables/plot.pdf"]
    for file in mine:
        file.write_text("the user's")

    study.config["calibrators"] = []
    printed = study.run(drawn=False, with_torch=True)
    assert "Embedding 0 faces; 36 are known" in printed
    assert "Epoch 1 of 1" not in printed
    assert classifier.read_bytes() == trained
    study.check_embeddings()
    assert (model / "calibrators/beta.safetensors").exists()
    assert stat.S_IMODE(results.stat().st_mode) == 0o700

    study.remove_photo(next(iter(study.rows)))
    study.run("faces")
    shown = [*results.glob("tables/*"), *model.glob("figures/*"), *model.glob("tables/*")]
    assert {*shown, *model.glob("calibrators/*"), *model.glob("*.*")} <= {*mine}
    assert [file.read_text() for file in mine] == ["the user's"] * len(mine)
