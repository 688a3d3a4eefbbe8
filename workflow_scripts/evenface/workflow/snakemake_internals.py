"""Every use of what Snakemake does not promise to keep. The tests have one for each.

A later Snakemake may lack one. The fork server and the quiet output then fall away, and results
that are out of date are deleted and not forced. If the run could not stay right, it stops.
"""

import inspect
import logging
import shlex
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from evenface.errors import InputError
from evenface.workflow.fork_server import Activation, Ending
from evenface.workflow.params import Step
from evenface.workflow.schedule import Rule

GONE = AttributeError, ImportError, KeyError, TypeError
"""What the use of a name or a signature that has changed raises."""


@contextmanager
def needed() -> Iterator[None]:
    """Stop with a message if the block meets a Snakemake that it does not know."""
    try:
        yield
    except GONE as error:
        raise InputError(
            f"This version of Snakemake lacks something that evenface needs ({error}). Install "
            "snakemake==9.27.2, or use `make run`."
        ) from error


class Invocation(NamedTuple):
    """How Snakemake was started."""

    config_files: list[Path]
    overrides: Mapping[str, Any]
    """What `--config` gave."""
    main_process: bool
    """Otherwise it is a job's own Snakemake, such as on a cluster's node."""
    on_cluster_node: bool
    dry_run: bool
    embedded: bool
    """Whether another Snakefile uses this one as a `module`."""


@needed()
def invocation(workflow: Any) -> Invocation:
    """Return what is known while the Snakefile is read."""
    return Invocation(
        list(workflow.overwrite_configfiles),
        dict(workflow.config_settings.config),
        workflow.is_main_process,
        workflow.remote_exec,
        workflow.output_settings.dryrun,
        embedded=not workflow.modifier.is_main_snakefile(),
    )


@needed()
def declared_rules(rules: Any) -> list[Rule]:
    """Return the rules that run a step, from the Snakefile's `rules`."""
    declared = []
    for proxy in rules._rules.values():
        params = dict(proxy.params.items())
        if isinstance(step := params.pop("step", None), Step):
            inputs, outputs = dict(proxy.input.items()), dict(proxy.output.items())
            matchers = [file.regex() for file in proxy.rule.output]
            declared.append(Rule(step, inputs, outputs, params, proxy.rule.conda_env, matchers))
    return declared


def around_dag(workflow: Any, before: Callable[[], None], after: Callable[[], None]) -> bool:
    """Call these as the DAG is built, when the executor is first known. Return whether it will."""
    build = getattr(workflow, "_build_dag", None)

    def build_between() -> None:
        assert build is not None
        before()
        build()
        after()

    if build:
        workflow._build_dag = build_between
    return bool(build)


@needed()
def executes(workflow: Any) -> bool:
    """Tell whether jobs will run, unlike under `--dry-run`, `--touch`, `--dag` and their kind."""
    return bool(workflow.executor_plugin) and not (workflow.dryrun or workflow.touch)


def deploys_software(workflow: Any) -> bool:
    """Tell whether jobs get an environment of their own, as under `--use-conda`, or may."""
    with suppress(*GONE):
        return bool(workflow.deployment_settings.deployment_method)
    return True


def force(workflow: Any, files: Collection[str]) -> bool:
    """Have the jobs that write these files run, if a target needs them. Tell if they will."""
    with suppress(*GONE):
        workflow.dag.forcefiles.update(files)
        return True
    return False


class DagJob(NamedTuple):
    """A job that the targets call for."""

    outputs: list[str]
    must_run: bool


def jobs_of_dag(workflow: Any) -> list[DagJob]:
    """Return the DAG's jobs that run a step, or none if that cannot be told."""
    with suppress(*GONE):
        ours = (job for job in workflow.dag.jobs if _step_of(job.rule))
        return [DagJob([*map(str, job.output)], workflow.dag.needrun(job)) for job in ours]
    return []


def _step_of(rule: Any) -> Step | None:
    step = rule.params.get("step")
    return step if isinstance(step, Step) else None


# Resources


@needed()
def submits(workflow: Any) -> bool:
    """Tell whether the executor is a cluster's, or a dry run stands in for one."""
    return bool(workflow.non_local_exec_or_dryrun)


@needed()
def regroup(workflow: Any, change: Callable[[Any, Any], dict[str, str]]) -> None:
    """Replace each rule's group by what `change` makes of the groups and their components."""
    settings = workflow.group_settings
    if settings.overwrite_groups:
        settings.overwrite_groups = change(settings.overwrite_groups, settings.group_components)


@needed()
def limit_of(workflow: Any, resource: str) -> Any:
    """Return how much of a resource the user allows, if they have said. Cores are `_cores`."""
    return workflow.global_resources.get(resource).value


@needed()
def limit(workflow: Any, resource: str, amount: int, per_submission: bool = False) -> None:
    """Allow so much of a resource, to the whole run or to each submission to a cluster."""
    workflow.register_resource(resource, amount)
    if per_submission:
        workflow.resource_scopes[resource] = "local"


def choose_status_command(workflow: Any, choose: Callable[[int], str]) -> None:
    """Replace the SLURM plug-in's default. `choose` is given the seconds before its first look."""
    settings = workflow.executor_settings
    if getattr(settings, "status_command", None) == "sacct":
        settings.status_command = choose(settings.init_seconds_before_status_checks)


# The terminal


def usual_terminal(workflow: Any, logger: logging.Logger) -> logging.StreamHandler | None:
    """Return Snakemake's own handler, unless the user has asked for other output or a logger."""
    with suppress(*GONE):
        asked = workflow.output_settings
        if {one.name for one in asked.quiet or ()} == {"RULES", "HOST"} and not asked.verbose:
            for handler in logger.handlers:
                if handler.name == "DefaultStreamHandler":
                    assert isinstance(handler, logging.StreamHandler)
                    return handler
    return None


def builds_environment(record: logging.LogRecord) -> bool:
    """Tell whether a message is from the set-up of a conda environment, which takes minutes."""
    return record.module == "conda"


def opens_a_run(record: logging.LogRecord) -> bool:
    """Tell whether a message comes before the DAG, and only when Snakemake is to execute it."""
    return record.funcName == "execute_workflow"


# The fork server


class LocalJob(NamedTuple):
    """What the fork server needs to run a job in place of its shell command."""

    step: Step
    wildcards: Mapping[str, str]
    command: list[str]
    threads: int
    log: Path
    tmpdir: str | None


class PendingJob(NamedTuple):
    """A job that is yet to run."""

    step: Step
    wildcards: Mapping[str, str]
    activated: Activation


def conda_base(workflow: Any) -> Path:
    """Return where conda is installed. Snakemake would ask `conda info`, which takes a second."""
    settings = workflow.deployment_settings
    if not settings.conda_base_path and (program := shutil.which("conda")):
        base = Path(program).resolve().parents[1]
        if (base / "conda-meta").is_dir() and (base / "bin" / "activate").is_file():
            settings.conda_base_path = base
    return Path(workflow.conda_base_path)


def skip_conda_checks(workflow: Any, environments: Path) -> None:
    """Spare a run the two seconds in which Snakemake questions conda, once it has done so before.

    It asks for the platform in order to look for pin files, and checks conda's set-up on the way.
    """
    with suppress(*GONE):
        from snakemake.deployment.conda import Env

        built = any(Path(workflow.persistence.conda_env_path).glob("*.env_setup_done"))
        if built and not any(environments.glob("*.pin.txt")):
            Env.pin_file = None


class _Quoted(str):
    """A path that is quoted for the shell wherever it is put into a command."""

    __slots__ = ()

    def __format__(self, spec: str) -> str:
        return shlex.quote(str(self))


def quote_post_deploy_scripts() -> None:
    """Let an environment be built under a path with a space, which Snakemake does not quote."""
    with suppress(*GONE):
        from snakemake.deployment.conda import Env

        execute = Env.execute_deployment_script
        Env.execute_deployment_script = lambda env, file, script: execute(
            env, file, _Quoted(script)
        )


def expected_activation(workflow: Any, environment: str) -> Activation | None:
    """Return how jobs will enter an environment, if it is built and several cores seem set to work.

    While the Snakefile is read, Snakemake has not yet said whether it will run any job, or where.
    """
    with suppress(*GONE, OSError):
        from snakemake.deployment.conda import Env, get_env_setup_done_flag_file

        output, resources = workflow.output_settings, workflow.resource_settings
        is_a_run = output.enable_file_logging and not output.dryrun
        if not is_a_run or resources.nodes or (resources.cores or 1) == 1:
            return None
        if not _uses_conda(workflow):
            return str if shutil.which("python") else None
        folder = Path(workflow.deployment_settings.conda_prefix or ".snakemake/conda").absolute()
        unpinned = type("Env", (Env,), {"pin_file": None})  # or it would question conda
        address = Path(unpinned(workflow, environment, envs_dir=str(folder)).address)
        if address.is_dir() and get_env_setup_done_flag_file(address).exists():
            return _activation(workflow, address) if shutil.which("conda") else None
    return None


def _uses_conda(workflow: Any) -> bool:
    from snakemake.settings.types import DeploymentMethod

    return DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method


def _activation(workflow: Any, address: str | Path) -> Activation:
    words = ["source", conda_base(workflow) / "bin" / "activate", address]
    return lambda command: f"{shlex.join(map(str, words))}; {command}"


def run_jobs_with(
    workflow: Any, prepare: Callable[[list[PendingJob]], Callable[[LocalJob], Ending]]
) -> None:
    """Have the function that `prepare` returns run each job. It gets them all, in their order."""
    try:
        from snakemake.exceptions import SpawnedJobError

        def activation(job: Any) -> Activation:
            return _activation(workflow, job.conda_env.address) if _uses_conda(workflow) else str

        ordered = chain.from_iterable(workflow.dag.toposorted({*workflow.dag.needrun_jobs()}))
        pending = [
            PendingJob(step, job.wildcards, activation(job))
            for job in ordered
            if (step := _step_of(job.rule))
        ]
        signatures = {
            rule: inspect.signature(rule.run_func) for rule in workflow.rules if _step_of(rule)
        }
    except GONE:
        return
    taken = {"params", "wildcards", "threads", "resources", "log", "bench_record"}
    if not all(taken <= signature.parameters.keys() for signature in signatures.values()):
        return
    run = prepare(pending)

    def run_func(step: Any, signature: inspect.Signature, *given: object) -> None:
        job = SimpleNamespace(**signature.bind(*given).arguments)
        record, tmpdir = job.bench_record, job.resources.get("tmpdir")
        log = Path(job.log[0])
        ended = run(LocalJob(step, job.wildcards, job.params.step, job.threads, log, tmpdir))
        if ended.status:
            raise SpawnedJobError  # which Snakemake reports without a traceback
        with suppress(*GONE):  # the kernel's totals, in place of Snakemake's samples
            record.running_time, record.cpu_time = ended.seconds, ended.cpu_seconds
            record.max_rss = ended.peak_mb
            record.cpu_usage, record.data_collected = 100 * ended.cpu_seconds, True

    for rule, signature in signatures.items():
        rule.run_func = partial(run_func, _step_of(rule), signature)
    with suppress(*GONE):  # its timer holds up the end of a run by a second
        workflow.scheduler.job_rate_limiter = None
