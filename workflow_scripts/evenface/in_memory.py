"""The whole audit on arrays and data frames. It calls what the workflow's steps call."""

import secrets
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from evenface.analyses import Analysis, asked_for
from evenface.anonymity.columns import name_columns, name_notes
from evenface.anonymity.pseudonyms import Pseudonyms
from evenface.calibrators.catalogue import CUSTOM, entry_of
from evenface.calibrators.contract import Calibrator
from evenface.calibrators.production import ShippedCalibrator
from evenface.calibrators.shipping import ship_study
from evenface.config.figures import figure_settings
from evenface.config.load import check_config, schema
from evenface.config.systems import settings_of
from evenface.core import cross_fitting, pair_list
from evenface.core.names import RAW, RESULTS_VERSION
from evenface.core.results import Results, Tables, stacked
from evenface.core.settings import Counting
from evenface.core.study import Study
from evenface.datasets.breakdowns import Sorting, check_beard_areas, own_columns
from evenface.datasets.formats import read_dataset
from evenface.datasets.records import Dataset, Pair
from evenface.datasets.sheets import sheet_from_frame
from evenface.datasets.vectors import load_vectors
from evenface.errors import InputError, suggest
from evenface.faces.embeddings_file import Embeddings
from evenface.files import replacing
from evenface.notes import anonymous
from evenface.protocol.folds import check_enough
from evenface.report.exhibits import Chapter
from evenface.report.front import Front, front_of
from evenface.verdict.summary import summarise
from evenface.workflow.checks import check_calibrators, check_search
from evenface.workflow.plan import EXTERNAL

NAME = "data"
"""What the summary and the report call the data set."""
SOURCES = ("table", "pairs", "embeddings")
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
        config: dict[str, Any],
        sources: Mapping[str, Any],
        model: str = EXTERNAL,
        dataset: Dataset | None = None,
        pseudonyms: Pseudonyms | None = None,
    ) -> None:
        self._config = settings_of(config, NAME, model) | dict(sources)
        dataset = dataset or read_dataset(self._config, config["seed"])
        self._spanning: dict[str, Tables] = {}
        self._custom = dict(CUSTOM)
        """A later study may give the same names to other classes."""
        check_calibrators(self._config, dataset, self._config["format"])
        check_beard_areas(dataset, self._config, studied=False)
        check_search(self._config, dataset)
        self._notes, paired = [*map(str, dataset.notes)], self._paired(dataset)
        self._pseudonyms = pseudonyms or pseudonyms_for(config)
        if self._pseudonyms:
            names = name_columns(dataset, self._config, config["report"])
            self._pseudonyms.name_columns = [*self._pseudonyms.name_columns, *names]
            self._notes = anonymous(dataset.notes) + name_notes(names)
        self.study = self._study(dataset, paired)
        self.tables = {"pairs": paired.pairs, "pair_counts": paired.accounts}
        for analysis in asked_for(self._config):
            found = self._run(analysis)
            self.tables |= {name: found[name].reset_index(drop=True) for name in analysis.files}
        cosine = self.study.embeddings is not None
        self._results = Results.of(NAME, model, self.tables, self.study.counting, cosine)
        if self._pseudonyms:
            self._results = self._pseudonyms.results(self._results)
            for name in (name for one in asked_for(self._config) for name in one.files):
                self._pseudonyms.table(self.tables, name)
            self.tables = self.tables | {"pseudonyms": self._pseudonyms.traces()}
        self.summary: dict[str, Any] = {
            "format_version": RESULTS_VERSION,
            "warnings": [],
            "notes": {NAME: self._notes},
            **summarise(
                [self._results], {}, None if "systems" in self._config else config.get("gate")
            ),
        }

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables = vars(self).get("tables", {})
        if name not in tables:
            raise AttributeError(f"There is no table '{name}'. {suggest(name, tables)}")
        return tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        [study], gate = self.summary["studies"], self.summary["gate"]
        told = gate, *study["findings"], *study["analyses"], study["calibrator"]
        texts = [one["text"] for one in told if one]
        return "\n\n".join([*study["warnings"], *texts, *study["caveats"], *self._notes])

    def save_calibrator(self, name: str, path: Path | str) -> ShippedCalibrator:
        """Fit one of the calibrators on all folds, and save it for `evenface.load_calibrator`."""
        if name not in self.study.fits:
            raise InputError(f"'{name}' was not measured. {suggest(name, self.study.fits)}")
        options = {
            "model": {"name": self._results.model},
            "confidence": self._config["threshold_confidence"],
        }
        options["failed_scores"] = self._config.get("failed_scores", ())
        options["search"] = self._config.get("search")
        return ship_study(self._fresh(name), self._pairs, self.study, path, **options)

    def write_report(self, path: Path | str) -> None:
        """Write the report, which is one HTML file."""
        from evenface.report import chapters, page
        from evenface.report.figures import style

        with TemporaryDirectory() as folder, style.settings(**figure_settings(self._config)):
            audits = self._audits()
            parts = [part for own in audits for part in own._chapters(Path(folder))]
            parts.append(chapters.overview([own._results for own in audits], self._spanning))
            front = self._front()
            content = {"verdict": self.summary, "chapters": parts, "front": front}
            text = page.render(title=front.title, warnings=front.warnings, **content)
        with replacing(Path(path)) as scratch:
            scratch.write_text(text, encoding="utf-8")

    def write_brief(self, path: Path | str) -> None:
        """Write the report's first screen as a PDF of two pages."""
        from evenface.report.brief import brief

        with replacing(Path(path)) as scratch:
            scratch.write_bytes(brief(self._front()))

    def write_explorer(self, path: Path | str) -> None:
        """Write the explorer, one HTML file in which a reader can move the threshold."""
        from evenface.report.explorer.page import render

        text = render(self._config["report"]["title"], [own._results for own in self._audits()])
        with replacing(Path(path)) as scratch:
            scratch.write_text(text, encoding="utf-8")

    def _front(self) -> Front:
        return front_of(self._config, self.summary, [own._results for own in self._audits()])

    def _audits(self) -> list["Measurement"]:
        return [self]

    def _chapters(self, scratch: Path) -> list[Chapter]:
        from evenface.report import chapters

        study, photos, model = self.study, self.study.photos, self._results.model
        (folder := scratch / model).mkdir()
        shipped = [self.save_calibrator(name, folder / name) for name in study.fits]
        audit = chapters.of_study(self._results, folder, shipped)
        audit.notes += self._notes
        system, faces = model * ("systems" in self._config), photos if len(photos) else None
        return [audit, chapters.of_data(NAME, faces, study.accounts, system)]

    def _paired(self, dataset: Dataset) -> pair_list.Paired:
        config, (counts, probes) = self._config, dataset.counts()
        photos = pd.DataFrame(dataset.labels(), dtype="str").assign(status="ok")
        if dataset.pairs:
            listed = pd.DataFrame(dataset.pairs, columns=Pair._fields).astype({"score": float})
            return pair_list.given(listed, photos)
        check_enough(counts.elements(), config["folds"], config["seed"], probes)
        keys = "folds", "seed", "max_genuine_per_identity", "impostors"
        return pair_list.generated(photos, *map(config.__getitem__, keys))

    def _study(self, dataset: Dataset, paired: pair_list.Paired) -> Study:
        config, embeddings, paths = self._config, None, paired.photos["path"].tolist()
        if paths:
            embeddings = Embeddings.of(paths, load_vectors(config["embeddings"], paths), {})
        higher_is_same = config.get("higher_is_same", True)
        listed = pair_list.scored(paired.pairs, embeddings, higher_is_same)
        self._pairs = pairs = cross_fitting.as_pairs(
            listed, embeddings, embeddings is not None, "roles" in config
        )
        folds = range(1, paired.pairs["fold"].max() + 1)
        fits = {
            name: [cross_fitting.fit_without(k, self._fresh(name), pairs, listed) for k in folds]
            for name in config["calibrators"]
        }
        by_group = {
            name: [
                cross_fitting.logits_by_group(k, partial(self._fresh, name), pairs, listed)
                for k in folds
            ]
            for name in config["per_group_fits"]
        }
        return Study(
            listed,
            higher_is_same,
            logits={
                name: np.stack([fit.logits(pairs) for fit in own]) for name, own in fits.items()
            },
            group_logits={name: np.stack(own) for name, own in by_group.items()},
            fits=fits,
            counting=Counting.of(config),
            photos=paired.photos,
            accounts=paired.accounts,
            all_listed=paired.pairs,
            embeddings=embeddings,
            columns=pd.DataFrame(own_columns(dataset, config)),
            sorting=Sorting.of(config),
        )

    def _fresh(self, name: str) -> Calibrator:
        config = self._config
        CUSTOM.update(self._custom)
        device = config["device"] if entry_of(name).needs_torch else "cpu"
        return cross_fitting.unfitted(
            name, config["calibrator_settings"][name], config["seed"], device, config["target_fmr"]
        )

    def _run(self, analysis: Analysis) -> Tables:
        module, study = analysis.module, self.study
        settings = module.Settings(**analysis.settings_in(self._config))
        if analysis.scope == "model":
            return module.run(study, settings)
        parts = {method: module.run(study, settings, method) for method in (RAW, *study.fits)}
        if analysis.rule == "audit":
            study.audit = parts[RAW]
        return module.gather(stacked(parts), settings)


def pseudonyms_for(config: Mapping[str, Any]) -> Pseudonyms | None:
    """Return pseudonyms under a new key, if the config has `report.anonymise`."""
    return Pseudonyms(secrets.token_hex(32)) if config["report"].get("anonymise") else None


def measure(table: Any = None, embeddings: Any = None, **keywords: Any) -> Measurement:
    """See `evenface.measure`."""
    systems = keywords.pop("systems", None)
    if systems is not None and not (
        isinstance(systems, Mapping) and all(isinstance(own, Mapping) for own in systems.values())
    ):
        raise InputError("`systems` takes each one's keys, as in {'v1': {'pairs': old}, ...}.")
    if embeddings is not None or any("embeddings" in own for own in (systems or {}).values()):
        keywords |= {"format": "embeddings", "table": table, "embeddings": embeddings}
    else:
        keywords |= {"format": "scores", "pairs": table}
    keywords, sources = _apart(keywords)
    of_run = {key: keywords.pop(key) for key in schema()["properties"] if key in keywords}
    if systems is None:
        return Measurement(check_config(of_run | {"datasets": {NAME: keywords}}), sources)

    from evenface.in_memory_systems import Measurements

    each = {str(name): _apart(own) for name, own in systems.items()}
    keywords["systems"] = {name: keys for name, (keys, _) in each.items()}
    config = check_config(of_run | {"datasets": {NAME: keywords}})
    return Measurements(config, {name: sources | own for name, (_, own) in each.items()})


def _apart(keywords: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the keys as a config would hold them, and the tables and arrays among them."""
    keys = {key: _plain(value) for key, value in keywords.items() if key not in SOURCES}
    sources: dict[str, Any] = {}
    for key in SOURCES:
        if (source := keywords.get(key)) is None:
            continue
        if isinstance(source, str | Path):
            sources[key] = str(source)
        elif key == "embeddings":
            sources[key] = np.asarray(source)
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
    return str(value) if isinstance(value, np.generic) else value
