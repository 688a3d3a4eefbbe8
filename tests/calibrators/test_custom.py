"""A user's own class: in `measure`, in production, and when it is wrong."""

import json
import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import evenface
from evenface.calibrators import Calibrator, Entry, storage
from evenface.calibrators.catalogue import CUSTOM, create, entry_of
from evenface.calibrators.checks import NEW, PAIRS, SAME, check_calibrator
from evenface.calibrators.custom import enter
from evenface.calibrators.user_code import import_class
from evenface.cli import score
from evenface.config.load import check_config
from evenface.errors import InputError
from tests.end_to_end.runs import EMBEDDINGS, simulate_people
from tests.test_imports import without

PAGE = (Path(__file__).parents[2] / "docs/extending.md").read_text()
EXAMPLE, TESTING, PRODUCTION = re.findall(r"```python\n(.*?)```", PAGE, re.S)[:3]
QUICK = {"folds": 2, "target_fmr": [0.05], "resamples": 100}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("my_methods.py").write_text(EXAMPLE)
    yield tmp_path
    for name in "my_methods", "lab", "lab.methods", "lab.parts":
        sys.modules.pop(name, None)


def checked(**custom):
    return check_config({"custom_calibrators": custom, "datasets": {"d": EMBEDDINGS}})


class Line(Calibrator):
    entry = Entry("Line", settings={"slope": 8.0, "kind": "plain", "sizes": [1], "on": True})

    def _fit(self, pairs, same):
        spread = pairs.scores.std() if np.ptp(pairs.scores) else 1
        return {"moments": [pairs.scores.mean(), spread]}, {"pairs": np.int64(len(pairs))}

    def _logits(self, arrays, pairs):
        mean, spread = arrays["moments"]
        return self.settings["slope"] * (pairs.scores - mean) / spread


def test_the_manuals_class_goes_from_measure_to_production(folder):
    assert len(EXAMPLE.splitlines()) == 20
    table, vectors = simulate_people(folder, ["a", "b"], people=16, photos=4)
    custom = {"mine": {"class": "my_methods.py:Mine", "settings": {"width": 8}}}
    result = evenface.measure(
        table, vectors, calibrators=["beta", "mine"], custom_calibrators=custom, **QUICK
    )
    listed, unit = result.study.listed, result.study.embeddings.vectors
    fitting = (listed["fold"] == 2).to_numpy()
    axes = np.linalg.svd(unit[np.union1d(listed["a"][fitting], listed["b"][fitting])])[2][:8]
    inputs = np.c_[listed["score"], (unit[listed["a"]] @ axes.T) * (unit[listed["b"]] @ axes.T)]
    by_hand = LogisticRegression(C=100).fit(inputs[fitting], listed["same"][fitting])
    found = result.predictions.query("calibrator == 'mine' and fold == 1")["logit"]
    np.testing.assert_allclose(found, by_hand.decision_function(inputs[~fitting]), atol=0.02)

    checked(mine={"class": Line})  # a later study, with another class under the name
    expected = result.save_calibrator("mine", "mine.safetensors").logits(vectors[:5], vectors[5:10])
    Path("my_methods.py").write_text("raise RuntimeError('imported')")
    with pytest.raises(InputError, match="custom class 'Mine', and loading a file never imports"):
        evenface.load_calibrator("mine.safetensors")
    with pytest.raises(InputError, match="by the class 'Mine', not 'Line'"):
        evenface.load_calibrator("mine.safetensors", calibrator_class=Line)
    Path("my_methods.py").write_text(EXAMPLE + "# edited\n")
    with pytest.warns(UserWarning, match="has changed since"):
        evenface.load_calibrator("mine.safetensors", calibrator_class="my_methods.py:Mine")
    Path("my_methods.py").write_text(EXAMPLE)
    exec(TESTING, {})
    exec(PRODUCTION, made := {})
    np.testing.assert_array_equal(made["calibrator"].logits(vectors[:5], vectors[5:10]), expected)
    assert b"my_methods" not in Path("mine.safetensors").read_bytes()


def test_a_class_without_an_entry_scores_from_the_command_line(capsys):
    Path("bare.py").write_text(
        "from evenface.calibrators import Calibrator\n"
        "class Bare(Calibrator):\n"
        "    def _fit(self, pairs, same): return {}, {}\n"
        "    def _logits(self, arrays, pairs): return self.settings['slope'] * pairs.scores\n"
    )
    custom = {"bare": {"class": "bare.py:Bare", "settings": {"slope": "2.5"}}}
    scores = pd.DataFrame({"score": PAIRS.scores, "same": SAME})
    result = evenface.measure(scores, calibrators=["bare"], custom_calibrators=custom, **QUICK)
    result.save_calibrator("bare", "bare.safetensors")
    Path("pairs.csv").write_text("score\n0.4\n")
    score.run(Path("bare.safetensors"), [], Path("pairs.csv"), None, None, None,
              calibrator_class="bare.py:Bare")  # fmt: skip
    printed = capsys.readouterr().out.splitlines()[1].split(",")
    assert float(printed[2]) == pytest.approx(1 / (1 + np.exp(-1)))


def test_settings_take_their_defaults_types_and_labels_stay_apart():
    settings = {"slope": "1e-1", "kind": "No", "sizes": ["3", "4"], "on": "no"}
    config = checked(one={"class": Line, "settings": settings}, two=Line)
    expected = {"slope": 0.1, "kind": "No", "sizes": [3, 4], "on": False}
    assert create("one", config.calibrator_settings["one"]).settings == expected
    assert config.calibrator_settings["two"]["slope"] == 8
    assert [entry_of(name).label for name in ("one", "two")] == ["one", "two"]


def test_a_modules_sources_are_what_it_imports_from_its_own_package():
    Path("lab").mkdir()
    for name in "__init__", "parts", "unused":
        Path(f"lab/{name}.py").touch()
    Path("lab/methods.py").write_text(EXAMPLE + "def later():\n    from . import parts\n")
    own = checked(mine="lab.methods:Mine").custom_calibrators["mine"]
    assert {Path(file).stem for file in own["sha256"]} == {"__init__", "methods", "parts"}

    # A job starts afresh, with nothing but evenface on its path.
    sys.path.remove(str(Path.cwd()))
    for name in "lab", "lab.methods":
        del sys.modules[name]
    del CUSTOM["mine"]
    enter(json.loads(json.dumps({"mine": own})))
    assert create("mine").fit(PAIRS, SAME).arrays()["axes"].shape == (4, 16)


def test_a_config_is_checked_where_the_jobs_libraries_are_absent(folder):
    config = {"custom_calibrators": {"m": f"{folder}/my_methods.py:Mine"}}
    code = f"check_config({config | {'datasets': {'d': EMBEDDINGS}}}).calibrator_settings['m']"
    done = without(
        ["sklearn", "scipy"], f"from evenface.config.load import check_config; print({code})"
    )
    assert done.stdout.strip() == "{'width': 4}", done.stderr


@pytest.mark.parametrize(
    ("custom", "message"),
    [
        ({"beta": "my_methods.py:Mine"}, "name is taken"),
        ({"a/b": "my_methods.py:Mine"}, "cannot name a file"),
        ({"m": None}, "needs `class`"),
        ({"m": "my_methods.py"}, "does not name a class"),
        ({"m": "mine.py:Mine"}, "There is no file mine.py"),
        ({"m": "no_such_module:Mine"}, "There is no module 'no_such_module'"),
        ({"m": "my_methods.py:Mines"}, "Did you mean 'Mine'"),
        ({"m": "my_methods.py:Entry"}, "not a subclass"),
        ({"m": "my_methods.py:Calibrator"}, "must define `_fit` and `_logits`"),
        ({"m": {"class": Line, "settings": {"slop": 1}}}, "Did you mean 'slope'"),
        ({"m": {"class": Line, "settings": {"slope": "steep"}}}, "must hold a number"),
        ({"m": {"class": Line, "label": "FairCal"}}, "two calibrators have the label"),
    ],
)
def test_a_wrong_entry_names_its_cause(custom, message):
    with pytest.raises(InputError, match=message):
        checked(**custom)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(Calibrator):", "(Calibrator)", r"my_methods.py, line 7: SyntaxError"),
        ("import numpy", "import nompy", r"line 1: ModuleNotFoundError.*nompy.*Install"),
        ("    entry =", "    def __init__(self): pass\n    entry =", "Leave `__init__` out"),
        ("C=100", "C=1 / 0", "line 12: ZeroDivisionError"),
        ("needs_embeddings=True, ", "", r"line 11: .*only what the class's `entry` declares"),
        ("fit.intercept_}, {}", "fit.intercept_}", "must return two dicts"),
        ("fit.intercept_}", "fit}", "'bias' from `_fit` is not an array"),
        ('+ arrays["bias"]', '+ arrays["bias"][:, None]', "a number for each"),
        ('+ arrays["bias"]', "+ np.inf", "not finite"),
        ('+ arrays["bias"]', "+ pairs.identity_a.size", "NoneType"),
        ("        along =", "        pairs.scores[:] = 0\n        along =", "read-only"),
    ],
)
def test_a_mistake_in_the_file_is_told_with_its_place(old, new, message):
    assert old in EXAMPLE
    Path("my_methods.py").write_text(EXAMPLE.replace(old, new))

    def run():
        checked(mine="my_methods.py:Mine")
        create("mine").fit(PAIRS, SAME).logits(NEW)

    with pytest.raises(InputError, match=message):
        run()


def test_what_a_fit_keeps_on_itself_fails_before_it_is_saved():
    class Keeps(Line):
        def _fit(self, pairs, same):
            self.kept = 1
            return super()._fit(pairs, same)

        def _logits(self, arrays, pairs):
            return self.kept * pairs.scores

    checked(keeps=Keeps)
    with pytest.raises(InputError, match="only the arrays that `_fit` returned"):
        create("keeps").fit(PAIRS, SAME).logits(NEW)


def test_a_class_predicts_with_only_the_conditions_that_production_will_ask_for():
    class Forgets(Line):
        entry = Entry("Forgets", needs_embeddings=True, reads_conditions=True)

        def _logits(self, arrays, pairs):
            return pairs.conditions["yaw"][pairs.a]

    class Declares(Forgets):
        def conditions_read(self):
            return ["yaw"]

    checked(forgets=Forgets, declares=Declares)
    pairs = replace(PAIRS, conditions={"yaw": np.arange(len(PAIRS.embeddings))})
    np.testing.assert_array_equal(create("declares").fit(pairs, SAME).logits(pairs), pairs.a)
    with pytest.raises(InputError, match="the conditions that `conditions_read` names"):
        create("forgets").fit(pairs, SAME).logits(pairs)


@pytest.mark.parametrize(
    ("logits", "failed"),
    [
        (lambda pairs, own: -own, "tells_new_people_apart"),
        (lambda pairs, own: 1 / (1 + np.exp(-own / 9)), "gives_log_odds"),
        (lambda pairs, own: own + np.random.default_rng().random(), "a_seed_repeats_its_fit"),
        (lambda pairs, own: own - own.sum() / 1000, "ignores_the_other_pairs"),
        (lambda pairs, own: own + pairs.scores.clip(-1, 1), "ignores_a_vendors_scale"),
        (lambda pairs, own: own + 1, "gives_even_odds_when_scores_are_constant"),
    ],
)
def test_the_checks_find_a_broken_contract(logits, failed):
    class Broken(Line):
        def _logits(self, arrays, pairs):
            return logits(pairs, super()._logits(arrays, pairs))

    check_calibrator(Line)
    with pytest.raises(AssertionError, match=failed):
        check_calibrator(Broken)


def test_a_subclass_of_a_built_in_method_gives_its_results():
    checked(
        mine={
            "class": "evenface.calibrators.methods.clustered:FairCal",
            "settings": {"clusters": 4},
        }
    )
    storage.save(create("mine").fit(PAIRS, SAME), "saved")
    loaded = storage.load("saved", import_class("evenface.calibrators.methods.clustered:FairCal"))
    expected = create("faircal", {"clusters": 4}).fit(PAIRS, SAME).logits(NEW)
    np.testing.assert_array_equal(loaded.logits(NEW), expected)
