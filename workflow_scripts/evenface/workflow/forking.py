"""Has Snakemake fork a local run's jobs from a `warm.Server`, in place of their shell command."""

import atexit
import inspect
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from psutil import NoSuchProcess
from snakemake.benchmark import BenchmarkRecord, benchmarked
from snakemake.deployment.conda import Conda
from snakemake.exceptions import WorkflowError
from snakemake.settings.types import DeploymentMethod

from evenface.workflow.declare import RULES, value_at
from evenface.workflow.schedule import Schedule
from evenface.workflow.warm import Server, variables_of

SWITCH = "EVENFACE_FRESH_JOBS"


def fork_jobs(workflow: Any, schedule: Schedule) -> None:
    """Start a server for each environment that the run needs, and send the rules' jobs there.

    Other systems than Linux keep the shell command: macOS's own libraries do not survive a fork.
    """
    if sys.platform != "linux" or os.environ.get(SWITCH, "0") not in ("", "0"):
        return

    def described(name: str, wildcards: Mapping[str, str]) -> tuple[str, list[str]]:
        """Return a job's environment, and what it is known to import."""
        rule, at = RULES[name], replace(schedule.everything, wildcards=dict(wildcards.items()))
        named = (module for module in value_at(rule.imports, at) if not module.endswith("/"))
        modules = [f"evenface.steps.{rule.step or name}", "pyarrow.dataset", *named]
        return value_at(rule.environment, at), modules

    def run(signature: inspect.Signature, *given: object) -> None:
        job = SimpleNamespace(**signature.bind(*given).arguments)
        environment, modules = described(job.rule, job.wildcards)
        arguments = [str(schedule.plan.results), *job.params.job, str(job.threads)]
        threads = 1 if RULES[job.rule].forks else job.threads
        variables, record = variables_of(threads, job.resources.get("tmpdir")), job.bench_record
        ended = servers[environment].run(
            arguments, Path(job.log[0]), modules, variables, partial(_sampled, record)
        )
        if ended.status:
            raise WorkflowError(f"The step {arguments[1]} ended with status {ended.status}.")
        # Many jobs end between two of Snakemake's samples.
        record.running_time, record.cpu_time = ended.seconds, ended.cpu_seconds
        record.max_rss = max(record.max_rss or 0, ended.peak_mb)
        record.cpu_usage, record.data_collected = 100 * ended.cpu_seconds, True

    examples: dict[str, Any] = {}
    ahead: dict[str, list[str]] = {}
    for job in chain.from_iterable(workflow.dag.toposorted({*workflow.dag.needrun_jobs()})):
        if job.rule.name in RULES:
            environment, modules = described(job.rule.name, job.wildcards)
            examples[environment] = job
            ahead.setdefault(environment, []).extend(modules)
    servers = {name: Server(_activation(workflow, examples[name]), ahead[name]) for name in ahead}
    for server in servers.values():
        atexit.register(server.close)
    workflow.scheduler.job_rate_limiter = None  # its timer holds up the end of a run by a second
    for rule in map(workflow.get_rule, RULES):
        rule.run_func = partial(run, inspect.signature(rule.run_func))


def _activation(workflow: Any, job: Any) -> Callable[[str], str]:
    if DeploymentMethod.CONDA not in workflow.deployment_settings.deployment_method:
        return str
    return partial(Conda(prefix_path=workflow.conda_base_path).shellcmd, job.conda_env.address)


@contextmanager
def _sampled(record: BenchmarkRecord, process: int) -> Iterator[None]:
    with ExitStack() as stack:
        with suppress(NoSuchProcess):  # it has ended already
            stack.enter_context(benchmarked(process, record, interval=5))
        yield
