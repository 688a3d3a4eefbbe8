"""A study of photos whose every input holds names, run without `report.anonymise` and with it."""

import base64
import getpass
import hashlib
import shutil
import socket
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from evenface.errors import InputError
from evenface.report.figures import style
from evenface.workflow import lock
from tests.anonymity import passed_on
from tests.reruns.study import Study, begin, release, run_here
from tests.workflow.runs import read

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
    table.loc[:1, "identity"] = names[0].upper()  # a note, and one person under two names
    table.loc[7, "group"] = "a"  # a note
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
    study.config |= {
        "results_dir": "kept_results",
        "weights_dir": "licensed_weights",
        "calibrators": ["mine"],
        "custom_calibrators": {
            "mine": {"class": "inhouse_method.py:Mine", "settings": {"log": "audit_trail.txt"}}
        },
        "gate": {"max_fmr_ratio": 1000},
        "report": {"show_faces": True, "system": SYSTEM},
    }
    files = ["private_scans", "secret_roster", "unreleased_net", "inhouse_method", "audit_trail"]
    files += ["kept_results", "licensed_weights", str(folder)]
    return study, [*words, "passport_0", *OPERATORS, *files, "A PHOTOGRAPH"]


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
        before = passed_on.leaks(passed_on.files(results), secrets)
        shutil.copytree(results / "staff" / "one", results / "dropped" / "one")
        study.config["report"] |= {"anonymise": True, "name_columns": ["Operator"]}
        begin(study.config)
        at_start = [file for file in passed_on.files(results) if file.exists()]
        rules = run_here(study.config)
        yield SimpleNamespace(**locals())
        release()


def test_without_the_key_the_search_finds_every_secret(runs):
    found = {file.relative_to(runs.results).as_posix(): own for file, own in runs.before.items()}
    assert found["report.html"] == set(runs.secrets)
    for file in ("summary.json", "staff/one/tables/worst_errors.tex"):
        assert found[file] & set(runs.secrets[:14])
    assert found["staff/one/figures/rates_by_1.pdf"] == set(OPERATORS)
    assert found["explore.html"] == set(OPERATORS)
    assert "secret_roster" in found["tables/provenance.csv"]


def test_with_the_key_it_finds_none(runs):
    files = passed_on.files(runs.results)
    own = [name for name in (getpass.getuser(), socket.gethostname()) if len(name) > 7]
    assert len(files) > 30
    assert passed_on.leaks(files, [*runs.secrets, *own]) == {}


def test_the_search_reads_the_brief_and_the_users_own_words_stay(runs):
    pages = [runs.results / name for name in ("brief.pdf", "report.html")]
    assert passed_on.leaks(pages, [SYSTEM]) == {page: {SYSTEM} for page in pages}


def test_what_an_earlier_run_left_goes_before_any_job_starts(runs):
    assert runs.at_start == []
    assert (runs.results / "dropped/one/not_anonymised_tables/worst_errors.csv").is_file()


def test_turning_it_on_runs_only_the_last_jobs(runs):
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
    found = set(passed_on.PSEUDONYM.findall(page))
    assert {one.split()[0] for one in found} == {"person", "photo", "value"}
    assert found <= set(traces.index)


def test_a_receiver_gets_neither_the_key_nor_a_plain_hash(runs):
    key = pd.read_json(runs.results / "work/pseudonym_key.json")["key"][0]
    names = read(runs.results / "pseudonyms.csv")["name"]
    digests = [hashlib.sha256(name.encode()).digest() for name in names]
    hashes = [base64.b32encode(digest).decode()[:8] for digest in digests]
    assert passed_on.leaks([runs.results / "report.html"], [key, *hashes]) == {}


def test_a_slip_in_name_columns_is_refused(runs):
    config = runs.study.config | {"report": {"anonymise": True, "name_columns": ["operater"]}}
    with pytest.raises(InputError, match="Did you mean 'operator'"):
        begin(config)
