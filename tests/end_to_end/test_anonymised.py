"""A study of photos whose every input holds names, run with `show_faces` and without."""

import base64
import getpass
import hashlib
import json
import socket
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from evenface.errors import InputError
from evenface.exhibits import style
from evenface.workflow import lock
from tests.end_to_end import shared_output
from tests.end_to_end.reruns.study import Study, begin, release, run_here
from tests.end_to_end.runs import EMBEDDINGS, read, simulate_people

PLUG_IN = """
from evenface.calibrators import Calibrator, Entry

class Mine(Calibrator):
    entry = Entry("Mine", settings={"log": ""})

    def _fit(self, pairs, same):
        return {"middle": pairs.scores.mean(keepdims=True)}, {}

    def _logits(self, arrays, pairs):
        return 5 * (pairs.scores - arrays["middle"])
"""
SYSTEM = "Mätcher Deployed In March"
LONE = "Xaver Alone"
OPERATORS = ["Wilhelmina Operator", "Bartholomäus Operator"]


def named_study(folder):
    """Return the study, and every text that must not be passed on."""
    study, rng = Study(folder, people=14), np.random.default_rng(1)
    words = ["".join(rng.choice(list("bcdfghklmnprstvz"), 7)).title() for _ in range(14)]
    names = [f"{word} O'Nül & Co" for word in words]
    table = pd.DataFrame.from_dict(study.rows, orient="index").reset_index(names="old")
    person = table["identity"].str[1:].astype(int)
    table["identity"] = [names[number] for number in person]
    table["path"] = [f"{words[number]}/passport_{row:03}.bmp" for row, number in enumerate(person)]
    table["operator"] = [OPERATORS[row % 2] for row in range(len(table))]
    table.loc[:1, "identity"] = f"{names[0]} II"  # one person under two names
    table.loc[7, "group"] = "a"  # a note
    table.loc[person == 13, "group"] = LONE
    images = folder / "private_scans"
    for old, new in zip(table.pop("old"), table["path"], strict=True):
        (images / new).parent.mkdir(parents=True, exist_ok=True)
        study.file(old).rename(images / new)
    table.to_csv(folder / "secret_roster.csv", index=False)
    (folder / "one.onnx").rename(folder / "unreleased_net.onnx")
    (folder / "inhouse_method.py").write_text(PLUG_IN)
    study.dataset |= {"images": str(images), "table": "secret_roster.csv", "explain_by": []}
    study.dataset["report_by"] = ["operator"]
    study.config["models"]["one"]["weights"] = "unreleased_net.onnx"
    study.config["datasets"]["dropped"] = EMBEDDINGS | {"folds": 2, "calibrators": []}
    simulate_people(folder, ["a"], people=8, photos=3)
    study.config |= {
        "results_dir": "kept_results",
        "weights_dir": "licensed_weights",
        "calibrators": ["mine"],
        "custom_calibrators": {
            "mine": {"class": "inhouse_method.py:Mine", "settings": {"log": "audit_trail.txt"}}
        },
        "report": {"show_faces": True, "system": SYSTEM},
    }
    files = ["private_scans", "secret_roster", "unreleased_net", "inhouse_method", "audit_trail"]
    files += ["kept_results", "licensed_weights", str(folder)]
    return study, [*words, "passport_0", *OPERATORS, LONE, *files, "A PHOTOGRAPH"]


def save_one_figure(save, figure, folder, name):
    """Drawing takes most of a run's time, and one figure will show that names can be found."""
    save(figure if name == "rates_by_1" else Figure((1, 1)), folder, name)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("anonymised")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv(lock.RUN, "")
        study, secrets = named_study(folder)
        results = folder / "kept_results"
        with patch.context() as quick:
            quick.setattr(style, "save", partial(save_one_figure, style.save))
            run_here(study.config)
        before = shared_output.leaks(shared_output.files(results), secrets)
        del study.config["datasets"]["dropped"], study.config["report"]["show_faces"]
        (results / "staff/one/figures/mine.txt").write_text("the user's own")
        (results / "dropped/external/figures/mine.txt").write_text("the user's own")
        begin(study.config)
        by_default = {file for file in shared_output.files(results) if file.exists()}
        begin(study.config | {"report": {"anonymise": True}})
        when_asked = {file for file in shared_output.files(results) if file.exists()}
        rules = run_here(study.config)
        yield SimpleNamespace(**locals())
        release()


def test_with_show_faces_the_search_finds_every_secret(runs):
    found = {file.relative_to(runs.results).as_posix(): own for file, own in runs.before.items()}
    assert found["report.html"] == set(runs.secrets)
    for file in ("summary.json", "staff/one/tables/worst_errors.tex"):
        assert found[file] & set(runs.secrets[:14])
    assert found["staff/one/figures/rates_by_1.pdf"] == set(OPERATORS)
    assert found["explore.html"] >= set(OPERATORS)
    assert "secret_roster" in found["tables/provenance.csv"]


def test_by_default_it_finds_none(runs):
    files = shared_output.files(runs.results)
    own = [name for name in (getpass.getuser(), socket.gethostname()) if len(name) > 7]
    assert len(files) > 30
    assert shared_output.leaks(files, [*runs.secrets, *own]) == {}


def test_the_search_reads_the_brief_and_the_users_own_words_stay(runs):
    pages = [runs.results / name for name in ("brief.pdf", "report.html")]
    assert shared_output.leaks(pages, [SYSTEM]) == {page: {SYSTEM} for page in pages}


def test_a_first_run_with_pseudonyms_touches_only_what_a_job_wrote(runs):
    def places(files):
        return {str(file.parent.relative_to(runs.results)) for file in files}

    own = {runs.results / one / "figures/mine.txt" for one in ("staff/one", "dropped/external")}
    assert places(runs.by_default - own) == {".", "tables", "staff/one/tables", "staff/one/figures"}
    assert runs.when_asked == own
    assert (runs.results / "dropped/external/not_anonymised_tables/worst_errors.csv").is_file()
    assert all(file.read_text() == "the user's own" for file in own)


def test_leaving_show_faces_out_runs_only_the_last_jobs(runs):
    assert {"exhibits", "write_report", "list_pseudonyms"} <= runs.rules
    assert not runs.rules & {"embed", "make_pairs", "calibrate", "ship", "audit", "face_sheets"}
    assert run_here(runs.study.config) == set()


def test_whoever_ran_it_traces_each_pseudonym(runs):
    traces = read(runs.results / "pseudonyms.csv").set_index("pseudonym")["name"]
    shown = read(runs.results / "staff/one/tables/worst_errors.csv")
    real = read(runs.results / "staff/one/worst_errors.csv")
    real = {(row.score, *sorted([row.path_a, row.path_b])) for row in real.itertuples()}
    assert len(shown) > 10
    assert {(row.score, *sorted(traces[[row.a, row.b]])) for row in shown.itertuples()} <= real
    page = (runs.results / "report.html").read_text()
    found = set(shared_output.PSEUDONYM.findall(page))
    assert {one.split()[0] for one in found} == {"person", "photo", "group", "value"}
    assert found <= set(traces.index)


def test_a_receiver_gets_neither_the_key_nor_a_plain_hash(runs):
    key = json.loads((runs.results / "work/pseudonym_key.json").read_text())["key"]
    names = read(runs.results / "pseudonyms.csv")["name"]
    digests = [hashlib.sha256(name.encode()).digest() for name in names]
    hashes = [base64.b32encode(digest).decode()[:8] for digest in digests]
    assert shared_output.leaks([runs.results / "report.html"], [key, *hashes]) == {}


def test_a_slip_in_name_columns_is_refused(runs):
    config = runs.study.config | {"report": {"anonymise": True, "name_columns": ["operater"]}}
    with pytest.raises(InputError, match="Did you mean 'operator'"):
        begin(config)
