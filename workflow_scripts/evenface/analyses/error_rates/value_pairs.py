"""The raw score's errors for each two values of an attribute, in each group.

`report_by` calls a pair of a dark and a bright photo `mixed`. Here it has a row of its own.
"""

import pandas as pd

from evenface.analyses.error_rates import VALUE_PAIRS, ValuePairSettings
from evenface.stats import rate_tables
from evenface.stats.breakdowns import Breakdown, by_two_values, within
from evenface.stats.direction import for_user
from evenface.study.results import Tables
from evenface.study.study import Study
from evenface.util.groups import ALL, NOT_IN_GAPS
from evenface.util.names import BOTH, RAW

MOST_VALUES, MOST_GROUPS = 6, 12
RATES = {
    "fmr": ("fmr", "fmr_low", "fmr_high", "fmr_supported", "false_matches", "impostors"),
    "fnmr": ("fnmr", "fnmr_low", "fnmr_high", "fnmr_supported", "false_non_matches", "genuine"),
}


def run(study: Study, settings: ValuePairSettings) -> Tables:
    """Return the rates of each single column of `report_by` whose side is `both`."""
    groups = [name for name in study.by_group.names if name not in NOT_IN_GAPS]
    probes = study.probes if "role" in study.faces else None
    wanted: dict[str, Breakdown] = {}
    for name in study.attributes:
        if study.breakdown_settings.sides_of(name) == BOTH:
            values = study.labels(name)[study.rows]
            values = values.set_categories(values.unique().remove_unused_categories().categories)
            if 2 <= len(values.categories) <= MOST_VALUES:
                wanted[f"{ALL} {name}"] = pairs = by_two_values(values, probes)
                if 2 <= len(groups) <= MOST_GROUPS:
                    wanted[f"each {name}"] = within(study.by_group, groups, pairs)
    if not wanted:
        return {"value_pairs": pd.DataFrame(columns=VALUE_PAIRS.names)}
    counts, parts = study.counter(RAW).count(wanted), []
    for key in wanted:
        whose, name = key.split(" ", 1)
        rates = rate_tables.operating_points(counts, key).query("group != @ALL")
        cells = [(ALL, *cell) if whose == ALL else (cell[0], *cell[1]) for cell in rates["group"]]
        rates[["group", "value_a", "value_b"]] = cells
        parts.append(
            rates.assign(attribute=name, ordered=int(probes is not None))[VALUE_PAIRS.names]
        )
    return {"value_pairs": for_user(pd.concat(parts, ignore_index=True), study.higher_is_same)}
