"""The report and the brief, and the record of what they were made from."""

import platform
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version

from evenface.config.listing import config_listing
from evenface.config.settings import Config
from evenface.exhibits import Cell, Chapter, Section, Table
from evenface.report.brief import brief
from evenface.report.chapters import overview
from evenface.report.first_screen import FirstScreen, first_screen_of
from evenface.report.page import render
from evenface.report.requirement_pages import shown_table, unjudged
from evenface.report.requirements import Requirement, requirements
from evenface.report.summary import Summary
from evenface.study.results import Results, Tables
from evenface.util.version import __version__

LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "betacal", "matplotlib")
ON_A_LOG = "On a log, the share of visits that are turned away stands for the FNMR."
MADE = "What it would take to repeat this test."


@dataclass(frozen=True, kw_only=True)
class Report:
    """A whole run, as its pages may show it: the tables have their pseudonyms already."""

    config: Config
    summary: Summary
    studies: Sequence[Results]
    of_datasets: Mapping[str, Tables]
    """For each data set with several models, the tables that span them."""
    checksums: Mapping[str, str]
    """The SHA-256 of each file that the config names."""
    other_inputs: Sequence[tuple[str, str]]
    """Each input that is no such file, such as a set of photos or an array, with its record."""
    hidden_groups: Collection[str]
    """The groups whose names must not show in the listing of the config."""

    def closing_chapters(self) -> list[Chapter]:
        """Return the chapters that follow those of each data set."""
        chapters = [overview(self.studies, self.of_datasets)] if self.studies else []
        listing = {"The config, with its defaults": config_listing(self.config, self.hidden_groups)}
        record = Section("", [self._provenance()])
        return [*chapters, Chapter("How this was made", [record], listings=listing, about=MADE)]

    def page(self, chapters: Sequence[Chapter], links: Mapping[str, str]) -> str:
        """Return the report as HTML. `links` has the label of each file that lies beside it."""
        front = self._first_screen
        return render(
            title=front.title,
            warnings=front.warnings,
            verdict=self.summary,
            chapters=chapters,
            front=front,
            links=links,
        )

    def brief(self) -> bytes:
        """Return the report's first screen as a PDF."""
        return brief(self._first_screen)

    @cached_property
    def requirements(self) -> list[Requirement]:
        """The rows of `requirements.csv`."""
        return requirements(self.config.gate, self.summary.gate, self.studies, self.config.datasets)

    @cached_property
    def _first_screen(self) -> FirstScreen:
        screen = first_screen_of(
            self.config.report, self.summary, self.studies, self.config.models_in_use
        )
        gate, table = self.config.gate, None
        if gate and gate.standard and self.summary.gate:
            notes = [*self.summary.gate.exemptions(), *([ON_A_LOG] if self.summary.logs else [])]
            table = shown_table(self.requirements, gate.standard, notes)
            screen = replace(screen, warnings=[*screen.warnings, *unjudged(self.requirements)])
        return replace(screen, requirements=table, tester=self.config.report.tester)

    def _provenance(self) -> Table:
        facts = [
            ("evenface", f"{__version__}, on Python {platform.python_version()}"),
            ("Statistics", ", ".join(f"{name} {version(name)}" for name in LIBRARIES)),
            *self._files(),
            *self.other_inputs,
        ]
        if self.config.report.anonymised:
            facts.append(("Names", "People and photos go by pseudonyms, and paths are withheld"))
        caption = (
            "The checksum of a set of photos is that of their own checksums, as faces.csv lists "
            "them, joined in order. The same inputs and seed give the same tables on the same "
            "machine."
        )
        rows = [[Cell.name(what), Cell.name(fact)] for what, fact in facts]
        headings = {"item": "Item", "record": "Record"}
        return Table("provenance", "Inputs, weights and versions", caption, headings, rows, names=2)

    def _files(self) -> Iterator[tuple[str, str]]:
        """Yield each file's path and checksum. An anonymised report says what it is for instead."""
        uses: dict[str, str] = {}
        for name, dataset in self.config.datasets.items():
            for system, settings in dataset.systems.items():
                uses |= {path: f"{name}: {key} of {system}" for key, path in settings.files.items()}
            for key, path in dataset.files.items():
                if all(settings.files.get(key) == path for settings in dataset.each_system()):
                    uses[path] = f"{name}: {key}"
        anonymise = self.config.report.anonymised
        for file, checksum in self.checksums.items():
            yield uses.get(file, "A further input") if anonymise else file, f"SHA-256 {checksum}"
