"""With no option set, a run loses nothing, leaks nothing, and runs what it was asked to."""

import json
import os
import shutil
import signal
import stat
import subprocess
import sys

import numpy as np
import psutil
import pytest
import yaml

from evenface.config.load import check_config
from evenface.errors import InputError
from tests.end_to_end.reruns.test_stale_results import write_scores
from tests.end_to_end.runs import EMBEDDINGS, environment, simulate_people, snakemake
from tests.workflow.cluster.two_nodes import wait_for

SCORES = {"format": "scores", "pairs": "scores.csv", "folds": 2}
QUICK = {"calibrators": [], "target_fmr": [0.1], "resamples": 100}
GATED = QUICK | {"gate": {"max_fmr_ratio": 4}, "datasets": {"trial": SCORES}}


def evenface(folder, *arguments, fails=False, prefix=(), **variables):
    """Run the command with the usual umask, and return all that it printed."""
    done = subprocess.run(
        [*prefix, sys.executable, "-m", "evenface", *map(str, arguments)],
        cwd=folder,
        env=environment() | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        umask=0o022,
    )
    assert (done.returncode != 0) == fails, done.stdout[-4000:]
    assert "Traceback" not in done.stdout
    return done.stdout


def put(file, text="the user's"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def gate_of(results):
    return json.loads((results / "summary.json").read_bytes())["gate"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A study whose gate passed, run from elsewhere by someone who cannot write to their home."""
    folder = tmp_path_factory.mktemp("finished") / "study"
    write_scores(folder, 1)
    put(folder / "config.yaml", yaml.safe_dump(GATED))
    home = put(folder.parent / "home")  # a file, in which not even root can make a folder
    unset = dict.fromkeys(["XDG_CACHE_HOME", "XDG_CONFIG_HOME"], "")
    evenface(folder.parent, "run", "-d", "study", HOME=str(home), **unset)
    assert gate_of(folder / "results")["passed"]
    return folder


@pytest.fixture
def study(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "study")


def test_results_are_private_to_their_owner(finished):
    made = [finished / "results", *(finished / "results").rglob("*")]
    assert len(made) > 50
    assert [path for path in made if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_a_folder_of_the_users_is_refused_and_init_picks_another(tmp_path):
    write_scores(tmp_path, 1)
    for name in "tables/thesis.csv", "summary.json", "work/notes.txt":
        put(tmp_path / "results" / name, '{"gate": {"passed": true}}')
    before = contents(tmp_path / "results")
    assert "`results_dir: results-2`" in snakemake(tmp_path, GATED, fails=True)
    assert contents(tmp_path / "results") == before
    evenface(tmp_path, "init", "scores.csv")
    assert yaml.safe_load((tmp_path / "config.yaml").read_text())["results_dir"] == "results-2"


def test_the_users_files_among_the_results_outlive_a_run(study):
    results = study / "results"
    names = "tables/mine.csv", "tables/2025/coded.csv", "trial/external/figures/mine.png"
    mine = [put(results / name) for name in (*names, "trial/comparison.csv")]
    table = put(results / "tables" / "provenance.csv", "damaged")
    for hidden in results.glob("trial/external/*/.written.json"):  # as `cp -r *` would lose them
        hidden.unlink()
    write_scores(study, 2)
    snakemake(study, GATED, drawn=False)
    assert [file.read_text() for file in mine] == ["the user's"] * len(mine)
    assert "SHA-256" in table.read_text()

    in_the_way = put(results / "second" / "pairs.csv")
    two = GATED | {"datasets": {"trial": SCORES, "second": SCORES}}
    assert "would overwrite results/second/pairs.csv" in snakemake(study, two, fails=True)
    assert in_the_way.read_text() == "the user's"


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("scores.csv", "score,same\n"),
        ("config.yaml", "results_dir: results\ndatasets: [unclosed"),
        ("config.yaml", None),
    ],
)
def test_a_refused_run_withdraws_the_gates_pass(study, file, text):
    put(study / file, text) if text else (study / file).rename(study / "config.yml")
    report = (study / "results" / "report.html").read_bytes()
    printed = evenface(study, "run", fails=True)
    assert text or "config.yml" in printed
    assert gate_of(study / "results")["passed"] is False
    assert gate_of(study / "results")["outcome"] == "unproven"
    assert not (study / "results" / "work" / "gate_passed").exists()
    assert (study / "results" / "report.html").read_bytes() == report


@pytest.mark.parametrize("words", [["broken.yaml"], ["config.yaml", "faces"]])
def test_so_does_a_named_config_that_cannot_be_read(study, words):
    put(study / "broken.yaml", "datasets: [unclosed")
    assert words[-1] in evenface(study, "run", "--configfile", *words, fails=True)
    assert gate_of(study / "results")["passed"] is False


def test_a_run_that_stops_early_withdraws_it_and_a_dry_run_does_not(study):
    write_scores(study, 1, lift=0.5)
    snakemake(study, GATED | {"gate": {}}, "--dry-run", fails=True)
    assert gate_of(study / "results")["passed"]
    snakemake(study, GATED, "results/trial/pairs.csv")
    assert gate_of(study / "results")["passed"] is False


def test_the_demo_is_run_by_name_alone(tmp_path):
    assert "evenface run --demo" in evenface(tmp_path, "run", "-n", fails=True)
    assert "make_photos" in evenface(tmp_path, "run", "--demo", "-n")


PLUG_IN = """
import os, pathlib, time
import numpy as np
from evenface.calibrators import Calibrator, Entry

class Mine(Calibrator):
    entry = Entry("Mine")

    def _fit(self, pairs, same):
        pathlib.Path("fitting").touch()
        while os.path.exists("hold"):
            time.sleep(0.02)
        return {"centre": np.array([pairs.scores.mean()])}, {}

    def _logits(self, arrays, pairs):
        return 8 * (pairs.scores - arrays["centre"][0])
"""
WITH_PLUG_IN = GATED | {"calibrators": ["mine"], "custom_calibrators": {"mine": "mine.py:Mine"}}
FOLD = "results/trial/external/work/folds/mine/1.npy"


@pytest.fixture
def held(tmp_path):
    """A run whose calibrator is fitting, and goes on once the file `hold` is deleted."""
    write_scores(tmp_path, 1)
    put(tmp_path / "config.yaml", yaml.safe_dump(WITH_PLUG_IN))
    put(tmp_path / "mine.py", PLUG_IN)
    put(tmp_path / "hold")
    with subprocess.Popen(
        [sys.executable, "-m", "evenface", "run", FOLD],
        cwd=tmp_path,
        env=environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            wait_for((tmp_path / "fitting").exists, "the fit", 200)
            yield run
        finally:
            (tmp_path / "hold").unlink(missing_ok=True)


@pytest.mark.parametrize(("send", "sent"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_a_signal_ends_the_run_and_its_jobs_with_one_line(held, send, sent):
    jobs = psutil.Process(held.pid).children(recursive=True)
    send(held.pid, sent)
    printed = held.communicate(timeout=100)[0]
    assert held.returncode != 0
    assert printed.rstrip().endswith("interrupted. The same command carries on from here.")
    assert "Traceback" not in printed
    assert "failed" not in printed
    assert not [job for job in jobs if job.is_running() and job.status() != "zombie"]


def test_a_plug_in_that_is_edited_during_a_job_and_put_back_fails_it(held, tmp_path):
    put(tmp_path / "mine.py", PLUG_IN.replace("8 *", "-8 *"))
    put(tmp_path / "mine.py", PLUG_IN)
    (tmp_path / "hold").unlink()
    assert "mine.py changed during the run" in held.communicate(timeout=100)[0]
    assert not (tmp_path / FOLD).exists()


EDITS_VECTORS = """
import os, shutil
from evenface.calibrators import Calibrator, Entry
if os.path.exists("other.npy"):
    import sys
    def swap(event, arguments):  # once the run has planned, and before its first job
        if event == "os.rename" and str(arguments[1]).endswith("work/plan.json"):
            shutil.move("other.npy", "vectors.npy")
    sys.addaudithook(swap)
"""


def test_vectors_that_are_replaced_once_the_run_has_begun_stop_it(tmp_path):
    _, vectors = simulate_people(tmp_path, ["a"], people=12, photos=3)
    np.save(tmp_path / "other.npy", vectors[::-1])
    put(tmp_path / "mine.py", EDITS_VECTORS + PLUG_IN)
    config = WITH_PLUG_IN | {"datasets": {"trial": EMBEDDINGS | {"folds": 2}}}
    printed = snakemake(tmp_path, config, "embeddings", fails=True)
    assert "vectors.npy changed during the run" in printed
    assert not [*tmp_path.rglob("embeddings.h5")]


def without_first_person(folder, table, vectors):
    kept = (table["identity"] != table["identity"][0]).to_numpy()
    table[kept].to_csv(folder / "people.csv", index=False)
    np.save(folder / "vectors.npy", vectors[kept])


def test_a_removed_person_leaves_results_that_have_left_the_config(tmp_path):
    table, vectors = simulate_people(tmp_path, ["a", "b"], people=12, photos=3)
    table = table.replace({"0000": "Ada_Quill"}, regex=True)
    table.to_csv(tmp_path / "people.csv", index=False)
    config = QUICK | {"datasets": {"d": EMBEDDINGS | {"folds": 2}}}
    results = tmp_path / "results"
    saved = results / "d/external/calibrators/beta.safetensors"
    snakemake(tmp_path, config | {"calibrators": ["beta"]}, str(saved.relative_to(tmp_path)))
    mine = put(saved.with_name("deployed.safetensors"))
    assert "calibrators" in snakemake(tmp_path, config, "faces")
    assert saved.exists()

    without_first_person(tmp_path, table, vectors)
    renamed = QUICK | {"datasets": {"e": config["datasets"]["d"]}}
    assert "results/d has left the config" in snakemake(tmp_path, renamed, "faces", fails=True)
    assert str(saved.relative_to(tmp_path)) in snakemake(tmp_path, config, "faces")
    assert not [file for file, content in contents(results).items() if b"Ada_Quill" in content]
    made = [
        file for file in results.rglob("*") if file.suffix in (".safetensors", ".h5", ".parquet")
    ]
    assert made == [mine]
    snakemake(tmp_path, renamed, "faces")


def test_a_model_that_no_data_set_uses_is_refused():
    ours = {"weights": "m.pt", "size": 8, "template": "arcface", "channels": "grey"}
    config = {"models": {"ours": ours | {"mean": 127.5, "std": 127.5}}}
    config["datasets"] = {"d": {"format": "folders", "images": "photos"}}
    with pytest.raises(InputError, match=r"no data set uses it. Add `models: \[ours\]`"):
        check_config(config)


@pytest.mark.parametrize("name", ["changes.csv", "Comparison.csv", "compare_models.json"])
def test_a_system_cannot_be_named_like_a_file_of_the_results(tmp_path, name):
    write_scores(tmp_path, 1)
    config = QUICK | {"datasets": {"d": SCORES | {"systems": {name: {}, "v2": {}}}}}
    assert "cannot name a folder of results" in snakemake(tmp_path, config, fails=True)


def test_a_file_name_that_starts_with_a_tilde(tmp_path):
    write_scores(tmp_path, 1)
    (tmp_path / "scores.csv").rename(tmp_path / "~a.csv")
    assert "Wrote config.yaml" in evenface(tmp_path, "init", "~a.csv")
