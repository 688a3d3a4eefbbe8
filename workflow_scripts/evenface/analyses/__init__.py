"""The questions that are asked of a study, a folder each. docs/extending.md shows how to add one.

A folder's `__init__.py` lists its `ANALYSES`. Snakemake and the config's checks import that file
where pandas is not installed, so it names the folder's other modules and does not import them.

The report learns of an analysis only through `sections` and these optional functions, whose types
are in `exhibits/`. `shipped_tables` lies beside `sections`, and the others in its `findings`.
With the scope `dataset`, they take `dataset, tables` in place of `results`.

    findings(results)                       `Finding`s, for the verdict
    checks(results, gate)                   `Check`s of its `limits`, for the gate
    further_errors(results)                 `FurtherError`s, for the first screen
    reasons(results, where, disparities)    `Reasons`, which answer "why?"
    model_choice(dataset, tables, targets)  a `ModelChoice`, with the scope `dataset`
    shipped_tables(results, shipped)        `Table`s on the saved calibrators

`published(results, data_format)`, beside `sections`, sets the results beside a paper's.

With the scope `standalone`, each study of the config gets a chapter and answers of its own:

    chapter(results, figures)               a `Chapter`, from the module `sections`
    answers(results)                        a `StandaloneStudy`, from the module `findings`

With the scope `log`, `results` are `LogResults`. `sections`, `findings` and `checks` are as above,
but `checks` is called for any gate, and `answers(results, gate_outcome)` gives a `StandaloneStudy`.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache, reduce
from importlib import import_module
from operator import getitem
from pkgutil import iter_modules
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from evenface.data.records import Dataset

from evenface.util.names import LOG
from evenface.util.schema import Schema

Part = Literal[
    "photos", "attributes", "columns", "conditions", "audit", "calibrators", "all_listed"
]
"""Of a `Study`, beyond its listed pairs. `photos` brings all that counting errors needs,
`attributes` the columns of `report_by`, and `columns` every column that the config names."""
Code = Literal["compute", "findings", "checks", "sections", "precheck", "shipping"]


@dataclass(frozen=True)
class Analysis:
    """What the workflow must know of an analysis.

    `compute`, `findings` and `sections` name modules of its folder. The job that writes its tables
    imports only the first, so an edit to the report's wording does not run that job again.
    """

    name: str
    """Its name in `summary.json`."""
    rule: str
    outputs: tuple[Schema, ...]
    """Its tables. `run` returns each under its schema's name, which no other table may have."""
    settings: type
    """A dataclass whose fields are the config keys that `run` takes."""
    compute: str
    """The module with `run`."""
    sections: str = "sections"
    """The module with `sections`, which returns its part of the report."""
    findings: str = ""
    """The module with `findings`, `checks` and its other functions for the verdict, if any."""
    checks: str = ""
    """The module with `checks`, if that is not `findings`."""
    precheck: str = ""
    """The module with `check(dataset, settings)`, if any, which refuses a data set before any job
    starts. A data set that passes must then give pairs. Snakemake imports this module too."""
    shipping: str = ""
    """The module with `record(study, calibrator, confidence, shift, settings)`, if any, which
    returns further entries for a saved calibrator's record."""
    reads: tuple[Part, ...] = ()
    scope: Literal["model", "method", "dataset", "standalone", "log"] = "model"
    """`model`: `run(study, settings)`. `dataset`: `run(studies, settings)`, with one for each of
    two or more models. `method`: `run(study, settings, method)` for the raw score and for each
    calibrator, and then `gather(tables, settings)` on their tables, stacked. `standalone`: it is
    configured by study and not by data set, and has a rule and a step of its own. Each of its
    tables has a column `study`. `log`: `run(attempts, settings)` on a log, which no other scope
    reads. `data.attempt_table` describes `attempts`."""
    keys: Mapping[str, Any] = field(default_factory=dict)
    """The JSON schema of each key that it adds to a data set's config. With the scope `standalone`,
    of the key that `when` ends in."""
    defaults: Callable[[Mapping[str, Any], str], Mapping[str, Any]] | None = None
    """The defaults of keys that depend on a data set's other keys, and on what its format gives:
    `photos`, `embeddings` or `scores`."""
    when: str = ""
    """A key of the config. A data set without it, or with an empty list for it, is not analysed.
    With the scope `standalone`, the dotted path of the config's studies. Each names a `dataset`."""
    limits: Mapping[str, Any] = field(default_factory=dict)
    """The JSON schema of each key that it adds to the gate. Its `checks` judges them."""
    order: int = 100
    """Its place in the report."""
    package: str = ""
    """The dotted name of its folder, which `registry` fills in."""

    @property
    def files(self) -> dict[str, str]:
        """The file of each table, by the table's name."""
        return {schema.name: schema.file for schema in self.outputs}

    def module_name(self, part: Code) -> str:
        """Return the dotted name of the module that holds a part of its code."""
        return f"{self.package}.{getattr(self, part)}"

    def module(self, part: Code) -> ModuleType:
        """Import the module that holds a part of its code."""
        return import_module(self.module_name(part))

    def runs_on(self, config: Mapping[str, Any]) -> bool:
        """Tell whether a data set's config asks for it."""
        if self.scope == "standalone" or (self.scope == "log") != (config.get("format") == LOG):
            return False
        return not self.when or config.get(self.when) not in (None, [])

    def studies_in(self, config: Mapping[str, Any]) -> Mapping[str, dict[str, Any]]:
        """Return the settings of each of its standalone studies, from the whole config."""
        return reduce(getitem, self.when.split("."), config) if self.scope == "standalone" else {}

    def settings_in(self, config: Mapping[str, Any]) -> dict[str, Any]:
        """Return the fields of its `settings`, from a data set's config."""
        return {key.name: config[key.name] for key in fields(self.settings) if key.name in config}


@cache
def registry() -> dict[str, Analysis]:
    """Return the analyses of all the folders of this package by name, in the report's order."""
    packages = [folder.name for folder in iter_modules(__path__, f"{__name__}.") if folder.ispkg]
    declared = [
        replace(analysis, package=package)
        for package in packages
        for analysis in import_module(package).ANALYSES
    ]
    declared.sort(key=lambda analysis: (analysis.order, analysis.name))
    return {analysis.name: analysis for analysis in declared}


def asked_for(config: Mapping[str, Any], of_dataset: bool = False) -> list[Analysis]:
    """Return the analyses that a data set's config asks of each model or log, or across models."""
    return [
        analysis
        for analysis in registry().values()
        if (analysis.scope == "dataset") == of_dataset and analysis.runs_on(config)
    ]


def precheck(dataset: "Dataset", config: Mapping[str, Any]) -> None:
    """Refuse a data set that cannot feed an analysis which its config asks for."""
    for analysis in asked_for(config):
        if analysis.precheck:
            analysis.module("precheck").check(
                dataset, analysis.settings(**analysis.settings_in(config))
            )


def shipping_settings(config: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Return the settings of each analysis that adds to a data set's saved calibrators."""
    return {
        analysis.name: analysis.settings_in(config)
        for analysis in asked_for(config)
        if analysis.shipping
    }


def behind(tables: Iterable[str]) -> list[Analysis]:
    """Return the analyses that gave the tables of these names."""
    names = set(tables)
    return [analysis for analysis in registry().values() if names >= analysis.files.keys()]


def schemas() -> dict[str, Schema]:
    """Return the schema of every analysis's tables, by the table's name."""
    return {schema.name: schema for analysis in registry().values() for schema in analysis.outputs}
