"""The rule files, Snakemake's habits, and each of its internals that the workflow uses."""

import inspect
import json
import logging
import re
import subprocess
import sys
from dataclasses import MISSING, fields
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace
from typing import get_type_hints

import pandas as pd
import pytest
import yaml
from sklearn.metrics import roc_auc_score
from snakemake.api import DAGApi
from snakemake.settings.types import DeploymentMethod, DeploymentSettings, GroupSettings

from evenface.errors import InputError
from evenface.workflow import local_jobs
from evenface.workflow import snakemake_internals as internals
from evenface.workflow.params import STEPS
from tests.end_to_end import forked
from tests.end_to_end.reruns.study import loaded, release
from tests.end_to_end.reruns.test_stale_results import scores_in, write_scores
from tests.end_to_end.runs import ROOT, command, environment, read, snakemake

pytestmark = pytest.mark.slow

CONFIG = {
    "calibrators": [],
    "target_fmr": [0.1],
    "resamples": 100,
    "datasets": {"trial": {"format": "scores", "pairs": "scores.csv", "folds": 2}},
}
PAIRS = "results/trial/pairs.csv"


@pytest.fixture
def workflow(tmp_path, monkeypatch):
    """Snakemake's own object, once it has read the Snakefile."""
    monkeypatch.chdir(tmp_path)
    write_scores(tmp_path, 1)
    yield loaded(CONFIG)
    release()


def test_each_rule_is_described_and_fills_the_fields_that_its_step_takes(workflow):
    declared = internals.declared_rules(workflow.globals["rules"])
    assert {rule.step.rule for rule in declared} == {
        rule.name for rule in workflow.rules if rule.shellcmd
    }
    for rule in declared:
        step = import_module(f"{STEPS}.{rule.step.module}")
        taken = fields(get_type_hints(step.run)["job"])
        required = {field.name for field in taken if field.default is MISSING}
        assert required <= {*rule.inputs, *rule.outputs, *rule.params}, rule.step.rule
        assert rule.params.keys() <= {field.name for field in taken}
        own = workflow.get_rule(rule.step.rule)
        assert own.docstring
        assert f"/logs/{own.name}" in own.log[0]


def test_the_profile_groups_rules_that_exist(workflow):
    profile = yaml.safe_load((ROOT / "profiles/slurm/config.yaml").read_text())
    assert profile["groups"].keys() <= {rule.name for rule in workflow.rules}


def test_only_one_module_reaches_into_snakemake():
    files = [*(ROOT / "workflow_scripts").rglob("*.py"), *(ROOT / "rules").glob("*.smk")]
    files.remove(ROOT / "workflow_scripts/evenface/cli/run.py")  # it calls the command line
    reaching = re.compile(
        r"(?<![\w.`])(?:self\.)?workflow\.[a-z_]+|^\s*(?:from|import) snakemake\b", re.M
    )
    uses = {file.name: set(reaching.findall(file.read_text())) for file in files}
    assert uses.pop("snakemake_internals.py")
    assert {name: found for name, found in uses.items() if found} == {
        "common.smk": {"workflow.current_basedir"},
    }


def test_how_snakemake_was_started(workflow):
    asked = internals.invocation(workflow)
    assert asked.config_files[0].name == "loaded.yaml"
    assert asked[1:] == ({}, True, False, False, False)
    assert not internals.executes(workflow)


def test_limits_and_groups(workflow):
    assert internals.limit_of(workflow, "_cores") == 2
    internals.limit(workflow, "gpu", 3, per_submission=True)
    assert (internals.limit_of(workflow, "gpu"), workflow.resource_scopes["gpu"]) == (3, "local")
    workflow.group_settings = GroupSettings(overwrite_groups={"score": "a", "ship": "b"})
    internals.regroup(workflow, lambda groups, components: {"score": groups["score"]})
    assert workflow.group_settings.overwrite_groups == {"score": "a"}


def test_the_status_command_is_chosen_only_in_place_of_the_default():
    for before, after in ("sacct", "after 40"), ("squeue", "squeue"):
        settings = SimpleNamespace(status_command=before, init_seconds_before_status_checks=40)
        workflow = SimpleNamespace(executor_settings=settings)
        internals.choose_status_command(workflow, "after {}".format)
        assert settings.status_command == after


@pytest.mark.parametrize("program", ["base/bin/conda", "base/condabin/conda", "shims/bin/conda"])
def test_conda_is_asked_for_its_place_unless_it_lies_in_it(
    workflow, tmp_path, monkeypatch, program
):
    for file in "base/conda-meta/history", "base/bin/activate", program:
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).touch(0o700)
    monkeypatch.setenv("PATH", str((tmp_path / program).parent))
    monkeypatch.setattr("snakemake.workflow.Conda", lambda: SimpleNamespace(prefix_path="/asked"))
    workflow.deployment_settings = DeploymentSettings(deployment_method={DeploymentMethod.CONDA})
    expected = tmp_path / "base" if program.startswith("base") else Path("/asked")
    assert internals.conda_base(workflow) == expected


def test_the_messages_that_are_told_by_their_origin_are_still_there():
    conda = inspect.getsource(import_module("snakemake.deployment.conda"))
    assert "logger.info" in conda
    assert internals.builds_environment(logging.LogRecord("", 20, "conda.py", 0, "", (), None))
    assert "logger.info" in inspect.getsource(DAGApi.execute_workflow)


def test_a_snakemake_that_lacks_what_keeps_a_run_right_is_refused():
    with pytest.raises(InputError, match="This version of Snakemake lacks"):
        internals.invocation(SimpleNamespace())


WITHOUT = {
    "the fork server": "import snakemake.settings.types as types; del types.DeploymentMethod",
    "the quiet output": "logging.Handler.name = property(lambda _: 'renamed', lambda *_: None)",
    "forced files": "workflow.DAG.forcefiles = property(lambda _: Frozen(), lambda *_: None)",
    "the hook": """
source = textwrap.dedent(inspect.getsource(workflow.Workflow.execute))
exec(source.replace("_build_dag", "_renamed"), vars(workflow))
workflow.Workflow.execute = workflow.execute
workflow.Workflow._renamed = workflow.Workflow._build_dag
del workflow.Workflow._build_dag""",
}
LATER_SNAKEMAKE = """
import inspect, logging, textwrap
from snakemake import workflow
class Frozen(set):
    update = None
"""


@pytest.mark.parametrize("lost", WITHOUT)
def test_a_later_snakemake_without_an_internal_still_renews_a_result(tmp_path, lost):
    scores = write_scores(tmp_path, 1)
    snakemake(tmp_path, CONFIG, PAIRS)
    (tmp_path / PAIRS).write_text("score\n1\n")  # newer than its inputs, so only the manifest tells
    words = command(tmp_path, CONFIG, PAIRS)[3:]
    status, printed = forked.run(words, environment(), before=LATER_SNAKEMAKE + WITHOUT[lost])
    assert status == 0, printed[-3000:]
    assert scores_in(tmp_path / "results") == scores
    assert ("Job stats" in printed) == (lost == "the quiet output")


def test_a_target_that_the_config_does_not_call_for_is_refused(tmp_path):
    write_scores(tmp_path, 1)
    printed = snakemake(tmp_path, CONFIG, "results/trial/faces.csv", fails=True)
    assert "No job of this config writes results/trial/faces.csv" in printed


def test_the_rule_graph_leads_from_photos_and_from_training_to_the_report(tmp_path):
    graph = snakemake(tmp_path, None, "--rulegraph")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graph)}
    for path in (
        "detect embed gather_embeddings score calibrate audit gather_audits exhibits write_report",
        "train score_beards beard_areas beard_fmr exhibits",
    ):
        assert set(pairwise(path.split())) <= edges
    assert not (tmp_path / "results").exists()


MODULE = f"""
import os
os.umask(0o022)
configfile: "study.yaml"

{re.search(r"module audit:[^`]*", (ROOT / "docs/running.md").read_text())[0]}
rule mine:
    input: rules.audit_all.input
    output: "mine.txt"
    shell: "touch {{output}}"
"""


def test_another_snakefile_uses_it_as_a_module_and_snakemake_reports_on_it(tmp_path):
    write_scores(tmp_path, 1)
    (tmp_path / "evenface").symlink_to(ROOT)
    (tmp_path / "Snakefile").write_text(MODULE)
    (tmp_path / "study.yaml").write_text(yaml.safe_dump({"audit": CONFIG, "other": 1}))

    def run(*words):
        place = ["--snakefile", str(tmp_path / "Snakefile"), "--directory", str(tmp_path)]
        status, printed = forked.run([*words, "--cores", "2", *place], environment(), drawn=False)
        assert status == 0, printed[-3000:]
        return printed

    run("mine")
    metrics = read(tmp_path / "results/trial/external/metrics.csv")
    [auroc] = metrics.query("group == 'all' and metric == 'auroc' and scope == 'pooled'")["value"]
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert auroc == pytest.approx(roc_auc_score(scores["same"], scores["score"]))
    modes = ((tmp_path / name).stat().st_mode & 0o777 for name in ("mine.txt", PAIRS))
    assert [*modes] == [0o644, 0o600]
    assert "Nothing to be done" in run("mine")

    run("mine", "--report", str(tmp_path / "snakemake.html"))
    page = (tmp_path / "snakemake.html").read_text()
    assert "takes people, and not pairs of photos, as the sample" in page
    assert "brief.pdf" in page


def test_the_workflow_loads_without_the_libraries_of_its_jobs():
    code = "import evenface.workflow.session, json, sys; print(json.dumps([*sys.modules]))"
    path = {"PYTHONPATH": str(ROOT / "workflow_scripts")}
    modules = subprocess.check_output([sys.executable, "-c", code], env=environment() | path)
    assert not {"pandas", "scipy", "sklearn", "torch"} & {*json.loads(modules)}


@pytest.mark.parametrize(
    ("files", "skipped"),
    [
        ([], False),
        (["a.env_setup_done"], True),
        (["a.env_setup_done", "a.linux-64.pin.txt"], False),
    ],
)
def test_conda_is_questioned_until_an_environment_is_built(tmp_path, monkeypatch, files, skipped):
    from snakemake.deployment import conda

    assert "pin_file" in vars(conda.Env)
    monkeypatch.setattr(conda, "Env", type("Env", (conda.Env,), {}))
    assert conda.get_env_setup_done_flag_file(tmp_path / "a").name == "a.env_setup_done"
    for name in files:
        (tmp_path / name).touch()
    workflow = SimpleNamespace(persistence=SimpleNamespace(conda_env_path=tmp_path))
    internals.skip_conda_checks(workflow, tmp_path)
    assert ("pin_file" in vars(conda.Env)) == skipped


def test_the_post_deploy_script_finds_its_environment_under_a_path_with_a_space(
    tmp_path, monkeypatch
):
    from snakemake.deployment import conda

    monkeypatch.setattr(conda, "Env", type("Env", (conda.Env,), {}))
    address = tmp_path / "My projects" / "env"
    (address / "bin").mkdir(parents=True)
    (address / "bin" / "python").write_text('#!/bin/sh\necho "$@" > "$0.called"\n')
    (address / "bin" / "python").chmod(0o755)
    script = Path(f"{address}.post-deploy.sh")
    script.write_text(Path(local_jobs.STATISTICS).with_name("networks.post-deploy.sh").read_text())
    tool = SimpleNamespace(bin_path=lambda: str(tmp_path / "My conda"))
    tool.shellcmd = lambda *given: conda.Conda.shellcmd(tool, *given)
    environment = SimpleNamespace(conda=tool, address=str(address))
    internals.quote_post_deploy_scripts()
    conda.Env.execute_deployment_script(environment, "networks.yaml", str(script))
    assert "pip install --quiet --no-deps" in (address / "bin" / "python.called").read_text()


def test_the_environment_that_is_expected_is_the_one_that_jobs_get(workflow, tmp_path, monkeypatch):
    from snakemake.deployment import conda

    file, prefix = local_jobs.STATISTICS, tmp_path / "envs"
    for name in "base/conda-meta/history", "base/bin/activate", "base/bin/conda":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch(0o700)
    monkeypatch.setenv("PATH", str(tmp_path / "base" / "bin"))
    monkeypatch.setattr(conda, "Conda", lambda **_: SimpleNamespace(platform="linux-64"))
    workflow.deployment_settings = DeploymentSettings({DeploymentMethod.CONDA}, conda_prefix=prefix)
    monkeypatch.setattr(workflow.output_settings, "enable_file_logging", True)
    address = Path(conda.Env(workflow, file, envs_dir=str(prefix)).address)
    address.mkdir(parents=True)
    assert internals.expected_activation(workflow, file) is None  # it is still being built
    conda.get_env_setup_done_flag_file(address).touch()
    activated = internals.expected_activation(workflow, file)
    assert activated("job") == f"source {tmp_path}/base/bin/activate {address}; job"
    monkeypatch.setattr(workflow.output_settings, "dryrun", True)
    assert internals.expected_activation(workflow, file) is None
