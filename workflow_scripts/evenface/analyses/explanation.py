"""How much of a named group's gap goes with the conditions of its photos. See `docs/why.md`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from evenface.analyses import Analysis
from evenface.core import strata
from evenface.core.attributes import typed
from evenface.core.breakdowns import GROUP, Breakdown, within
from evenface.core.counting import Point, count
from evenface.core.names import RAW
from evenface.core.results import Results, Tables
from evenface.core.standardising import Split, split_gap
from evenface.core.study import Study
from evenface.datasets.breakdowns import BOTH, BY_ROLE
from evenface.datasets.sheets import column_key
from evenface.groups import ALL
from evenface.report.exhibits import Section
from evenface.verdict.causes import causes

ANALYSIS = Analysis(
    rule="explanation",
    reads=("photos", "columns", "audit"),
    outputs=("explanations.csv",),
    keys={"explain_by": {"type": "array", "items": {"type": "string"}, "uniqueItems": True}},
    when="explain_by",
    order=13,
)
COLUMNS = ["rate", "target_fmr", "threshold", "group", "reference", "condition"]
COLUMNS += [*Split._fields, "higher", "overlap"]


@dataclass
class Settings:
    """The columns that may go with a gap."""

    explain_by: list[str]


def run(study: Study, settings: Settings) -> Tables:
    """Split each gap of the raw score for which the verdict names a group."""
    gaps = study.audit["gaps"]
    named = gaps[(gaps["attribute"] == GROUP) & (gaps["raised_group"] != "")]
    names = map(column_key, settings.explain_by) if len(named) else ()
    columns, parts = {name: typed(study.column(name)).iloc[study.rows] for name in names}, []
    compared = named.groupby(["rate", "raised_group", "best_group"], sort=False)
    for (rate, group, reference), own in compared:
        points = [study.audited_point(row) for _, row in own.iterrows()]
        found = explain(study, columns, rate, group, reference, points)
        parts += [
            rows.reset_index().assign(**gap[COLUMNS[:3]], group=group, reference=reference)
            for rows, (_, gap) in zip(found, own.iterrows(), strict=False)
        ]
    table = pd.concat(parts or [pd.DataFrame()], ignore_index=True)
    return {"explanations": table.reindex(columns=COLUMNS)}


def explain(
    study: Study,
    columns: Mapping[str, pd.Series],
    rate: str,
    group: str,
    reference: str,
    points: list[Point],
) -> Iterator[pd.DataFrame]:
    """Yield a table for each point, with a row for each condition that is known, and for `all`.

    `columns` holds each condition's value for each of the study's `faces`.
    """
    photos = strata.Compared.of(study.faces["group"], study.people.person, group, reference)
    bands = {
        name: strata.bands_of(own, name, study.sorting, photos) for name, own in columns.items()
    }
    bands = {name: own for name, own in bands.items() if (own.band[photos.rows] >= 0).any()}
    if not bands:
        return
    higher = pd.Series({name: own.higher(photos) for name, own in bands.items()})
    overlap = pd.Series({name: own.overlap(photos) for name, own in bands.items()})
    # One that only one group has values for would leave no pairs to compare on the others.
    shared = list(overlap.dropna().index) or list(bands)
    wanted = {
        name: within(study.by_group, [group, reference], own)
        for name, own in _strata(study, bands, shared, photos, rate)
    }
    counts = count(study.source(RAW), points, wanted, study.people, genuine_only=rate == "fnmr")
    tallies = counts.genuine if rate == "fnmr" else counts.impostor
    for at in range(len(points)):
        splits = {name: split_gap(own, at, len(bands)) for name, own in tallies.items()}
        splits.setdefault(ALL, splits[shared[0]])
        yield pd.DataFrame(splits.values(), pd.Index(splits, name="condition")).assign(
            higher=higher, overlap=overlap
        )


def findings(results: Results) -> list[dict[str, Any]]:
    """Say what goes with each named group's gap, at the first threshold that names it."""
    return list(causes(results))


def sections(results: Results, figures: Path) -> list[Section]:
    """Return a figure and a table for each gap that was split."""
    from evenface.report.why_sections import WhySections

    return WhySections(results, figures).explanations()


def _strata(
    study: Study,
    bands: Mapping[str, strata.Banded],
    shared: list[str],
    photos: strata.Compared,
    rate: str,
) -> Iterator[tuple[str, Breakdown]]:
    """Yield the strata of each condition, and of the `shared` ones at once if they are several.

    A pair has both its photos' bands, since two poor photos may match each other better than a poor
    and a good one. For FNMR, `sides` can choose one.
    """
    sides = {name: study.sorting.sides.get(name, BOTH) for name in bands}
    ordered = {name: side in BY_ROLE or "role" in study.faces for name, side in sides.items()}
    for name, own in bands.items():
        yield name, own.strata(sides[name] if rate == "fnmr" else BOTH, study.probes, ordered[name])
    if len(shared) > 1:
        together = strata.together({name: bands[name] for name in shared}, photos)
        yield ALL, together.strata(BOTH, study.probes, any(ordered.values()))
