"""The questions that are asked of a study, a module each. `docs/code.md` shows how to add one.

A module has `ANALYSIS = Analysis(...)`, a dataclass `Settings` whose fields are config keys, `run`
and `sections`. The first two are read from its text, and so hold literals alone: Snakemake and the
config's checks need them where pandas is not installed. It may also have `findings`, for the
verdict, and `checks`, for the gate.
"""

import ast
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

Part = Literal[
    "photos", "attributes", "columns", "conditions", "audit", "calibrators", "all_listed"
]
"""Of a `Study`, beyond its listed pairs. `photos` brings all that counting errors needs,
`attributes` the columns of `report_by`, and `columns` every column that the config names."""


@dataclass(frozen=True)
class Analysis:
    """What the workflow must know of an analysis."""

    rule: str
    outputs: tuple[str, ...]
    """Its tables' files. `run` returns each table under its file's stem."""
    reads: tuple[Part, ...] = ()
    scope: Literal["model", "method", "dataset"] = "model"
    """`model`: `run(study, settings)`. `dataset`: `run(studies, settings)`, with one for each of
    two or more models. `method`: `run(study, settings, method)` for the raw score and for each
    calibrator, and then `gather(tables, settings)` on their tables, stacked."""
    keys: Mapping[str, Any] = field(default_factory=dict)
    """The JSON schema of each key that it adds to a data set's config."""
    when: str = ""
    """A key of the config. A data set without it, or with an empty list for it, is not analysed."""
    limits: Mapping[str, Any] = field(default_factory=dict)
    """The JSON schema of each key that it adds to the gate. Its `checks` judges them."""
    order: int = 100
    """Its place in the report."""
    name: str = ""
    settings: tuple[str, ...] = ()

    @property
    def files(self) -> dict[str, str]:
        """The file of each table, by the table's name."""
        return {Path(file).stem: file for file in self.outputs}

    @property
    def module(self) -> ModuleType:
        """Its code."""
        return import_module(f"{__name__}.{self.name}")

    def runs_on(self, config: Mapping[str, Any]) -> bool:
        """Tell whether a data set's config asks for it."""
        return not self.when or config.get(self.when) not in (None, [])

    def settings_in(self, config: Mapping[str, Any]) -> dict[str, Any]:
        """Return the fields of its `Settings`, from a data set's config."""
        return {key: config[key] for key in self.settings if key in config}


@cache
def registry() -> dict[str, Analysis]:
    """Return the analysis of each module of this package that declares one, in their order."""
    found = filter(None, map(_declared, sorted(Path(__file__).parent.glob("*.py"))))
    return {one.name: one for one in sorted(found, key=lambda one: one.order)}


def asked_for(config: Mapping[str, Any], of_dataset: bool = False) -> list[Analysis]:
    """Return the analyses that a data set's config asks of each model, or across its models."""
    in_scope = (one for one in registry().values() if (one.scope == "dataset") == of_dataset)
    return [one for one in in_scope if one.runs_on(config)]


def behind(tables: Iterable[str]) -> list[Analysis]:
    """Return the analyses that gave the tables of these names."""
    names = set(tables)
    return [one for one in registry().values() if names >= one.files.keys()]


def _declared(file: Path) -> Analysis | None:
    analysis, keys = None, []
    for node in ast.parse(file.read_bytes()).body:
        match node:
            case ast.Assign([ast.Name("ANALYSIS")], ast.Call(keywords=given)):
                analysis = Analysis(**{str(one.arg): ast.literal_eval(one.value) for one in given})
            case ast.ClassDef("Settings", body=body):
                keys = [ast.unparse(one.target) for one in body if isinstance(one, ast.AnnAssign)]
    return analysis and replace(analysis, name=file.stem, settings=tuple(keys))
