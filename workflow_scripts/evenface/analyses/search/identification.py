"""One-to-many search: how often a stranger is returned (FPIR), and the mate is not (FNIR)."""

import pandas as pd

from evenface.analyses.search import SearchSettings
from evenface.analyses.search.gallery import Searches, accounts
from evenface.analyses.search.gallery_limits import gallery_sizes
from evenface.analyses.search.search_tables import SearchTables
from evenface.errors import InputError
from evenface.stats.rate_tables import counting_failures
from evenface.study.results import Tables
from evenface.study.study import Study
from evenface.util.names import RAW

WHOLE = (
    *("gallery_size", "rank", "searches", "mated_searches", "people"),
    *("supported", "fnir_supported", "raised", "returned_raised"),
)


def run(study: Study, settings: SearchSettings, method: str) -> Tables:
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


def gather(stacked: Tables, settings: SearchSettings) -> Tables:
    """Keep counts whole, which stacking does not do where a calibrator has no rows."""
    return {
        name: table.astype({column: int for column in WHOLE if column in table})
        for name, table in stacked.items()
    }


def _with_failures(rates: pd.DataFrame, counts: pd.DataFrame) -> pd.DataFrame:
    """Add the FNIR in which a search that a photo without a usable face cost is a miss too."""
    lost, made = counts["lost_mated_searches"], counts["probes"] - counts["probes_without_entry"]
    failed = rates["group"].map(lost / (lost + made))
    total = counting_failures(rates["fnir"], failed).mask(failed == 1, 1.0)
    return rates.assign(failed_share=failed, fnir_with_failures=total)
