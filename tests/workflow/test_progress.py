"""What reaches the terminal, given the records that Snakemake's logger sends."""

import io
import logging
from types import SimpleNamespace

import pytest
from snakemake.logging import LoggerManager
from snakemake.settings.enums import Quietness
from snakemake.settings.types import OutputSettings
from snakemake_interface_logger_plugins.common import LogEvent

from evenface.workflow import (
    ending,
    schedule,  # noqa: F401 - it enters the rules
)
from evenface.workflow.plan import Plan
from evenface.workflow.progress import Progress

CONDA = "Activating conda environment: .snakemake/conda/0123"


def printed(tmp_path, quiet=("rules", "host"), verbose=False, dryrun=False, fails=False, events=()):
    """Return what Snakemake's own handler and ours print of a run of one job."""
    asked = OutputSettings(quiet={*map(Quietness.parse_choice, quiet)}, verbose=verbose)
    logger = logging.Logger("snakemake")
    LoggerManager(logger, asked)
    logger.handlers[0].setStream(stream := io.StringIO())
    workflow = SimpleNamespace(output_settings=asked, is_main_process=True, executor_plugin=True)
    workflow.dryrun, workflow.touch, workflow.dag = dryrun, False, SimpleNamespace(jobs=[])
    progress = Progress(workflow, Plan({"results_dir": str(tmp_path)}, {}), logger)
    logger.info("Creating conda environment envs/statistics.yaml...")
    logger.info("Job stats:", extra={"event": LogEvent.RUN_INFO, "stats": {"embed": 1, "all": 1}})
    logger.info(CONDA)
    logger.warning("Your conda is odd.")
    for event in events:
        logger.info("An event", extra=event)
    if fails:
        logger.error("RuleException: it broke", extra={"event": LogEvent.ERROR})
    progress.end(succeeded=not fails)
    logger.info("Complete log(s): here")
    return stream.getvalue()


def test_routine_lines_go_and_the_others_stay(tmp_path):
    assert printed(tmp_path).splitlines() == [
        "Creating conda environment envs/statistics.yaml...",
        "Running 1 job: embedding.",
        "Your conda is odd.",
        "",
        f"The results are in {tmp_path}/",
    ]


def test_a_failure_keeps_its_error_and_its_log_and_gives_no_verdict(tmp_path):
    assert printed(tmp_path, fails=True).endswith("it broke\nComplete log(s): here\n")


def test_a_job_that_a_retry_mended_does_not_hide_a_failed_gates_results(tmp_path, monkeypatch):
    monkeypatch.setattr(ending, "gate_fails", lambda plan: True)
    monkeypatch.setattr(logging.StreamHandler, "format", lambda _, record: str(record.msg))
    events = [
        {"event": LogEvent.JOB_ERROR, "rule_name": "embed"},
        {"event": LogEvent.JOB_INFO, "rule_name": "gate", "jobid": 2},
        {"event": LogEvent.JOB_ERROR, "rule_name": "gate"},
    ]
    assert "The results are in" in printed(tmp_path, fails=True, events=events)


@pytest.mark.parametrize("flag", [{"quiet": ["host"]}, {"verbose": True}, {"dryrun": True}])
def test_a_flag_brings_back_snakemakes_own_output(tmp_path, flag):
    text = printed(tmp_path, **flag)
    assert CONDA in text
    assert "Job stats:" in text
    assert "Running" not in text
