"""`evenface.measure` with `systems`: each one's audit, and each against the first."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

from evenface.analyses import asked_for
from evenface.config.systems import settings_of
from evenface.core.names import RESULTS_VERSION
from evenface.core.results import Results
from evenface.datasets.systems import read_systems
from evenface.errors import InputError, about
from evenface.in_memory import NAME, Measurement, pseudonyms_for
from evenface.verdict.summary import summarise


class Measurements(Measurement):
    """What `evenface.measure` returns for `systems`. Its tables are those that span them.

    Attributes:
        systems: each system's own `Measurement`, by its name.
    """

    def __init__(self, config: dict[str, Any], sources: Mapping[str, Mapping[str, Any]]) -> None:
        self._config, self.systems, self.tables = settings_of(config, NAME), {}, {}
        settings = {name: settings_of(config, NAME, name) | dict(sources[name]) for name in sources}
        pseudonyms = pseudonyms_for(config)
        for name, dataset in read_systems(settings, config["seed"]).items():
            with about(f"system '{name}'"):
                self.systems[name] = Measurement(config, sources[name], name, dataset, pseudonyms)
        studies = {name: own.study for name, own in self.systems.items()}
        for analysis in asked_for(self._config, of_dataset=True) if len(studies) > 1 else ():
            module = analysis.module
            self.tables |= module.run(
                studies, module.Settings(**analysis.settings_in(self._config))
            )
        self._notes = [
            f"{name}: {note}" for name, own in self.systems.items() for note in own._notes
        ]
        results: list[Results] = [own._results for own in self.systems.values()]
        self._spanning = {NAME: self.tables} if self.tables else {}
        if pseudonyms:
            self._spanning = {name: pseudonyms.tables(own) for name, own in self._spanning.items()}
            self.tables = self.tables | {"pseudonyms": pseudonyms.traces()}
        self.summary = {
            "format_version": RESULTS_VERSION,
            "warnings": [],
            "notes": {NAME: self._notes},
            **summarise(results, {}, config.get("gate"), self._spanning),
        }

    def __repr__(self) -> str:
        told = self.summary["gate"], *self.summary["models"], *self.summary["analyses"]
        warnings = [text for study in self.summary["studies"] for text in study["warnings"]]
        return "\n\n".join([*warnings, *(one["text"] for one in told if one), *self._notes])

    def save_calibrator(self, name: str, path: Path | str) -> NoReturn:
        """Refuse, since each system has its own."""
        raise InputError("A calibrator is one system's. Call `systems[...].save_calibrator`.")

    def _audits(self) -> list[Measurement]:
        return list(self.systems.values())
