"""What reaches the terminal, given the records that Snakemake's logger sends."""

import io
import logging
from types import SimpleNamespace

import pytest
from snakemake.logging import LoggerManager
from snakemake.settings.enums import Quietness
from snakemake.settings.types import OutputSettings
from snakemake_interface_logger_plugins.common import LogEvent

from evenface.config.load import check_config
from evenface.workflow.plan import Plan
from evenface.workflow.snakemake_internals import usual_terminal
from evenface.workflow.terminal import Progress


def terminal_of(quiet=("rules", "host"), verbose=False):
    asked = OutputSettings(quiet={*map(Quietness.parse_choice, quiet)}, verbose=verbose)
    LoggerManager(logger := logging.Logger("snakemake"), asked)
    return logger, usual_terminal(SimpleNamespace(output_settings=asked), logger)


def printed(tmp_path, fails=False, events=()):
    """Return what Snakemake's own handler and ours print of a run of one job."""
    logger, terminal = terminal_of()
    terminal.setStream(stream := io.StringIO())
    steps = [SimpleNamespace(rule=name, module=name) for name in ("embed", "gate")]
    rules = [SimpleNamespace(step=step) for step in steps]
    config = check_config({"results_dir": str(tmp_path), "datasets": {"d": {"format": "demo"}}})
    schedule = SimpleNamespace(plan=Plan(config, {}), rules=rules)
    logger.addHandler(progress := Progress(schedule, terminal, list))
    progress.activate(lambda: None)
    logger.handle(logging.LogRecord("", logging.INFO, "conda.py", 0, "Erstelle Umgebung", (), None))
    logger.info("Job stats:", extra={"event": LogEvent.RUN_INFO, "stats": {"embed": 1, "all": 1}})
    logger.info("Any words of routine")
    logger.warning("Your conda is odd.")
    for level, event in events:
        logger.log(level, "An event", extra=event)
    if fails:
        logger.error("RuleException: it broke", extra={"event": LogEvent.ERROR})
    progress.end(succeeded=not fails)
    return stream.getvalue()


def test_routine_lines_go_and_the_others_stay(tmp_path):
    assert printed(tmp_path).splitlines() == [
        "Erstelle Umgebung",
        "Running 1 job: embedding.",
        "Your conda is odd.",
        "",
        f"The results are in {tmp_path}/",
    ]


def test_a_failure_keeps_its_error_and_its_log_and_gives_no_verdict(tmp_path):
    assert printed(tmp_path, fails=True).endswith(
        "it broke\nSnakemake's own log is in .snakemake/log/.\n"
    )


def test_a_job_that_a_retry_mended_does_not_hide_a_failed_gates_results(tmp_path, monkeypatch):
    monkeypatch.setattr("evenface.workflow.terminal.gate_fails", lambda plan: True)
    events = [
        (logging.ERROR, {"event": LogEvent.JOB_ERROR, "rule_name": "embed"}),
        (logging.INFO, {"event": LogEvent.JOB_INFO, "rule_name": "gate", "jobid": 2}),
        (logging.ERROR, {"event": LogEvent.JOB_ERROR, "rule_name": "gate"}),
    ]
    monkeypatch.setattr(logging.StreamHandler, "format", lambda _, record: str(record.msg))
    text = printed(tmp_path, fails=True, events=events)
    assert "The results are in" in text
    assert "it broke" not in text


@pytest.mark.parametrize("flag", [{"quiet": ["host"]}, {"verbose": True}])
def test_a_flag_brings_back_snakemakes_own_output(flag):
    assert terminal_of(**flag)[1] is None
