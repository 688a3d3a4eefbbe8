"""After any changes, with runs to any target between them, results equal a run from nothing."""

import os
import shutil

import pytest

from tests.end_to_end.reruns.study import Study, assert_same_results, long
from tests.end_to_end.runs import snakemake


def any_photo(study):
    return str(study.rng.choice([path for path in study.rows if study.file(path).exists()]))


def add(study):
    study.add_photo(study.rng.integers(len(study.faces)))


def remove(study):
    study.remove_photo(any_photo(study))


def lose_the_file(study):
    study.file(any_photo(study)).unlink()
    study.dataset["confirm"] = ["missing_photos"]


def replace_with_the_same_size_and_time(study):
    path = any_photo(study)
    before = study.file(path).stat()
    study.write_photo(path)
    os.utime(study.file(path), ns=(before.st_atime_ns, before.st_mtime_ns))


def rename(study):
    path = any_photo(study)
    study.file(path).rename(study.file(f"{path}.bmp"))
    study.rows[f"{path}.bmp"] = study.rows.pop(path)


def relabel(study):
    study.rows[any_photo(study)] = dict(study.rows[any_photo(study)])


def replace_the_weights(study):
    study.write_model("one")


def change_a_setting_of_the_model(study):
    study.config["models"]["one"]["mean"] += 1


def change_the_seed(study):
    study.config["seed"] = int(study.rng.integers(100))


def switch_a_calibrator(study):
    study.config["calibrators"] = sorted({*study.config["calibrators"]} ^ {"cohort"})


def switch_a_model(study):
    if "two" not in study.matrices:
        study.write_model("two")
    models = study.config["models"]
    study.dataset["models"] = sorted({*study.dataset["models"]} ^ {"two"})
    if "two" in study.dataset["models"]:
        models.setdefault("two", models["one"] | {"weights": "two.onnx"})
    else:
        del models["two"]


def split_into_shards(study):
    study.config["photos_per_job"] = 25


def forget_snakemakes_records(study):
    shutil.rmtree(study.folder / ".snakemake", ignore_errors=True)


def back_up(study):
    shutil.rmtree(study.folder / "backup", ignore_errors=True)
    shutil.copytree(study.results, study.folder / "backup")


def restore_the_backup(study):
    shutil.rmtree(study.results)
    shutil.copytree(study.folder / "backup", study.results)


def lay_the_backup_over_without_dates(study):
    backup = study.folder / "backup"
    shutil.copytree(backup, study.results, copy_function=shutil.copyfile, dirs_exist_ok=True)


def change_the_working_directory(study):
    """To one with other photos under the same names, and back after a run there."""
    other = Study(study.folder / f"other-{study.rng.integers(10**9)}", study.rng.integers(10**9))
    other.config["results_dir"] = str(study.results)
    other.run("faces")


def dry_run_with_a_photo_fewer(study):
    rows = dict(study.rows)
    del study.rows[any_photo(study)]
    study.run("--dry-run")
    study.rows = rows


OF_RUNS = [
    restore_the_backup,
    lay_the_backup_over_without_dates,
    change_the_working_directory,
    dry_run_with_a_photo_fewer,
]
OF_PHOTOS = [add, remove, lose_the_file, replace_with_the_same_size_and_time, rename, relabel]
OF_THE_REST = [
    replace_the_weights,
    change_a_setting_of_the_model,
    change_the_seed,
    switch_a_calibrator,
    switch_a_model,
    split_into_shards,
    forget_snakemakes_records,
]


def check_against_a_run_from_nothing(study, target):
    study.run(target)
    study.check_embeddings()
    snakemake(study.folder, study.config | {"results_dir": "fresh"}, target)
    assert_same_results(study.results, study.folder / "fresh")


def test_changes_to_photos_and_to_the_results(tmp_path):
    study = Study(tmp_path)
    study.run("calibration")
    back_up(study)
    for change in study.rng.permutation([*OF_PHOTOS * 2, *OF_RUNS]):
        change(study)
    check_against_a_run_from_nothing(study, "calibration")


@long
@pytest.mark.parametrize("seed", range(3))
def test_changes_to_everything(tmp_path, seed):
    study = Study(tmp_path, seed)
    study.run("calibration")
    back_up(study)
    again = [switch_a_model, switch_a_calibrator, restore_the_backup, back_up]
    changes = study.rng.permutation([*OF_PHOTOS, *OF_THE_REST, *OF_RUNS, *again])
    for some in changes.reshape(-1, 3):
        for change in some:
            change(study)
        target = study.rng.choice(["--dry-run", "faces", "embeddings", "calibration"])
        print(*(change.__name__ for change in some), target)
        study.run(target)
        if target in ("embeddings", "calibration"):
            for model in study.dataset["models"]:
                study.check_embeddings(model)
    check_against_a_run_from_nothing(study, "calibration")
