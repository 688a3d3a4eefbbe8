"""The chapters that every report has, whether the workflow or `evenface.measure` writes it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from evenface.analyses import behind
from evenface.calibrators.production import ShippedCalibrator
from evenface.exhibits import Chapter, Section, style
from evenface.exhibits.display_names import calibrator_label
from evenface.exhibits.standalone import LogResults
from evenface.report import contributions, data_tables, overview_tables
from evenface.report.pseudonyms import Pseudonyms
from evenface.report.shipping_section import shipping_section
from evenface.study.results import Results, Tables
from evenface.util.names import FOLD_MEAN, POOLED

STUDY = "Every rate with its counts, what goes with a gap, and what each calibrator would change."
DATA = "How many photos and pairs each group has, and how many could not be used."
LOG = "Each group's rates over time and over the whole log, and how many tries it takes."
OVERVIEW = "The models and calibrators side by side, in the measures that research papers use."


def of_study(
    results: Results,
    figures: Path,
    shipped: Sequence[ShippedCalibrator],
    data_format: str,
    pseudonyms: Pseudonyms | None,
) -> Chapter:
    """Return each analysis's sections on one data set and model. They draw into `figures`."""
    if pseudonyms:
        results, shipped = pseudonyms.results(results), [*map(pseudonyms.calibrator, shipped)]
    style.find_fonts(map(calibrator_label, results.calibrators))
    analyses = behind(results.tables)
    sections = [
        own for one in analyses for own in one.module("sections").sections(results, figures)
    ]
    sections += [shipping_section(results, shipped)] if shipped else []
    for analysis in analyses:
        if hasattr(analysis.module("sections"), "shipped_tables"):
            sections[-1].exhibits += analysis.module("sections").shipped_tables(results, shipped)
    sections += contributions.published_sections(results, data_format)
    return Chapter(f"{results.model} on {results.dataset}", sections, figures, about=STUDY)


def of_log(log: LogResults, figures: Path) -> Chapter:
    """Return each analysis's sections on a log, whose tables have their pseudonyms already."""
    modules = (analysis.module("sections") for analysis in behind(log.tables))
    sections = [section for module in modules for section in module.sections(log, figures)]
    return Chapter(f"The log {log.dataset}", sections, figures, about=LOG)


def of_data(
    dataset: str,
    faces: pd.DataFrame | None,
    accounts: pd.DataFrame | None,
    system: str = "",
    pseudonyms: Pseudonyms | None = None,
) -> Chapter:
    """Return what became of a data set's photos and pairs, if it has any, or of one system's."""
    if pseudonyms:
        faces, accounts = (
            own if own is None else pseudonyms.groups(own) for own in (faces, accounts)
        )
    subject = f"{system} on {dataset}" if system else dataset
    stem = f"{dataset}_{system}" if system else dataset
    chapter = Chapter(f"Photos and pairs: {subject}", [section := Section("")], about=DATA)
    if faces is not None:
        section.exhibits.append(data_tables.photos(stem, faces))
        chapter.notes += data_tables.repeated_photos(faces) + data_tables.odd_photos(faces)
    if accounts is not None:
        section.exhibits.append(data_tables.pairs(stem, accounts))
    return chapter


def overview(studies: Sequence[Results], of_datasets: Mapping[str, Tables]) -> Chapter:
    """Return what spans models and data sets."""
    sections = [
        own
        for dataset, tables in of_datasets.items()
        for one in behind(tables)
        for own in one.module("sections").sections(dataset, tables)
    ]
    section = Section("", [overview_tables.all_studies(studies, s) for s in (FOLD_MEAN, POOLED)])
    if used := dict.fromkeys(name for results in studies for name in results.calibrators):
        section.exhibits.append(overview_tables.calibrator_needs(used))
    return Chapter("All calibrators and studies", [*sections, section], about=OVERVIEW)
