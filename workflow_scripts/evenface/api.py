"""The whole audit on arrays and data frames. It runs the stages that `pipeline` lists."""

import hashlib
import json
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import pandas as pd

from evenface.analyses import Analysis, asked_for, precheck, shipping_settings
from evenface.calibrators.catalogue import CUSTOM, entry_of
from evenface.calibrators.production import ShippedCalibrator
from evenface.callers.keywords import as_model, model_keywords
from evenface.callers.settings import Caller, kind_of
from evenface.config.dataset_checks import with_usable_calibrators
from evenface.config.datasets import keys_of_analyses
from evenface.config.load import check_config, schema
from evenface.config.settings import Config
from evenface.data.attempt_table import attempt_table
from evenface.data.breakdown_settings import (
    BreakdownSettings,
    check_beard_areas,
    check_columns,
    user_columns,
)
from evenface.data.cells import as_bytes
from evenface.data.folds import check_enough
from evenface.data.formats import read_dataset
from evenface.data.records import Dataset
from evenface.data.settings import DatasetSettings
from evenface.data.sheets import Sheet, has_column, sheet_from_array, sheet_from_frame
from evenface.data.stored_vectors import StoredVectors
from evenface.data.systems import read_systems
from evenface.data.vectors import load_vectors, vectors_in_memory
from evenface.errors import InputError, about, suggest
from evenface.exhibits import Chapter
from evenface.exhibits.group_colours import groups_of
from evenface.exhibits.standalone import LogResults
from evenface.faces.embeddings_file import Embeddings
from evenface.pipeline.analysing import analyse, analyse_log, gather
from evenface.pipeline.fitting import Fit
from evenface.pipeline.shipping import ship, would_hold_faces
from evenface.report.disclosure import disclosure
from evenface.report.pseudonyms import Pseudonyms
from evenface.report.ranking import ranking
from evenface.report.requirements import requirements, requirements_table
from evenface.report.summary import summarise
from evenface.report.summary_file import as_json
from evenface.study import pair_list
from evenface.study.cosine_checks import check_cosine_thresholds, check_cosines
from evenface.study.results import Results, Tables
from evenface.study.settings import Counting
from evenface.study.study import Study
from evenface.util.files import replacing, sha256, user_path
from evenface.util.names import EXTERNAL, LOG, RAW
from evenface.util.notes import anonymous

if TYPE_CHECKING:
    from evenface.pipeline.reporting import Report

NAME = "data"
"""What the summary and the report call the data set."""
SOURCES = ("table", "pairs", "genuine", "impostor", "people", "labels", "embeddings", "matrix")
"""The keys that take a data frame or an array in place of a path."""


class Measurement:
    """What `evenface.measure` returns. Each table is an attribute with the name of its file.

    Attributes:
        tables: all of them, by those names.
        summary: what `summary.json` holds.
        study: the scored pairs and the folds' fits, for an analysis of your own.
    """

    def __init__(
        self,
        config: Config,
        sources: Mapping[str, Any],
        model: str = EXTERNAL,
        dataset: Dataset | None = None,
        pseudonyms: Pseudonyms | None = None,
        groups_of_systems: Sequence[str] = (),
        caller: Caller | None = None,
    ) -> None:
        self._gives, self._is_system = config.gives(NAME, model), dataset is not None
        self._called = config.called_model(model) if caller else None
        self._config, self._analysis_keys = config, config.analysis_keys(NAME, model)
        settings = replace(config.datasets[NAME].under(model), **sources)
        dataset = dataset or read_dataset(settings, config.seed)
        self._spanning: dict[str, Tables] = {}
        self._custom = dict(CUSTOM)
        """A later study may give the same names to other classes."""
        settings, left_out = with_usable_calibrators(settings, dataset, self._gives, config)
        self._settings = settings
        dataset.notes += left_out
        if caller:
            check_columns(dataset, settings, self._gives)
        check_beard_areas(dataset, settings, studied=False)
        precheck(dataset, self._analysis_keys)
        paired, embeddings = self._called_for(dataset, caller) if caller else self._given(dataset)
        self._notes = [*map(str, dataset.notes)]
        self._pseudonyms = pseudonyms or pseudonyms_for(config, [(dataset, settings)])
        if self._pseudonyms:
            shown = self._pseudonyms.shown
            self._notes = anonymous(dataset.notes, shown.hidden_groups)
            self._notes += [] if pseudonyms else shown.notes  # those of systems are told once
        self.study = self._study(dataset, paired, embeddings)
        self._checksums, self._in_memory = _provenance(config, model, sources)
        self.tables = {"pairs": paired.pairs, "pair_counts": paired.accounts}
        for analysis in asked_for(self._analysis_keys):
            found = self._analyse(analysis, model)
            self.tables |= {name: found[name].reset_index(drop=True) for name in analysis.files}
        cosine = self.study.embeddings is not None
        results = Results.of(NAME, model, self.tables, self.study.counting, cosine)
        results = replace(results, groups_of_systems=groups_of_systems)
        self._holding_faces: dict[str, bool] = {}
        self._results = self._named = replace(results, file_holds_faces=self._holds_faces)
        """The results as the pages may show them, and with people's names."""
        if self._pseudonyms:
            self._results = self._pseudonyms.results(self._results)
            for name in (name for one in asked_for(self._analysis_keys) for name in one.files):
                self._pseudonyms.table(self.tables, name)
            self.tables = self.tables | {"pseudonyms": self._pseudonyms.traces()}
        gate = None if self._is_system else config.gate
        self._summary = summarise(
            [self._results], gate, notes={NAME: self._notes}, datasets=config.datasets
        )
        self.summary: dict[str, Any] = as_json(self._summary)
        self._add_requirements()

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables = vars(self).get("tables", {})
        if name not in tables:
            raise AttributeError(f"There is no table '{name}'. {suggest(name, tables)}")
        return tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        study, gate = self._summary.studies[0].verdict, self._summary.gate
        findings = [*study.findings, *(entry.finding for entry in study.analyses)]
        texts = [gate.text] if gate else []
        texts += [*(finding.text for finding in findings), study.calibrator.text]
        return "\n\n".join(
            [*self._summary.warnings, *study.warnings, *texts, *study.caveats, *self._notes]
        )

    def save_calibrator(self, name: str, path: Path | str) -> ShippedCalibrator:
        """Fit one of the calibrators on all folds, and save it for `evenface.load_calibrator`."""
        if name not in self.study.fits:
            raise InputError(f"'{name}' was not measured. {suggest(name, self.study.fits)}")
        with TemporaryDirectory() as folder:
            shipped = self._ship(name, saved := Path(folder, name))
            _write_private(path, saved.read_bytes())
        return shipped

    def write_report(self, path: Path | str) -> None:
        """Write the report, which is one HTML file."""
        from evenface.exhibits import style

        report = self._report()
        with TemporaryDirectory() as folder, style.settings(**self._config.report.figure_style):
            chapters = [*self._chapters(Path(folder)), *report.closing_chapters()]
            page = report.page(chapters, links={})
        _write_private(path, page.encode())

    def write_brief(self, path: Path | str) -> None:
        """Write the report's first screen as a PDF of two pages."""
        _write_private(path, self._report().brief())

    def write_explorer(self, path: Path | str, report: str = "report.html") -> None:
        """Write the explorer, one HTML file. It links to the file `report` in the same folder."""
        from evenface.report.explorer.page import render

        studies = [own._results for own in self._audits()]
        page = render(self._config.report.title, studies, report=report)
        _write_private(path, page.encode())

    def _add_requirements(self) -> None:
        config, studies = self._config, [audit._results for audit in self._audits()]
        if rows := requirements(config.gate, self._summary.gate, studies, config.datasets):
            self.tables = self.tables | {"requirements": requirements_table(rows)}

    def _audits(self) -> list["Measurement"]:
        return [self]

    def _report(self) -> "Report":
        from evenface.pipeline.reporting import Report

        audits = self._audits()
        return Report(
            config=self._config,
            summary=self._summary,
            studies=[own._results for own in audits],
            of_datasets=self._spanning,
            checksums={file: sha for own in audits for file, sha in own._checksums.items()},
            other_inputs=[fact for own in audits for fact in own._in_memory],
            hidden_groups=self._pseudonyms.shown.hidden_groups if self._pseudonyms else (),
        )

    def _chapters(self, scratch: Path) -> list[Chapter]:
        chapters = [audit._study_chapter(scratch) for audit in self._audits()]
        return chapters + [audit._data_chapter() for audit in self._audits()]

    def _study_chapter(self, scratch: Path) -> Chapter:
        from evenface.report.chapters import of_study

        (folder := scratch / self._named.model).mkdir()
        shipped = [self._ship(name, folder / name) for name in self.study.fits]
        chapter = of_study(self._named, folder, shipped, self._settings.format, self._pseudonyms)
        on_pseudonyms = self._pseudonyms.shown.notes if self._pseudonyms else []
        chapter.notes[:0] = self._notes + [one for one in on_pseudonyms if one not in self._notes]
        return chapter

    def _data_chapter(self) -> Chapter:
        from evenface.report.chapters import of_data

        system = self._named.model if self._is_system else ""
        faces = None if self._gives == "scores" else self.study.photos
        return of_data(NAME, faces, self.study.accounts, system, self._pseudonyms)

    def _given(self, dataset: Dataset) -> tuple[pair_list.Paired, Embeddings | None]:
        paired, paths = self._paired(dataset), dataset.labels()["path"]
        if not paths:
            return paired, None
        return paired, Embeddings.of(paths, load_vectors(self._settings.embeddings, paths), {})

    def _called_for(
        self, dataset: Dataset, caller: Caller
    ) -> tuple[pair_list.Paired, Embeddings | None]:
        from evenface.callers.forecast import check_place, sampling_note
        from evenface.callers.scores import called_scores
        from evenface.callers.vectors import called_vectors

        settings, seed, model = self._settings, self._config.seed, self._called
        assert model is not None
        check_place(model)
        if self._gives == "scores":
            scores = called_scores(dataset, settings, model, seed, caller)
            dataset.notes += [sampling_note(model), *scores.notes]
            listed = pair_list.as_frame(scores.pairs).assign(weight=scores.weight)
            return pair_list.given(listed, _photos(dataset)), None
        self._paired(dataset)  # too few people are refused before any call is paid for
        called = called_vectors(dataset, settings.confirm, model, caller)
        embeddings = Embeddings.of(called.paths, called.vectors, model.record)
        return self._paired(dataset, called.statuses), embeddings

    def _paired(self, dataset: Dataset, statuses: list[str] | str = "ok") -> pair_list.Paired:
        settings, seed, (counts, probes) = self._settings, self._config.seed, dataset.counts()
        photos = _photos(dataset, statuses)
        if dataset.pairs:
            return pair_list.given(pair_list.as_frame(dataset.pairs), photos)
        check_enough(counts.elements(), settings.folds, seed, probes)
        return pair_list.generated(
            photos, settings.folds, seed, settings.max_genuine_per_identity, settings.impostors
        )

    def _study(
        self, dataset: Dataset, paired: pair_list.Paired, embeddings: Embeddings | None
    ) -> Study:
        settings = self._settings
        higher_is_same = settings.higher_is_same
        listed = pair_list.scored(paired.pairs, embeddings, higher_is_same)
        if embeddings is not None:
            check_cosines(listed, settings.confirm)
            check_cosine_thresholds(listed, settings.thresholds, settings.confirm)
        folds = range(1, paired.pairs["fold"].max() + 1)
        fits, logits, group_logits = {}, {}, {}
        for name in settings.calibrators:
            fit = self._fit(name)
            pairs = fit.pairs(listed, embeddings, None)
            fitted = [fit.without(fold, pairs, listed) for fold in folds]
            fits[name] = [calibrator for calibrator, _ in fitted]
            logits[name] = np.stack([own for _, own in fitted])
        for name in settings.per_group_fits:
            fit = self._fit(name)
            pairs = fit.pairs(listed, embeddings, None)
            group_logits[name] = np.stack([fit.by_group(fold, pairs, listed) for fold in folds])
        return Study(
            listed,
            higher_is_same,
            logits=logits,
            group_logits=group_logits,
            fits=fits,
            counting=Counting.of(settings, self._config.target_fmr, self._config.seed),
            photos=paired.photos,
            accounts=paired.accounts,
            all_listed=paired.pairs,
            embeddings=embeddings,
            columns=pair_list.frame_of_text(user_columns(dataset, settings)),
            breakdown_settings=BreakdownSettings.of(settings),
        )

    def _fit(self, name: str) -> Fit:
        config = self._config
        CUSTOM.update(self._custom)
        return Fit(
            name=name,
            settings=dict(config.calibrator_settings[name]),
            device=config.device if entry_of(name).needs_torch else "cpu",
            roles=self._settings.roles is not None,
            cosine=self._gives != "scores",
            seed=config.seed,
            target_fmr=list(config.target_fmr),
            hold_out=self._settings.hold_out,
        )

    def _analyse(self, analysis: Analysis, model: str) -> Tables:
        studies, settings = {model: self.study}, analysis.settings_in(self._analysis_keys)
        if analysis.scope == "model":
            return analyse(analysis, studies, settings)
        methods = RAW, *self.study.fits
        parts = {method: analyse(analysis, studies, settings, method) for method in methods}
        if analysis.rule == "audit":
            self.study.audit = parts[RAW]
        return gather(analysis, parts, settings)

    def _ship(self, name: str, path: Path) -> ShippedCalibrator:
        return ship(
            self._fit(name),
            self.study,
            path,
            model=self._called.record if self._called else {"name": self._named.model},
            confidence=self._config.threshold_confidence,
            failed_scores=self._settings.failed_scores,
            analyses=shipping_settings(self._analysis_keys),
        )

    def _holds_faces(self, name: str) -> bool:
        """The verdict asks this of the calibrators that it recommends, before any is saved."""
        if name not in self._holding_faces:
            self._holding_faces[name] = would_hold_faces(self._fit(name), self.study)
        return self._holding_faces[name]


def _photos(dataset: Dataset, statuses: list[str] | str = "ok") -> pd.DataFrame:
    return pd.DataFrame(dataset.labels(), dtype="str").assign(status=statuses)


def _provenance(
    config: Config, model: str, sources: Mapping[str, Any]
) -> tuple[dict[str, str], list[tuple[str, str]]]:
    """Return the checksum of each file that was read, and a record of each data frame and array.

    They are taken at once, since the caller may change any of them before asking for the report.
    """
    dataset, in_memory = config.datasets[NAME], []
    files: dict[str, str] = {}
    for key, path in dataset.under(model).files.items():
        source = sources.get(key, path)
        source = source.array if isinstance(source, StoredVectors) else source
        if isinstance(source, Sheet):
            digest = hashlib.sha256(json.dumps(source.columns).encode())
            for column in source.cells.values():
                digest.update(as_bytes(column))
            what = f"the cells of a data frame with {len(source.numbers):,} rows"
        elif isinstance(source, np.ndarray):
            digest = hashlib.sha256(np.ascontiguousarray(source).data)
            what = f"the bytes of a {source.dtype} array with {len(source):,} rows"
        else:
            files |= {path: sha256(Path(source))} if Path(source).is_file() else {}
            continue
        use = f"{NAME}: {key}" + f" of {model}" * bool(dataset.systems)
        in_memory.append((use, f"SHA-256 {digest.hexdigest()}, of {what}"))
    if model in dataset.called:
        in_memory.append((f"{NAME}: {model}", config.called_model(model).provenance))
    for calibrator in config.custom_calibrators.values():
        files |= calibrator.get("sha256", {})
    return files, in_memory


def _write_private(path: Path | str, content: bytes) -> None:
    """Write a file that only its owner can read, from its first byte on."""
    with replacing(Path(path)) as scratch:
        scratch.touch(0o600)
        scratch.write_bytes(content)


def pseudonyms_for(
    config: Config, systems: Iterable[tuple[Dataset, DatasetSettings]]
) -> Pseudonyms | None:
    """Return pseudonyms under a new key, unless the config asks for names."""
    if not config.report.anonymised:
        return None
    return Pseudonyms(secrets.token_hex(32), disclosure(systems, config.report))


def measure(table: Any = None, embeddings: Any = None, **keywords: Any) -> Measurement:
    """See `evenface.measure`."""
    systems = keywords.pop("systems", None)
    if systems is not None and not (
        isinstance(systems, Mapping) and all(isinstance(own, Mapping) for own in systems.values())
    ):
        raise InputError("`systems` takes each one's keys, as in {'v1': {'pairs': old}, ...}.")
    if any(map(kind_of, (keywords, *(systems or {}).values()))):
        if embeddings is not None:
            raise InputError("Give `embeddings` or a function, and not both.")
        return _measure_called(table, keywords, systems)
    if embeddings is not None or any("embeddings" in own for own in (systems or {}).values()):
        keywords |= {"format": "embeddings", "table": table, "embeddings": embeddings}
    elif any("matrix" in keys for keys in (keywords, *(systems or {}).values())):
        keywords |= {"format": "scores", "table": table}
    elif _is_log(table, keywords):
        keywords |= {"format": LOG, "table": table} | ({"systems": systems} if systems else {})
    else:
        keywords |= {"format": "scores", "pairs": keywords.get("pairs") if table is None else table}
    keywords, sources = _apart(keywords, table)
    of_run = {key: keywords.pop(key) for key in schema()["properties"] if key in keywords}
    if keywords["format"] == LOG:
        return LogMeasurement(check_config(of_run | {"datasets": {NAME: keywords}}), sources)
    if systems is None:
        return Measurement(check_config(of_run | {"datasets": {NAME: keywords}}), sources)

    each = {str(name): _apart(own, own.get("table", table)) for name, own in systems.items()}
    keywords["systems"] = {name: keys for name, (keys, _) in each.items()}
    config = check_config(of_run | {"datasets": {NAME: keywords}})
    return Measurements(config, {name: sources | own for name, (_, own) in each.items()})


def _is_log(table: Any, keywords: Mapping[str, Any]) -> bool:
    """Go by `format`, by a key that only a log takes, or else by the table's columns."""
    if "format" in keywords or keywords.keys() & {
        *keys_of_analyses(["log"]),
        "time_zone",
        "date_order",
    }:
        return keywords.get("format", LOG) == LOG
    if isinstance(table, pd.DataFrame):
        table = sheet_from_frame(table.head(1), "The data frame `table`")
    elif not isinstance(table, str | Path) or keywords.keys() & {"labels", "identity_pattern"}:
        return False
    headers = keywords.get("columns") or {}

    def has(*columns: str) -> bool:
        source = table if isinstance(table, Sheet) else user_path(str(table))
        return has_column(source, [str(headers.get(name, name)) for name in columns])

    return has("time") and has("identity") and not has("same", "identity_a")


def _measure_called(
    table: Any, keywords: Mapping[str, Any], systems: Mapping[str, Mapping[str, Any]] | None
) -> Measurement:
    """Audit the `embed` or `compare` among the keywords, or that of each of `systems`."""
    shared = {key: keywords[key] for key in keywords.keys() & model_keywords()}
    models, callers = {}, {}
    for name, own in (systems or {keywords.get("name", EXTERNAL): {}}).items():
        models[str(name)], callers[str(name)] = as_model(str(name), _plain({**shared, **own}))
    rest = {key: value for key, value in keywords.items() if key not in {*shared, "name"}}
    keys, sources = _apart(rest | {"format": "table", "table": table}, table)
    sources["images"] = str(user_path(str(keys["images"]))) if keys.get("images") else ""
    for key in keys.keys() & {"detector", "face", "crop_template", "models"}:
        raise InputError(f"`{key}` is for the workflow's networks, which `measure` does not run.")
    keys |= {"images": sources["images"] or ".", "models": [*models]}
    of_dataset = {"models", "calibrators"}
    of_run = {key: keys.pop(key) for key in schema()["properties"].keys() & {*keys} - of_dataset}
    config = check_config(of_run | {"models": models, "datasets": {NAME: keys}})
    if systems:
        return Measurements(config, dict.fromkeys(models, sources), callers)
    [(name, caller)] = callers.items()
    return Measurement(config, sources, name, caller=caller)


def _apart(keywords: Mapping[str, Any], table: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the keys as a config would hold them, and the tables and arrays among them."""
    keys = {key: _plain(value) for key, value in keywords.items() if key not in SOURCES}
    sources: dict[str, Any] = {}
    for key in SOURCES:
        if (source := keywords.get(key)) is None:
            continue
        if isinstance(source, str | Path):
            sources[key] = str(source)
        elif key == "embeddings":
            sources[key] = vectors_in_memory(source, table)
        elif key == "matrix":  # a frame's index and header may say whose the scores are
            named = isinstance(source, pd.DataFrame)
            frame = source.rename_axis("", axis=0).reset_index() if named else None
            sources[key] = sheet_from_frame(frame, "`matrix`") if named else np.asarray(source)
        elif isinstance(source, np.ndarray | pd.Series | list) and key not in ("table", "people"):
            sources[key] = sheet_from_array(np.asarray(source), f"The array `{key}`")
        elif isinstance(source, pd.DataFrame | Mapping):
            sources[key] = sheet_from_frame(pd.DataFrame(source), f"The data frame `{key}`")
        else:
            raise InputError(f"`{key}` takes a data frame or a file's path, not {type(source)}.")
        keys[key] = sources[key] if isinstance(sources[key], str) else key
    return keys, sources


def _plain(value: Any) -> Any:
    """Return a keyword's value as a config file would hold it."""
    if isinstance(value, Mapping | pd.Series):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, np.generic | date) else value


class LogMeasurement(Measurement):
    """What `evenface.measure` returns for the log of a deployed system. It has no `study`."""

    def __init__(self, config: Config, sources: Mapping[str, Any]) -> None:
        self._config, self._analysis_keys, self._spanning = config, config.analysis_keys(NAME), {}
        settings = replace(config.datasets[NAME], **sources)
        dataset = read_dataset(settings, config.seed)
        precheck(dataset, self._analysis_keys)
        self._checksums, self._in_memory = _provenance(config, EXTERNAL, sources)
        attempts, self.tables = attempt_table(dataset, settings).to_pandas(), {}
        for analysis in asked_for(self._analysis_keys):
            self.tables |= analyse_log(
                analysis, attempts, analysis.settings_in(self._analysis_keys)
            )
        shown, self._notes = self.tables, [*map(str, dataset.notes)]
        self._pseudonyms = pseudonyms = pseudonyms_for(config, [(dataset, settings)])
        if pseudonyms:
            shown = dict(pseudonyms.tables(self.tables))
            self._notes = anonymous(dataset.notes, pseudonyms.shown.hidden_groups)
            self._notes += pseudonyms.shown.notes
            self.tables = self.tables | {"pseudonyms": pseudonyms.traces()}
        self._log = LogResults(dataset=NAME, tables=shown, thresholds=settings.thresholds)
        self._summary = summarise(
            [], config.gate, logs=[self._log], notes={NAME: self._notes}, datasets=config.datasets
        )
        self.summary = as_json(self._summary)
        self._add_requirements()

    def __repr__(self) -> str:
        summary = self._summary
        answers = (answer for log in summary.logs for answer in log.answers.by_question.values())
        texts = [summary.gate.text] if summary.gate else []
        texts += [" ".join([answer.text, *answer.further]) for answer in answers]
        return "\n\n".join([*summary.warnings, *texts, *self._notes])

    def save_calibrator(self, name: str, path: Path | str) -> NoReturn:
        """Refuse, since a log has no impostors."""
        raise InputError("A calibrator is fitted on impostor pairs too, and a log has none.")

    def write_explorer(self, path: Path | str, report: str = "report.html") -> NoReturn:
        """Refuse, since a log was made at one threshold."""
        raise InputError("The explorer moves the threshold, and a log was made at a single one.")

    def _audits(self) -> list[Measurement]:
        return []

    def _report(self) -> "Report":
        return replace(super()._report(), checksums=self._checksums, other_inputs=self._in_memory)

    def _chapters(self, scratch: Path) -> list[Chapter]:
        from evenface.report.chapters import of_log

        return [replace(of_log(self._log, scratch), notes=self._notes)]


class Measurements(Measurement):
    """What `evenface.measure` returns for `systems`. Its tables are those that span them.

    Attributes:
        systems: each system's own `Measurement`, by its name.
    """

    def __init__(
        self,
        config: Config,
        sources: Mapping[str, Mapping[str, Any]],
        callers: Mapping[str, Caller] = {},
    ) -> None:
        self._config, self._analysis_keys = config, config.analysis_keys(NAME)
        self.systems, self.tables = {}, {}
        settings = {
            name: replace(config.datasets[NAME].under(name), **sources[name]) for name in sources
        }
        read = read_systems(settings, config.seed)
        pseudonyms = pseudonyms_for(config, [(read[name], settings[name]) for name in read])
        self._pseudonyms = pseudonyms
        groups = groups_of(read.values())
        for name, dataset in read.items():
            with about(f"system '{name}'"):
                self.systems[name] = Measurement(
                    config, sources[name], name, dataset, pseudonyms, groups, callers.get(name)
                )
        studies = {name: own.study for name, own in self.systems.items()}
        for analysis in asked_for(self._analysis_keys, of_dataset=True) if len(studies) > 1 else ():
            self.tables |= analyse(analysis, studies, analysis.settings_in(self._analysis_keys))
        self._notes = [
            f"{name}: {note}" for name, own in self.systems.items() for note in own._notes
        ]
        results: list[Results] = [own._results for own in self.systems.values()]
        self._spanning = {NAME: self.tables} if self.tables else {}
        if pseudonyms:
            self._notes += pseudonyms.shown.notes
            self._spanning = {name: pseudonyms.tables(own) for name, own in self._spanning.items()}
            self.tables = self.tables | {"pseudonyms": pseudonyms.traces()}
        notes = {NAME: self._notes}
        self._summary = summarise(
            results, config.gate, self._spanning, notes=notes, datasets=config.datasets
        )
        self.summary = as_json(self._summary)
        self._add_requirements()
        if self._spanning:
            named = [system._named for system in self.systems.values()]
            self.tables = self.tables | {"ranking": ranking(named, self._summary.gate)}

    def __repr__(self) -> str:
        summary = self._summary
        texts = [text for study in summary.studies for text in study.verdict.warnings]
        if summary.gate:
            texts.append(summary.gate.text)
        for choice in summary.models:
            texts += [" ".join(choice.decision.values()), choice.text]
        texts += [entry.finding.text for entry in summary.analyses]
        return "\n\n".join([*summary.warnings, *texts, *self._notes])

    def save_calibrator(self, name: str, path: Path | str) -> NoReturn:
        """Refuse, since each system has its own."""
        raise InputError("A calibrator is one system's. Call `systems[...].save_calibrator`.")

    def _audits(self) -> list[Measurement]:
        return list(self.systems.values())
