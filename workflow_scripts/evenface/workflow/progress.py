"""A run's stages on the terminal, in place of Snakemake's lines on each job.

All lines are plain and none is redrawn, since jobs print between them and they may go to a file.
Only messages that are known to be routine are hidden. Snakemake's own log file keeps them all.
"""

import logging
import time
from collections import Counter
from collections.abc import Mapping
from typing import Any, TextIO

from evenface.workflow import ending
from evenface.workflow.declare import RULES
from evenface.workflow.plan import Plan

STEPS = {
    "Preparing": ("weights", "fetch_backbone", "check_cuda", "make_photos", "paint"),
    "Finding faces": ("detect", "faces", "list_conditions"),
    "Embedding": ("embed", "gather_embeddings", "import_embeddings"),
    "Scoring pairs": ("pairs", "score"),
    "Fitting calibrators": ("calibrate", "ship"),
    "Measuring errors": ("analyse",),
    "Facial hair": ("train", "evaluate_classifier", "score_beards", "beard_areas", "beard_fmr"),
}
"""The steps of each stage. All others belong to the last one."""
REPORT = "Writing the report"
PROFILE_QUIET = {"RULES", "HOST"}
"""What profiles/default sets. Any other `--quiet` asks for Snakemake's own output."""
SECONDS_APART = {True: 5, False: 60}
"""Between two lines on stages that are under way: on a terminal, and in a file."""

ROUTINE_EVENTS = ("run_info", "resources_info", "job_started", "job_finished", "progress")
NOTHING_TO_DO = "Nothing to be done"
ROUTINE = (
    *("Assuming unrestricted", "Building DAG", "Using shell", "Conda environments: ignored"),
    *("Select jobs", "Activating conda environment", "Touching output file", "Elapsed time"),
    *("Group jobs: inactive", "Job rate limit", NOTHING_TO_DO),
)
OF_GATE = ("/logs/gate.log", "The step gate ended")
"""In the error of a shell command, and of a forked job."""
AFTER_FAILURE = ("Shutting down", "Will exit after", "Exiting because", "WorkflowError:\nAt least")


def executes(workflow: Any) -> bool:
    """Tell whether jobs will run. Snakemake knows that only after it has read the Snakefile."""
    return bool(workflow.executor_plugin) and not (workflow.dryrun or workflow.touch)


class Progress(logging.Handler):
    """Follows the events of Snakemake's logger, and says which of them the terminal shows."""

    def __init__(self, workflow: Any, plan: Plan, logger: logging.Logger) -> None:
        super().__init__()
        self.workflow, self.plan = workflow, plan
        self.began = self.last_line = time.monotonic()
        self.total: Counter[str] = Counter()
        self.done: Counter[str] = Counter()
        self.rules: dict[int, str] = {}
        """The rule of each job that has started."""
        self.gate_fails = self.jobs_failed = False
        asked = workflow.output_settings
        usual = {one.name for one in asked.quiet or ()} == PROFILE_QUIET and not asked.verbose
        # A logger plug-in may have taken the place of this handler.
        terminal: Any = next((h for h in logger.handlers if h.name == "DefaultStreamHandler"), None)
        self.wanted = bool(terminal and usual and workflow.is_main_process)
        if self.wanted:
            self.stream: TextIO = terminal.stream
            terminal.addFilter(self.shows)
            logger.addHandler(self)

    @property
    def active(self) -> bool:
        """Whether it speaks."""
        return self.wanted and executes(self.workflow)

    def shows(self, record: logging.LogRecord) -> bool:
        """Hide what is routine. A gate that fails is a result, and no fault of the workflow."""
        event, text = vars(record), str(record.msg)
        if text.startswith(ROUTINE[0]):  # a run's first line, which a dry run lacks
            return False
        if not self.active:
            return True
        if self.gate_fails and not self.jobs_failed:
            of_gate = event.get("rule_name") == "gate" or any(sign in text for sign in OF_GATE)
            if of_gate or text.startswith(AFTER_FAILURE):
                return False
        if text.startswith("Complete log"):
            return self.jobs_failed
        routine = event.get("event") in ROUTINE_EVENTS or text.startswith(ROUTINE)
        return not routine or record.levelno > logging.INFO

    def emit(self, record: logging.LogRecord) -> None:
        if not self.active:
            return
        event = vars(record)
        match event.get("event"):
            case "run_info" if "stats" in event:
                self._plan(event["stats"])
            case "job_info" if event["rule_name"] in RULES:
                self._start(event["jobid"], event["rule_name"])
            case "job_finished" if event["job_id"] in self.rules:
                self._finish(self._stage(self.rules[event["job_id"]]))
            case "job_error" | "group_error":
                self.jobs_failed |= not (self.gate_fails and event.get("rule_name") == "gate")
            case None if str(record.msg).startswith(NOTHING_TO_DO):
                self._print(f"{NOTHING_TO_DO}: the results are up to date.")
                self.end(succeeded=True)

    def end(self, succeeded: bool) -> None:
        """Say what came of the run: the verdict, if this run's target holds the report."""
        if not self.active:
            return
        if succeeded or (self.gate_fails and not self.jobs_failed):
            reported = any(job.rule.name == "write_report" for job in self.workflow.dag.jobs)
            folder = f"The results are in {self.plan.results}/"
            self._print("", ending.verdict(self.plan) if reported else folder)
        else:
            self.jobs_failed = True

    def _stage(self, rule: str) -> str:
        step = RULES[rule].step or rule
        if step == "faces" and not any(one.detector for one in self.plan.datasets.values()):
            step = "import_embeddings"  # it only lists the rows of the user's table
        return next((stage for stage, steps in STEPS.items() if step in steps), REPORT)

    def _plan(self, jobs: Mapping[str, int]) -> None:
        for rule in jobs.keys() & RULES.keys():
            self.total[self._stage(rule)] += jobs[rule]
        stages = ", ".join(stage.lower() for stage in (*STEPS, REPORT) if self.total[stage])
        self._print(f"Running {_jobs(self.total.total())}: {stages}.")

    def _start(self, job: int, rule: str) -> None:
        stage = self._stage(rule)
        if stage not in map(self._stage, set(self.rules.values())):
            self._line(stage, f"started, {_jobs(self.total[stage])}")
        self.rules[job] = rule
        if rule == "gate":  # it follows all other jobs, so a retry has mended any that failed
            self.gate_fails, self.jobs_failed = ending.gate_fails(self.plan), False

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
    return f"{count:,} job{'s' * (count != 1)}"
