"""One invocation of Snakemake: what the Snakefile calls as it loads, and around the jobs."""

import atexit
import gc
import logging
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from evenface.callers.environment import note_user_environment
from evenface.config.load import check_config, load_config
from evenface.config.settings import Config
from evenface.errors import InputError, without_traceback
from evenface.util import extras
from evenface.util.files import remove_written
from evenface.workflow import (
    interrupts,
    job_settings,
    local_jobs,
    lock,
    ownership,
    resources,
    slurm,
    stale_verdict,
)
from evenface.workflow import snakemake_internals as internals
from evenface.workflow.job import Job
from evenface.workflow.location import WORKFLOW, default_config, keep_caches_writable
from evenface.workflow.plan import Plan
from evenface.workflow.planning import Planning
from evenface.workflow.run import Run
from evenface.workflow.terminal import Failures, Progress


class Session:
    """Plans the run in the main process. A job's own Snakemake only reads that plan.

    Args:
        workflow: Snakemake's, of the Snakefile.
        config: Snakemake's too. Only a `module` takes it, since it merges files and guesses types.
    """

    @without_traceback("reading the config and its data sets")
    def __init__(self, workflow: Any, config: Mapping[str, Any], logger: logging.Logger) -> None:
        self.workflow, self.logger = workflow, logger
        self.invocation = asked = internals.invocation(workflow)
        self.files = [] if asked.embedded else asked.config_files
        self.overrides = config if asked.embedded else asked.overrides
        self.gpus, self.servers = resources.LocalGpus(), local_jobs.Servers()
        self.missing: set[str] = set()
        """The inputs that a dry run has not written, of which Snakemake must not hear."""
        self.progress: Progress | None = None
        if asked.main_process:
            self.plan = self._make_plan()
        else:
            results = Path(self._config().results_dir)
            lock.claim_for_job(results)
            self.plan = Plan.load(results)
            self._protect_files()
        resources.choose_builds(self.plan)
        if asked.on_cluster_node:
            slurm.keep_config_for_srun()

    def _config(self) -> Config:
        if self.invocation.embedded:
            return check_config(self.overrides)
        self.files = self.files or [default_config(WORKFLOW / "config.yaml")]
        return load_config(self.files, self.overrides)

    def _make_plan(self) -> Plan:
        if not self.invocation.embedded:
            interrupts.end_on_signals()
            atexit.register(gc.freeze)  # or Python ends by searching all of Snakemake for cycles
        note_user_environment()
        if not self.invocation.embedded:
            resources.put_environments_first()
        keep_caches_writable()
        with self._withdrawing_pass_if_refused():
            config = self._config()
            self._start_server_early()
            self.planning = Planning(config)
        return self.planning.plan

    def _start_server_early(self) -> None:
        wanted = local_jobs.are_forked() and not self.invocation.embedded
        if activated := wanted and internals.expected_activation(
            self.workflow, local_jobs.STATISTICS
        ):
            self.servers.start_early(activated)

    @contextmanager
    def _withdrawing_pass_if_refused(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            if not self.invocation.dry_run:
                stale_verdict.after_refusal(self.files, self.overrides)
            raise

    def _protect_files(self) -> None:
        """A module leaves the umask alone, which the other Snakefile's jobs would inherit."""
        if not self.invocation.embedded:
            ownership.protect_files(self.plan.results)

    def resources(self, rule: str) -> dict[str, Any]:
        """Return a rule's `resources`, each a function of the wildcards and the attempt."""

        def resource(name: str) -> Callable[[Mapping[str, str], int], int]:
            def amount(wildcards: Mapping[str, str], attempt: int) -> int:
                job = Job.of(self.plan, wildcards)
                if name == "gpu" and self.gpus.held_by(rule, job):
                    return 1
                return resources.needs(rule, job, attempt)[name]

            return amount

        return {name: resource(name) for name in ("mem_mb", "runtime", "gpu")} | {"turn": 1}

    @without_traceback("planning the jobs")
    def schedule(self, rules: Any, targets: Iterable[str]) -> None:
        """Work out every job that the targets need, once all the rules are declared."""
        if not self.invocation.main_process:
            return
        with self._withdrawing_pass_if_refused():
            self.run = Run(self.planning, internals.declared_rules(rules), targets)
            self._check_libraries()
        terminal = internals.usual_terminal(self.workflow, self.logger)
        if terminal and not (self.invocation.embedded or self.invocation.dry_run):
            self.progress = Progress(
                self.run, terminal, partial(internals.jobs_of_dag, self.workflow)
            )
            self.logger.addHandler(self.progress)
        if not internals.around_dag(self.workflow, self._before_dag, self._check_targets):
            self._begin(executes=not self.invocation.dry_run)

    def _check_libraries(self) -> None:
        """Refuse jobs that run networks, if they will use this Python and it lacks the means."""
        same_python = Path(shutil.which("python") or "").parent == Path(sys.executable).parent
        if internals.deploys_software(self.workflow) or not same_python:
            return
        jobs = [planned for planned in self.run if Path(planned.environment).stem == "networks"]
        for planned in jobs:
            if purpose := job_settings.use_of_torch(planned.step.rule, planned.job):
                extras.require(extras.TORCH, purpose)
        if any(planned.step.rule == "detect" for planned in jobs):
            extras.require(extras.PHOTOS, "A study of photos", "onnx")

    @without_traceback("starting the run")
    def _before_dag(self) -> None:
        executes = internals.executes(self.workflow)
        if not executes or internals.submits(self.workflow):
            self.servers.discard_early()
        if not self.invocation.embedded:
            internals.skip_conda_checks(self.workflow, WORKFLOW / "envs")
            internals.quote_post_deploy_scripts()
        internals.regroup(self.workflow, partial(slurm.short_groups, self.run))
        if internals.submits(self.workflow):
            # The plug-in runs a group's jobs one at a time, so it needs the sum of their times.
            internals.limit(self.workflow, "turn", 1, per_submission=True)
            if executes:
                resources.before_submitting(self.plan)
                internals.choose_status_command(self.workflow, slurm.status_command)
        else:
            cores, slots = (internals.limit_of(self.workflow, name) for name in ("_cores", "gpu"))
            self.gpus.find(self.plan, cores or 1, slots)
            if self.gpus.slots:
                internals.limit(self.workflow, "gpu", self.gpus.slots)
        self._begin(executes)

    def _begin(self, executes: bool) -> None:
        """Write what the jobs read if they are to run, and see that those out of date do."""
        results = self.plan.results
        with ownership.keeping_umask():
            outdated = [f"{results}/{file}" for file in self.run.begin(executes)]
        unwritten = (f"{results}/{file}" for file in self.run.unwritten)
        self.missing = {file for file in unwritten if not Path(file).exists()}
        if not internals.force(self.workflow, outdated) and executes:
            for file in outdated:
                remove_written(Path(file))
        if executes:
            self._protect_files()
            self.gpus.offer()
            atexit.register(self.run.end)  # no hook is called in a module, or with nothing to do
            if self.progress:
                self.progress.activate(self.run.end)

    @without_traceback("starting the run")
    def _check_targets(self) -> None:
        planned = {f"{self.plan.results}/{file}" for file in self.run.writers}
        for job in internals.jobs_of_dag(self.workflow):
            if job.outputs[0] not in planned and not self.invocation.embedded:
                raise InputError(f"No job of this config writes {job.outputs[0]}.")

    def start_jobs(self) -> None:
        """Take over signals and failures, and let local jobs share their start of Python."""
        if not self.invocation.main_process:
            return
        interrupts.end_on_signals()
        on_cluster = internals.submits(self.workflow)
        self.logger.addHandler(
            Failures(on_cluster, self.progress.is_news if self.progress else bool)
        )
        if not on_cluster and local_jobs.are_forked():
            internals.run_jobs_with(self.workflow, partial(self.servers.runner, self.run))

    def end(self, succeeded: bool) -> None:
        """Clear up, and say what came of the run."""
        if self.invocation.main_process:
            self.run.end()
            if self.progress:
                self.progress.end(succeeded)
