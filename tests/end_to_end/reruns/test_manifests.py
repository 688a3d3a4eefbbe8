"""Which jobs count as out of date, and when a data set is read again, without Snakemake."""

import json
import os
import shutil

import pytest

from evenface.util.files import sha256
from evenface.workflow import checksums, planning, source
from tests.end_to_end.reruns.study import begin, pretend_to_run
from tests.end_to_end.reruns.test_stale_results import scores_config, write_scores
from tests.end_to_end.runs import EMBEDDINGS, simulate_people
from tests.facial_hair.toy import write_toy_set

CONFIG = scores_config("results") | {"gate": {"max_fmr_ratio": 3}}
GATE = "work/gate_passed"


@pytest.fixture
def results(here, monkeypatch):
    """Those of a finished run, whose checksums are all remembered."""
    monkeypatch.setattr(checksums, "COARSEST_CLOCK", 0)
    write_scores(here, 1)
    run = begin(CONFIG)
    pretend_to_run(run)
    run.end()
    return here / "results"


def outdated(config=CONFIG):
    checksums._known.clear()
    return begin(config).outdated({})


def keeping_size_and_date(file, old, new):
    before = file.stat()
    file.write_bytes(file.read_bytes().replace(old, new, 1))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size


def test_results_that_are_copied_back_without_dates_still_stand(here, results):
    results.rename(here / "backup")
    shutil.copytree(here / "backup", results, copy_function=shutil.copyfile)
    assert outdated() == set()


@pytest.mark.parametrize(
    "restored", ["trial/external/metrics.csv", "trial/external/figures/inner", "summary.json", GATE]
)
def test_one_result_of_another_run_is_made_again_with_all_that_follows(results, restored):
    keeping_size_and_date(results / restored, (results / restored).read_bytes(), b"passed!!")
    found = outdated()
    assert {restored.removesuffix("/inner"), GATE} <= found
    assert "trial/pairs.csv" not in found


def test_a_backup_laid_over_newer_results(here, results):
    shutil.copytree(results, here / "backup")
    write_scores(here, 2)
    pretend_to_run(begin(CONFIG))
    shutil.copytree(here / "backup", results, copy_function=shutil.copyfile, dirs_exist_ok=True)
    assert {"trial/pairs.csv", GATE} <= outdated()


def test_what_follows_an_early_target_stays_out_of_date(here, results):
    write_scores(here, 2)
    pretend_to_run(begin(CONFIG), "make_pairs")
    found = outdated()
    assert GATE in found
    assert "trial/pairs.csv" not in found


def test_a_run_with_nothing_to_do_reads_no_table_and_still_warns(results, monkeypatch, capsys):
    monkeypatch.delattr(planning, "read_dataset")
    assert outdated() == set()
    capsys.readouterr()
    monkeypatch.delattr(checksums, "sha256")
    assert outdated() == set()
    assert "data set 'trial': The list has no folds" in capsys.readouterr().err
    report = json.loads((results / "work" / "settings" / "write_report.json").read_bytes())
    assert "has no folds" in str(report["settings"]["plan"]["datasets"]["trial"]["notes"])


def test_an_edit_that_keeps_size_and_date_is_noticed(here, results):
    keeping_size_and_date(here / "scores.csv", b"\n1.", b"\n0.")
    assert {"trial/pairs.csv", GATE} <= outdated()


@pytest.mark.parametrize("file", ["pairs.csv", "reading.json"])
def test_a_damaged_reading_is_repeated(results, file):
    before = (results / "trial" / "inputs" / file).read_bytes()
    (results / "trial" / "inputs" / file).write_bytes(before[:100])
    assert outdated() == set()
    assert (results / "trial" / "inputs" / file).read_bytes() == before


def test_the_reading_depends_on_the_config_and_on_the_readers(here, results, monkeypatch):
    listed = results / "trial" / "inputs" / "pairs.csv"
    before = listed.read_bytes()
    begin(CONFIG | {"seed": 5})
    assert listed.read_bytes() != before

    package = shutil.copytree(source.PACKAGE, here / "evenface")
    with (package / "data" / "formats" / "scores.py").open("a") as file:
        file.write("EDITED = True\n")
    monkeypatch.setattr(source, "PACKAGE", package)
    for cached in ("digest", "_file"):
        monkeypatch.setattr(source, cached, getattr(source, cached).__wrapped__)
    monkeypatch.setattr(planning, "read_dataset", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        begin(CONFIG | {"seed": 5})


def test_embeddings_count_by_their_content(here):
    config = {"datasets": {"staff": EMBEDDINGS}}
    simulate_people(here, ["a", "b"])
    pretend_to_run(begin(config))
    simulate_people(here, ["a", "b"])
    assert outdated(config) == set()
    assert not (here / "results" / "staff" / "inputs" / "removed").exists()
    simulate_people(here, ["a", "b"], seed=1)
    assert "staff/external/embeddings.h5" in outdated(config)


def test_the_plan_has_the_checksum_of_each_named_file(here):
    toy = write_toy_set(here / "toy", (12, 4, 4))
    train = {key: str(getattr(toy, key)) for key in ("images", "annotations", "partition")}
    write_scores(here, 1)
    files = begin(CONFIG | {"facial_hair": {"train": train}}).plan.files
    named = ["scores.csv", train["annotations"], train["partition"]]
    assert files == {file: sha256(here / file) for file in named}


def test_a_file_is_not_trusted_while_it_could_change_within_one_tick(here, monkeypatch):
    monkeypatch.setattr(checksums, "stamp", lambda _: "a coarse clock")
    for text in "ab":
        (here / "file").write_text(text)
        assert checksums.checksum(here / "file") == sha256(here / "file")
