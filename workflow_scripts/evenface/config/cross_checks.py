"""Checks of one part of the config against another, such as the gate against the data sets."""

from evenface.analyses import registry
from evenface.config.settings import AREA_SOURCES, BeardStudySettings, Config
from evenface.data.breakdown_settings import NORM
from evenface.data.formats import FORMATS
from evenface.data.sheets import column_key
from evenface.errors import InputError, suggest
from evenface.exhibits.findings import GateSettings
from evenface.faces.records import MODELS
from evenface.util.names import EXTERNAL, LOG, RAW


def cross_check(config: Config) -> None:
    """Raise `InputError` if a key names what the config lacks, or would have no effect."""
    for name, study in config.facial_hair.studies.items():
        _check_beard_study(name, study, config)
    if not config.datasets and not config.facial_hair.variants:
        raise InputError("Config: there is nothing to do. Add `datasets`, or `facial_hair.train`.")
    _check_models_are_used(config)
    _check_display_names(config)
    _check_name_columns(config)
    if config.gate is not None:
        _check_gate(config.gate, config)


def _check_beard_study(name: str, study: BeardStudySettings, config: Config) -> None:
    where, trained = f"Config: facial_hair.studies.{name}", config.facial_hair.variants
    if study.dataset not in config.datasets:
        advice = suggest(study.dataset, config.datasets) if config.datasets else "Add it."
        raise InputError(f"{where}: there is no data set '{study.dataset}'. {advice}")
    if sum(source is not None for source in study.area_sources) != 1:
        raise InputError(f"{where} needs exactly one of: {', '.join(AREA_SOURCES)}.")
    dataset = config.datasets[study.dataset]
    if dataset.systems:
        raise InputError(f"{where} cannot take `systems`. Give it a data set of one system.")
    gives = FORMATS[dataset.format].gives
    if {gives, *(config.gives(study.dataset, model) for model in dataset.called)} & {"scores", LOG}:
        raise InputError(f"{where} compares all pairs of photos, which takes photos or embeddings.")
    if gives == "embeddings" and not study.beard_areas:
        raise InputError(f"{where}: its data set has no photos to classify. Give `beard_areas`.")
    if study.classifier is not None and study.classifier not in trained:
        advice = suggest(study.classifier, trained) if trained else "Add `facial_hair.train`."
        raise InputError(f"{where}: no variant is named '{study.classifier}'. {advice}")


def _check_models_are_used(config: Config) -> None:
    """Otherwise the default model would be audited in place of the user's, under their title."""
    for name in config.models:
        if name not in config.models_in_use:
            raise InputError(
                f"Config: the model '{name}' is defined under `models`, but no data set uses it. "
                f"Add `models: [{name}]` to a data set of photos, or remove the definition."
            )


def _check_name_columns(config: Config) -> None:
    """Refuse a slip in `name_columns`, which would let names through."""
    systems = (system for dataset in config.datasets.values() for system in dataset.each_system())
    known = {name for system in systems for name in system.named_columns} - {NORM} | {"group"}
    for name in {*map(column_key, config.report.name_columns)} - known:
        raise InputError(
            f"Config: report.name_columns: no `report_by`, `explain_by` or `discard_by` has a "
            f"column '{name}'. {suggest(name, known)}"
        )


def _check_display_names(config: Config) -> None:
    known = {*config.datasets, *config.facial_hair.variants, *MODELS, *config.models, EXTERNAL}
    known.update(name for dataset in config.datasets.values() for name in dataset.systems)
    for name in config.report.names.keys() - known:
        raise InputError(
            f"Config: report.names: '{name}' is no data set, model or variant. "
            f"{suggest(name, known)}"
        )


def _check_gate_attributes(gate: GateSettings, config: Config) -> None:
    systems = [system for dataset in config.datasets.values() for system in dataset.each_system()]
    known = {"group", *(name for system in systems for name in system.breakdowns)}
    for name in gate.attributes:
        if name not in known:
            raise InputError(
                f"Config: gate.by: no data set's `report_by` has '{name}'. Add it there, or write "
                f"`group` for the columns of `group_by`. {suggest(name, known)}"
            )


def _check_gate(gate: GateSettings, config: Config) -> None:
    in_force = {key for key, value in gate.limits.items() if value is not False}
    if not in_force:
        raise InputError("Config: the gate has no limit. Add one, such as `max_fmr_ratio: 3`.")
    _check_gate_attributes(gate, config)
    datasets = config.datasets
    several = any(len(dataset.systems or dataset.models) > 1 for dataset in datasets.values())
    studies = [
        config.analysis_keys(name, system)
        for name, dataset in datasets.items()
        for system in dataset.systems or [None]
    ]
    for analysis in registry().values():
        limits = [limit for limit in analysis.limits if limit in in_force]
        if limits and analysis.scope == "dataset" and not several:
            raise InputError(
                f"Config: gate.{limits[0]} has nothing to compare. Give a data set two `systems`, "
                "or two `models`."
            )
        typed = {*limits} & config.as_json["gate"].keys()  # a standard's may go untested
        if typed and analysis.scope == "log" and not any(map(analysis.runs_on, studies)):
            raise InputError(
                f"Config: gate.{min(typed)} has nothing to judge. Add a data set with "
                f"`format: {LOG}`."
            )
        if typed and analysis.when and not any(map(analysis.runs_on, studies)):
            raise InputError(
                f"Config: gate.{limits[0]} has nothing to judge. "
                f"Add `{analysis.when}` to a data set."
            )
        for name, dataset in datasets.items() if limits else ():
            systems = dataset.systems or dataset.models
            unjudged = [
                system
                for system in systems
                if not analysis.runs_on(config.analysis_keys(name, system))
            ]
            if 0 < len(unjudged) < len(systems):
                raise InputError(
                    f"Config: gate.{limits[0]} would pass the system '{unjudged[0]}' of '{name}' "
                    f"without judging it. Give every system `{analysis.when}`."
                )
    of_pairs = {name: dataset for name, dataset in datasets.items() if dataset.format != LOG}
    for name, dataset in (of_pairs or datasets).items():  # a log is judged as it was deployed
        for settings in map(dataset.under, [*(dataset.systems or [None]), *dataset.called]):
            if gate.calibrator not in (methods := [RAW, *settings.calibrators]):
                raise InputError(
                    f"Config: gate.calibrator is not among those of the data set '{name}'. "
                    f"{suggest(gate.calibrator, methods)}"
                )
