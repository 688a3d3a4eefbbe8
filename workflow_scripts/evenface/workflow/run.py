"""What a run does to the folder of results before and after its jobs."""

import json
from collections.abc import Iterable, Sequence
from contextlib import chdir
from pathlib import Path

from evenface.calibrators.catalogue import CALIBRATORS
from evenface.errors import without_traceback
from evenface.util.files import write_if_changed
from evenface.workflow import (
    anonymising,
    checksums,
    earlier_training,
    inputs,
    lock,
    ownership,
    removal,
    stale_verdict,
)
from evenface.workflow.plan import PLAN
from evenface.workflow.planning import Planning
from evenface.workflow.schedule import Rule, Schedule


class Run(Schedule):
    """The jobs of a plan, checked against what the folder holds. Only `begin` and `end` write."""

    def __init__(self, planning: Planning, rules: Sequence[Rule], targets: Iterable[str]) -> None:
        plan = planning.plan
        super().__init__(plan, rules, targets)
        self.check_names()
        ownership.check_outputs(plan.results, self.writers)
        self.unwritten = planning.unwritten
        """What the jobs need on the disk before they start, by its path among the results."""
        self.adopted = ownership.adoptable(plan.results, self.writers, CALIBRATORS)
        self.removals = removal.find_removals(plan, self.unwritten, self.adopted)
        """The data sets that have lost a photo or a person."""
        self.under_way = False
        self._working_folder = Path.cwd()
        """What the plan's paths start from. `end` may be called at exit, from another folder."""
        self.unwritten |= self.settings() | {PLAN: json.dumps(plan.as_json(), indent=1).encode()}

    @without_traceback("starting the run")
    def begin(self, executes: bool) -> set[str]:
        """Return the outputs that are out of date. If jobs will run, write what they read."""
        results, planned = self.plan.results, self.writers
        if executes:
            ownership.make_private(results)
            lock.claim_for_run(results)
            if not (results / ownership.ADOPTED).exists():
                earlier_training.keep_finished(results)
            ownership.take_over(results, self.adopted)
            anonymising.clear_earlier(self.plan, self.writers)
            for name in self.removals:
                removal.note_removal(self.plan, name)
            removal.sweep(self.plan, planned, ended=False)
            self.under_way = True
            while self.unwritten:
                file, content = self.unwritten.popitem()
                write_if_changed(results / file, content)
            for name, dataset in self.plan.datasets.items():
                inputs.remove_other_lists(results / name / "inputs", dataset.shards)
            removal.clear_answers(self.plan)
        outdated = self.outdated(self.unwritten)
        if executes:
            checksums.save(results)
            if "summary.json" in outdated:
                stale_verdict.withdraw(results)
        return outdated

    @without_traceback("ending the run")
    def end(self) -> None:
        """Clear up after the jobs, whether or not they succeeded. A second call does nothing."""
        if self.under_way and self._working_folder.is_dir():
            self.under_way, planned = False, self.writers
            with chdir(self._working_folder):
                removal.sweep(self.plan, planned.keys() - self.outdated({}), ended=True)
                removal.tidy_leftovers(self.plan, planned)
                checksums.save(self.plan.results)
