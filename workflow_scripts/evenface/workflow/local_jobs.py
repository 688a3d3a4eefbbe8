"""Runs a local run's jobs in a fork server for each environment."""

import atexit
import os
import sys
from collections import defaultdict
from collections.abc import Callable

from evenface.workflow import interrupts
from evenface.workflow.fork_server import Activation, Ending, Server, variables_of
from evenface.workflow.job import Job
from evenface.workflow.job_settings import SCIPY
from evenface.workflow.location import WORKFLOW
from evenface.workflow.schedule import Schedule
from evenface.workflow.snakemake_internals import LocalJob, PendingJob

FRESH_JOBS = "EVENFACE_FRESH_JOBS"
"""With this environment variable set, each local job starts its own Python."""
STATISTICS = str(WORKFLOW / "envs" / "statistics.yaml")
LIKELY_IMPORTS = ("evenface.workflow.steps.tables", "evenface.workflow.steps.analyse", *SCIPY)


def are_forked() -> bool:
    """Tell whether local jobs may be forked. macOS's own libraries do not survive that."""
    return sys.platform == "linux" and os.environ.get(FRESH_JOBS, "0") in ("", "0")


class Servers:
    """The servers of one run. They end with its process."""

    def __init__(self) -> None:
        self._early: dict[tuple[str, str], Server] = {}
        """One that has no job yet, by its environment's file and the command that activates it."""

    def start_early(self, activated: Activation) -> None:
        """Let the statistics environment start on another core while the run is planned."""
        self._early[STATISTICS, activated("")] = Server(activated, LIKELY_IMPORTS)
        atexit.register(self.discard_early)

    def discard_early(self) -> None:
        """End that server at once, unless it has been given jobs."""
        while self._early:
            self._early.popitem()[1].kill()

    def runner(self, schedule: Schedule, pending: list[PendingJob]) -> Callable[[LocalJob], Ending]:
        """Start a server for each environment that these jobs need, and return what runs one."""
        environments = {planned.settings_file: planned.environment for planned in schedule}

        def described(job: PendingJob | LocalJob) -> tuple[str, list[str]]:
            """Return a job's environment, and what it is known to import."""
            planned = Job.of(schedule.plan, job.wildcards)
            modules = [name for name in job.step.modules(planned) if not name.endswith("/")]
            return environments[job.step.file(planned, "settings")], [*modules, "pyarrow.dataset"]

        activations: dict[str, Activation] = {}
        ahead: dict[str, list[str]] = defaultdict(list)
        for job in pending:
            environment, modules = described(job)
            activations[environment] = job.activated
            ahead[environment] += modules
        servers = {name: self._server(name, activations[name], ahead[name]) for name in ahead}
        self.discard_early()

        def run(job: LocalJob) -> Ending:
            environment, modules = described(job)
            arguments = [*job.command[-3:], str(job.threads)]
            variables = variables_of(job.threads, job.tmpdir)
            server, quiet = servers[environment], interrupts.interrupted.is_set
            return server.run(arguments, job.log, modules, variables, quiet)

        return run

    def _server(self, environment: str, activated: Activation, ahead: list[str]) -> Server:
        if server := self._early.pop((environment, activated("")), None):
            server.import_ahead(ahead)
        else:
            server = Server(activated, ahead)
        atexit.register(server.close)
        return server
