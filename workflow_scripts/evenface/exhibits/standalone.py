"""Studies that are no audit of a data set's pairs, and answer the questions themselves."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from evenface.exhibits.answers import Answers
from evenface.exhibits.findings import NOT_STORED
from evenface.exhibits.group_rates import Panel, ScreenTable
from evenface.study.results import Tables


@dataclass(frozen=True, kw_only=True)
class StandaloneResults:
    """The results of one such study, under one model."""

    name: str
    settings: Mapping[str, Any]
    """Its part of the config."""
    model: str
    data_format: str
    """The `format` of its data set."""
    tables: Tables
    """Its own rows of the analysis's tables."""
    shown_group: Callable[[str], str] = str
    """From a group's name in the config to that in the tables, which may be a pseudonym."""

    @property
    def dataset(self) -> str:
        """The name of its data set."""
        return self.settings["dataset"]


@dataclass(frozen=True, kw_only=True)
class LogResults:
    """The tables that the analyses made of a deployed system's log."""

    dataset: str
    tables: Tables
    thresholds: Sequence[float] = ()
    """The one by which its scores were judged, or none if it brings its decisions."""


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What the first screen shows beside the answers of the study that leads it."""

    tables: Sequence[ScreenTable]
    panels: Sequence[Panel]
    """The picture."""
    tested: str
    """Whom the study tested, in a few words."""
    impostors: str
    """Its impostor pairs, in a few words."""
    facts: Mapping[str, str]
    """Labelled sentences for "What was counted"."""
    cautions: Sequence[str] = ()
    terms: Mapping[str, str] | None = None
    """The words that it uses, if they are not those of an audit of pairs."""


@dataclass(frozen=True, kw_only=True)
class StandaloneStudy:
    """A log's may lead the report. Any other does only in a run that audits no data set."""

    answers: Answers
    topic: str = field(metadata=NOT_STORED)
    """Follows the names of the model and the data set, to tell it from other studies of them."""
    evidence: Callable[[], Evidence] = field(metadata=NOT_STORED)
    """Called only for the study that leads."""
