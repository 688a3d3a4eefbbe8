"""How often a log's intervals cover, and a rise is found or imagined: `python -m benchmarks.drift`.

Each simulated year is broken down by group and by device, month by month.
"""

import argparse

import pandas as pd

from benchmarks.simulated_logs import GROUPS, Year
from evenface.analyses.attempts import Settings
from evenface.analyses.attempts.rates import run as analyse

STEADY = {
    "steady": Year(),
    "steady, a few users come and fail most": Year(unevenness=1.3, alike=2),
    "steady, the mix of groups shifts": Year(shift=6),
}
RISING = {
    "doubled": Year(doubled_from=8),
    "doubled, one visit a month": Year(doubled_from=8, visits=1),
    "doubled, a few users come and fail most": Year(doubled_from=8, unevenness=1.3, alike=2),
}
FIRST_TWO = ["2026-09-01", "2026-10-01"]


def steady(year: Year, seeds: range) -> pd.Series:
    """Return the share of years that raise nothing, and of intervals that cover."""
    truth, rows = year.truth().stack(), []
    for seed in seeds:
        tables = analyse(year.table(seed), Settings())
        rates, drift = tables["attempts"].query("attribute == 'group'"), tables["drift"]
        rates = rates if year.shift == 1 else rates[rates["group"] != "all"]
        true = truth[pd.MultiIndex.from_frame(rates[["group", "rate"]])].to_numpy()
        covers = (rates["value_low"] <= true) & (true <= rates["value_high"])
        whole = rates["period"] == "all"
        row = {
            "nothing raised": not drift["raised"].any(),
            "ratios cover": ((drift["ratio_low"] <= 1) & (drift["ratio_high"] >= 1)).mean(),
            "months cover": covers[~whole].mean(),
        }
        rows.append(
            row | covers[whole].groupby(rates["rate"]).mean().add_suffix(" covers").to_dict()
        )
    return pd.DataFrame(rows).mean()


def rising(year: Year, seeds: range) -> pd.Series:
    """Return the share of years in which the group of 1,500 users is raised within two months."""
    rows = []
    for seed in seeds:
        drift = analyse(year.table(seed), Settings())["drift"]
        raised = drift[(drift["raised"] == 1) & drift["period"].isin(FIRST_TWO)]
        rates = set(raised["rate"][raised["group"] == GROUPS[1]])
        rows.append({rate: rate in rates for rate in ("first_rejected", "turned_away")})
        rows[-1]["either"] = bool(rates - {"attack_accepted"})
    return pd.DataFrame(rows).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--years", type=int, default=100, help="for each setting")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--settings", nargs="+", choices=STEADY | RISING, default=STEADY | RISING)
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.years)
    for measure, years in (steady, STEADY), (rising, RISING):
        shares = {name: measure(years[name], seeds) for name in years if name in options.settings}
        if shares:
            print(
                (100 * pd.DataFrame(shares).T).to_string(float_format="{:.1f}".format), flush=True
            )


if __name__ == "__main__":
    main()
