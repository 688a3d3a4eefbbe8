"""One-to-many search: how often a stranger is returned (FPIR), and the mate is not (FNIR)."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from evenface.analyses import Analysis
from evenface.core.gallery import Searches, accounts
from evenface.core.names import RAW
from evenface.core.results import Results, Tables
from evenface.core.search_tables import SearchTables
from evenface.core.study import Study
from evenface.core.tables import counting_failures
from evenface.errors import InputError
from evenface.protocol.search import gallery_sizes
from evenface.report.exhibits import Section
from evenface.verdict import search as verdict

ANALYSIS = Analysis(
    rule="identification",
    scope="method",
    reads=("photos", "calibrators"),
    outputs=("identification.csv", "identification_counts.csv", "identification_curves.csv"),
    keys={
        "search": {
            "type": "object",
            "additionalProperties": False,
            "properties": {
                "gallery_sizes": {
                    "type": "array",
                    "items": {"type": "integer", "minimum": 1},
                    "minItems": 1,
                    "uniqueItems": True,
                },
                "target_fpir": {
                    "type": "array",
                    "items": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
                    "minItems": 1,
                    "uniqueItems": True,
                    "default": [0.01],
                },
                "ranks": {
                    "type": "array",
                    "items": {"type": "integer", "minimum": 1},
                    "minItems": 1,
                    "uniqueItems": True,
                    "default": [1],
                },
            },
        }
    },
    when="search",
    limits={"max_fpir": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}},
    order=25,
)
WHOLE = (
    *("gallery_size", "rank", "searches", "mated_searches", "people"),
    *("supported", "fnir_supported", "raised", "returned_raised"),
)


@dataclass
class Settings:
    search: dict[str, Any]


def run(study: Study, settings: Settings, method: str) -> Tables:
    """Return one method's rates. A calibrator has none for a gallery that is larger than a fold."""
    search, asked, raw = settings.search, study.counting, method == RAW
    searches = Searches.of(study, () if raw else study.fits[method])
    gallery = searches.gallery
    if gallery.probes.empty:
        raise InputError("search: no probe has a usable face. faces.csv says why.")
    sizes = [n for n in gallery_sizes(search, len(gallery.entries)) if n <= searches.largest]
    counts, rates, curves = accounts(gallery, study.photos), pd.DataFrame(), pd.DataFrame()
    if sizes:
        tables = SearchTables(
            searches,
            sizes,
            sorted(search["target_fpir"]),
            sorted(search["ranks"]),
            given=asked.thresholds if raw else (),
            inclusive="=" in asked.match_rule,
            curves=raw,
        )
        rates, curves = _with_failures(tables.rates(), counts), tables.curves() if raw else curves
    return {
        "identification": rates,
        "identification_counts": counts.assign(largest_gallery=searches.largest).reset_index(),
        "identification_curves": curves,
    }


def gather(stacked: Tables, settings: Settings) -> Tables:
    """Keep counts whole, which stacking does not do where a calibrator has no rows."""
    return {
        name: table.astype({column: int for column in WHOLE if column in table})
        for name, table in stacked.items()
    }


def sections(results: Results, figures: Path) -> list[Section]:
    """Return the section on searches, with its three figures."""
    from evenface.report.search_section import SearchSection

    return [SearchSection(results, figures).build()]


findings, checks = verdict.findings, verdict.checks


def _with_failures(rates: pd.DataFrame, counts: pd.DataFrame) -> pd.DataFrame:
    """Add the FNIR in which a search that a photo without a usable face cost is a miss too."""
    lost, made = counts["lost_mated_searches"], counts["probes"] - counts["probes_without_entry"]
    failed = rates["group"].map(lost / (lost + made))
    total = counting_failures(rates["fnir"], failed).mask(failed == 1, 1.0)
    return rates.assign(failed_share=failed, fnir_with_failures=total)
