"""How much of a named group's gap goes with its photos' conditions. See `docs/result.md`."""

from collections.abc import Iterator, Mapping

import pandas as pd

from evenface.analyses.why import EXPLANATIONS, ExplanationSettings, strata
from evenface.analyses.why.standardising import split_gap
from evenface.data.sheets import column_key
from evenface.stats.breakdowns import GROUP, Breakdown, within
from evenface.stats.counting import DecisionThreshold, count
from evenface.stats.standing import ABOVE, against_others
from evenface.study.attributes import typed
from evenface.study.results import OperatingPoint, Tables
from evenface.study.study import Study
from evenface.util.groups import ALL
from evenface.util.names import BOTH, BY_ROLE, RAW


def run(study: Study, settings: ExplanationSettings) -> Tables:
    """Split each gap of the raw score for which the verdict names a group."""
    gaps = study.audit["gaps"]
    gaps = gaps[(gaps["attribute"] == GROUP) & (gaps["best_group"] != "")]
    gaps = gaps.assign(named=[_first_named(study, gap) for _, gap in gaps.iterrows()])
    named = gaps[(gaps["named"] != "") & (gaps["named"] != gaps["best_group"])]
    names = map(column_key, settings.explain_by) if len(named) else ()
    columns, parts = {name: typed(study.column(name)).iloc[study.rows] for name in names}, []
    compared = named.groupby(["rate", "named", "best_group"], sort=False)
    for (rate, group, reference), group_gaps in compared:
        points = [study.audited_point(row) for _, row in group_gaps.iterrows()]
        splits = explain(study, columns, rate, group, reference, points)
        parts += [
            rows.reset_index().assign(
                **gap[["rate", "target_fmr", "threshold"]], group=group, reference=reference
            )
            for rows, (_, gap) in zip(splits, group_gaps.iterrows(), strict=False)
        ]
    table = pd.concat(parts or [pd.DataFrame()], ignore_index=True)
    return {"explanations": table.reindex(columns=EXPLANATIONS.names)}


def _first_named(study: Study, gap: pd.Series) -> str:
    """Return the group that the answers name first for a row of `gaps.csv`, or nothing."""
    points = OperatingPoint(gap["target_fmr"], gap["threshold"]).of(study.audit["operating_points"])
    points, rate = points[points["attribute"] == GROUP].set_index("group"), gap["rate"]
    pairs = points["impostors" if rate == "fmr" else "genuine"]
    ranked = against_others(points[rate].to_dict(), pairs.to_dict())
    return next((group for group in ranked if points[f"{rate}_standing"][group] == ABOVE), "")


def explain(
    study: Study,
    columns: Mapping[str, pd.Series],
    rate: str,
    group: str,
    reference: str,
    points: list[DecisionThreshold],
) -> Iterator[pd.DataFrame]:
    """Yield a table for each point, with a row for each condition that is known, and for `all`.

    `columns` holds each condition's value for each of the study's `faces`.
    """
    photos = strata.Compared.of(study.faces["group"], study.people.person, group, reference)
    bands = {
        name: strata.bands_of(column, name, study.breakdown_settings, photos)
        for name, column in columns.items()
    }
    bands = {
        name: banded for name, banded in bands.items() if (banded.band[photos.rows] >= 0).any()
    }
    if not bands:
        return
    higher = pd.Series({name: banded.higher(photos) for name, banded in bands.items()})
    overlap = pd.Series({name: banded.overlap(photos) for name, banded in bands.items()})
    # One that only one group has values for would leave no pairs to compare on the others.
    shared = list(overlap.dropna().index) or list(bands)
    wanted = {
        name: within(study.by_group, [group, reference], breakdown)
        for name, breakdown in _strata(study, bands, shared, photos, rate)
    }
    counts = count(study.source(RAW), points, wanted, study.people, genuine_only=rate == "fnmr")
    tallies = counts.genuine if rate == "fnmr" else counts.impostor
    for at in range(len(points)):
        splits = {name: split_gap(tally, at, len(bands)) for name, tally in tallies.items()}
        splits.setdefault(ALL, splits[shared[0]])
        yield pd.DataFrame(splits.values(), pd.Index(splits, name="condition")).assign(
            higher=higher, overlap=overlap
        )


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
    sides = {name: study.breakdown_settings.sides.get(name, BOTH) for name in bands}
    ordered = {name: side in BY_ROLE or "role" in study.faces for name, side in sides.items()}
    for name, banded in bands.items():
        yield (
            name,
            banded.strata(sides[name] if rate == "fnmr" else BOTH, study.probes, ordered[name]),
        )
    if len(shared) > 1:
        together = strata.together({name: bands[name] for name in shared}, photos)
        yield ALL, together.strata(BOTH, study.probes, any(ordered.values()))
