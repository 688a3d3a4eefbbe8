"""What a run prints: its stages in place of Snakemake's lines on each job, failures, the verdict.

`Progress` is a handler of Snakemake's interface for logger plug-ins, and goes by each record's
event and level. The Snakefile attaches it, since `--logger` finds only installed packages and a
checkout is none. All lines are plain and none is redrawn, since jobs print between them and they
may go to a file. Snakemake's own log file keeps every message.
"""

import logging
import re
import shutil
import sys
import textwrap
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

from evenface.report.summary_file import Outcome, read_outcome
from evenface.util.names import EXTERNAL
from evenface.util.wording import QUESTIONS
from evenface.workflow.interrupts import interrupted
from evenface.workflow.plan import Plan
from evenface.workflow.schedule import Schedule
from evenface.workflow.snakemake_internals import DagJob, builds_environment, opens_a_run

STAGES = {
    "Preparing": ("fetch_weights", "fetch_backbone", "check_cuda", "make_photos", "paint"),
    "Finding faces": ("detect", "list_faces", "list_conditions"),
    "Calling your system": ("call_embed", "call_compare"),
    "Embedding": ("embed", "gather_embeddings", "import_embeddings"),
    "Scoring pairs": ("make_pairs", "score", "check_thresholds"),
    "Fitting calibrators": ("calibrate", "ship"),
    "Measuring errors": ("analyse", "analyse_log"),
    "Facial hair": ("train", "evaluate_classifier", "score_beards", "beard_areas", "beard_fmr"),
}
"""The steps of each stage. All others belong to the last one."""
REPORT = "Writing the report"
SECONDS_APART = {True: 5, False: 60}
"""Between two lines on stages that are under way: on a terminal, and in a file."""


class Progress(LogHandlerBase):
    """Prints the stages, and keeps what is routine from Snakemake's own handler, `terminal`."""

    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    def __init__(
        self,
        schedule: Schedule,
        terminal: logging.StreamHandler,
        jobs_of_dag: Callable[[], list[DagJob]],
    ) -> None:
        logging.Handler.__init__(self)
        self.plan, self.stream, self.jobs_of_dag = schedule.plan, terminal.stream, jobs_of_dag
        self.stages = {rule.step.rule: self._stage(rule.step.module) for rule in schedule.rules}
        self.began = self.last_line = time.monotonic()
        self.total: Counter[str] = Counter()
        self.done: Counter[str] = Counter()
        self.started: dict[int, str] = {}
        """The stage of each job that has started."""
        self.active = self.gate_fails = self.failed = False
        self.clear_up: Callable[[], None] | None = None
        terminal.addFilter(self.shows)

    def activate(self, clear_up: Callable[[], None]) -> None:
        """Start to speak, since jobs are to run. If none does, `clear_up` precedes the verdict."""
        self.active, self.clear_up = True, clear_up

    def is_news(self, record: logging.LogRecord) -> bool:
        """An interrupted run's jobs fail, and so does a gate, through no fault of the workflow."""
        return not (interrupted.is_set() or (self.gate_fails and not self.failed))

    def shows(self, record: logging.LogRecord) -> bool:
        """Tell whether Snakemake's own handler is to print a record."""
        if record.levelno > logging.INFO:
            return self.is_news(record)
        return builds_environment(record) if self.active else not opens_a_run(record)

    def emit(self, record: logging.LogRecord) -> None:
        if not self.active:
            return
        event = vars(record)
        match event.get("event"):
            case LogEvent.RUN_INFO if "stats" in event:
                self._plan(event["stats"])
            case LogEvent.JOB_INFO if event["rule_name"] in self.stages:
                self._start(event["jobid"], event["rule_name"])
            case LogEvent.JOB_FINISHED if event["job_id"] in self.started:
                self._finish(self.started[event["job_id"]])
            case _ if record.levelno >= logging.ERROR and not self.gate_fails:
                self.failed = True

    def close(self) -> None:
        """Snakemake closes its handlers last of all. With nothing to do, it has called no hook."""
        jobs = self.jobs_of_dag() if self.active and not self.failed and not self.total else []
        if jobs and self.clear_up and not any(job.must_run for job in jobs):
            self.clear_up()
            self._print("Nothing to be done: the results are up to date.")
            self.end(succeeded=True)
        self.active = False
        super().close()

    def end(self, succeeded: bool) -> None:
        """Say what came of the run: the verdict, if this run's target holds the report."""
        if interrupted.is_set():
            return
        if succeeded or (self.gate_fails and not self.failed):
            summary = f"{self.plan.results}/summary.json"
            reported = any(summary in job.outputs for job in self.jobs_of_dag())
            folder = f"The results are in {self.plan.results}/"
            self._print("", verdict(self.plan) if reported else folder)
        else:
            self._print("Snakemake's own log is in .snakemake/log/.")

    def _stage(self, step: str) -> str:
        if step == "list_faces" and not any(one.detector for one in self.plan.datasets.values()):
            step = "import_embeddings"  # it only lists the rows of the user's table
        return next((stage for stage, steps in STAGES.items() if step in steps), REPORT)

    def _plan(self, jobs: Mapping[str, int]) -> None:
        for rule in jobs.keys() & self.stages.keys():
            self.total[self.stages[rule]] += jobs[rule]
        stages = ", ".join(stage.lower() for stage in (*STAGES, REPORT) if self.total[stage])
        self._print(f"Running {_jobs(self.total.total())}: {stages}.")

    def _start(self, job: int, rule: str) -> None:
        stage = self.stages[rule]
        if stage not in self.started.values():
            self._line(stage, f"started, {_jobs(self.total[stage])}")
        self.started[job] = stage
        if rule == "gate":  # it follows all other jobs, so a retry has mended any that failed
            self.gate_fails, self.failed = gate_fails(self.plan), False

    def _finish(self, stage: str) -> None:
        self.done[stage] += 1
        if self.done[stage] == self.total[stage]:
            self._line(stage, "done")
        elif time.monotonic() - self.last_line >= SECONDS_APART[self.stream.isatty()]:
            self._line(stage, f"{self.done[stage]} of {self.total[stage]}")

    def _line(self, stage: str, state: str) -> None:
        self.last_line = time.monotonic()
        minutes, seconds = divmod(int(self.last_line - self.began), 60)
        total = str(self.total.total())
        count = f"{self.done.total():{len(total)}}/{total}"
        self._print(f"[{minutes // 60}:{minutes % 60:02}:{seconds:02}  {count}] {stage}: {state}")

    def _print(self, *lines: str) -> None:
        print(*lines, sep="\n", file=self.stream, flush=True)


def _jobs(count: int) -> str:
    return "1 job" if count == 1 else f"{count:,} jobs"


CAUSE = re.compile(
    r"^(?:evenface|slurmstepd\S*|[\w.]+(?:Error|Exception)): .+|^.* (?:Killed|Segmentation fault)",
    re.MULTILINE,
)


class Failures(logging.Handler):
    """Reads the events of Snakemake's logger. A local job has already printed its cause."""

    def __init__(self, on_cluster: bool, shows: Callable[[logging.LogRecord], bool] = bool) -> None:
        super().__init__()
        self.on_cluster = on_cluster
        self.addFilter(shows)

    def emit(self, record: logging.LogRecord) -> None:
        event = vars(record)
        if event.get("event") == "group_error":
            name, logs = f"group {event['groupid']}", event["aux_logs"]
        elif event.get("event") == "job_error" and not event["indent"]:  # or its group has told
            name, logs = f"rule {event['rule_name']}", event["log"]
        else:
            return
        causes = [event["rule_msg"]] if event.get("rule_msg") else []
        for log in logs if self.on_cluster else ():
            with suppress(OSError):  # a job that never started has no log
                causes += CAUSE.findall(Path(log).read_text(errors="replace"))
        lines = [f"evenface: a job of the {name} failed.", *dict.fromkeys(causes)]
        print(*lines, *(f"Log: {log}" for log in logs), sep="\n    ", file=sys.stderr)


PAGES = {
    "Report": "report.html",
    "Brief": "brief.pdf",
    "Explorer": "explore.html",
}
WIDEST, MARGIN = 100, 16


def gate_fails(plan: Plan) -> bool:
    """Tell whether the summary holds a gate that failed."""
    return _outcome(plan).gate_passed is False


def verdict(plan: Plan) -> str:
    """Return the answers on the study that leads the report, the gate's result, and the paths."""
    outcome = _outcome(plan)
    rows = [("Note", warning) for warning in outcome.warnings]
    if study := outcome.leading:
        if study.choice:
            rows.append(("Choice", study.choice))
        if outcome.study_count > 1:
            name = study.dataset if study.model == EXTERNAL else f"{study.model} on {study.dataset}"
            rows.append(("Study", f"{name}. The report has {outcome.study_count - 1} more."))
        rows += [("Warning", text) for text in outcome.study_warnings]
        rows += [(label, study.answers[key]) for key, label in QUESTIONS.items()]
    if outcome.gate_passed is not None:
        rows.append(("Gate", outcome.gate_text))
    width = min(shutil.get_terminal_size((WIDEST, 0)).columns, WIDEST)
    lines = [_wrapped(label, text, max(width, 3 * MARGIN)) for label, text in rows]
    files = {label: plan.results / name for label, name in PAGES.items()}
    paths = [f"{label:{MARGIN}}{file}" for label, file in files.items() if file.exists()]
    if plan.config.report.anonymised:
        paths.append(f"{'Private':{MARGIN}}{plan.results / 'pseudonyms.csv'} says who is who")
    return "\n".join([*lines, *[""] * bool(lines), *paths])


def _outcome(plan: Plan) -> Outcome:
    return read_outcome(plan.results / "summary.json")


def _wrapped(label: str, text: str, width: int) -> str:
    indents = f"{label:{MARGIN}}", " " * MARGIN
    return textwrap.TextWrapper(width, *indents, break_on_hyphens=False).fill(text)
