"""Doubts that show only once the networks have run."""

from tests.end_to_end.reruns.study import Study
from tests.end_to_end.runs import planned


def test_they_stop_the_run_and_keep_the_networks_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = Study(tmp_path, people=40)
    study.faces[:] = 128  # so that the photos are noise alone
    for path in study.rows:
        study.write_photo(path)
    study.config |= {"gate": {"max_fmr": 0.9}}
    study.dataset |= {"thresholds": [-0.9]}
    assert "confirm: [at_chance]" in study.run(fails=True)
    study.check_embeddings()
    assert not [*study.results.glob("staff/one/calibrators/*")]

    study.dataset["confirm"] = ["at_chance"]
    printed = study.run(fails=True)
    assert "confirm: [odd_threshold]" in printed
    assert "evenface: a job of the rule" in printed
    assert 'File "' not in printed
    assert not {"summary.json", "gate_passed"} & {file.name for file in study.results.rglob("*")}

    study.dataset["confirm"] += ["odd_threshold"]
    assert not {"detect", "embed", "score"} & planned(tmp_path, study.config).keys()
