"""A log's tables: counts against pandas, intervals against brute force, and drift."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import evenface
from benchmarks.simulations.logs import Year, rising, steady
from evenface.analyses.attempts import Settings
from evenface.analyses.attempts.rates import run

SMALL = Year(users=(60, 40, 40, 8), first_rejected=(0.1, 0.2, 0.3, 0.2), attacks=0.1)
KEYS = ["attribute", "group", "period", "rate"]


def by_pandas(log, frequency):
    log = log.sort_values("time").assign(
        period=lambda rows: rows["time"].dt.to_period(frequency).dt.start_time.dt.strftime("%F"),
        age=np.where(log.sort_values("time")["age"] < 40, "under 40", "40 and over"),
    )
    visits = log[log["attack"] == 0].groupby(["identity", "transaction"], observed=True)
    first, attacks = visits.first(), log[log["attack"] == 1]
    trials = pd.concat(
        [
            first.assign(rate="first_rejected", error=1 - first["accepted"]).reset_index(),
            first.assign(rate="turned_away", error=1 - visits["accepted"].max()).reset_index(),
            attacks.assign(rate="attack_accepted", error=attacks["accepted"]),
        ]
    )
    trials = pd.concat([trials, trials.assign(period="all")])
    trials = pd.concat(
        trials.assign(attribute=name, group=values)
        for name in ("group", "age")
        for values in (trials[name].astype(str), "all")
    )
    counts = {
        "people": ("identity", "nunique"),
        "trials": ("error", "size"),
        "errors": ("error", "sum"),
    }
    return trials.groupby(KEYS).agg(**counts)


@pytest.mark.parametrize(("period", "frequency"), [("month", "M"), ("week", "W"), ("quarter", "Q")])
def test_counts_equal_pandas(period, frequency):
    log = SMALL.log(0).assign(age=lambda rows: 18 + rows["identity"].cat.codes % 50)
    log["transaction"] = log.groupby("identity", observed=True)["transaction"].rank(method="dense")
    opening = log.groupby(["identity", "transaction"], observed=True)["time"].transform("min")
    moved = opening.dt.day % 5 == 0  # these start just before a quarter, and retry within it
    log.loc[moved, "time"] += pd.Timestamp("2026-03-31 23:59:55") - opening[moved]
    log = log[log["time"] < ("2026-04-20" if period == "week" else "2026-12-11")]
    log = log.drop_duplicates(["identity", "time", "transaction"])
    exported = pd.concat([log, log.head(2000)]).sample(frac=1, random_state=0)
    exported = exported if period == "month" else log[::-1]
    result = evenface.measure(exported, period=period, report_by=["age"], bins={"age": [40]})
    expected = by_pandas(log, frequency)
    counted = result.attempts.set_index(KEYS).sort_index()[expected.columns]
    if period == "month":  # tries of different visits share their times here, so repeats may count
        counted, expected = (t.drop("attack_accepted", level="rate") for t in (counted, expected))
    pd.testing.assert_frame_equal(counted, expected, check_dtype=False)
    assert result.periods["cut_short"].tolist()[-2:] == [0, period != "week"]


def test_tries_equal_pandas():
    log = SMALL.log(1)
    visits = log[log["attack"] == 0].groupby("transaction")["accepted"].agg(["size", "max"])
    everyone = evenface.measure(log).tries.set_index("group").loc["all"]
    assert everyone["tries_low"] < everyone["tries"] == pytest.approx(visits["size"].mean())
    assert everyone["at_try_2"] == len(visits.query("size == 2 and max == 1"))
    assert everyone["never"] == (visits["max"] == 0).sum()


def test_the_interval_leaves_out_one_user_at_a_time():
    table = SMALL.table(2)
    firsts = table[table["first"] & ~table["attack"]]
    users = firsts["person"].unique()
    rate, n = 1 - firsts["accepted"].mean(), len(users)
    without = np.array([1 - firsts["accepted"][firsts["person"] != user].mean() for user in users])
    half = stats.t.ppf(0.975, n - 1) * np.sqrt((n - 1) * without.var())
    row = (
        run(table, Settings())["attempts"]
        .set_index(KEYS)
        .loc["group", "all", "all", "first_rejected"]
    )
    assert (row["value_high"] - row["value_low"]) / 2 == pytest.approx(half, rel=0.06)
    assert half > 1.4 * 1.96 * np.sqrt(rate * (1 - rate) / len(firsts))


def test_a_shift_of_the_mix_raises_nothing():
    year = Year(users=(1500, 300, 300), first_rejected=(0.03, 0.03, 0.3), shift=12)
    tables = run(year.table(0), Settings(reference_until="2026-03-31"))
    rates = tables["attempts"].query("attribute == 'group' and rate == 'first_rejected'")
    cells = rates.pivot(index="period", columns="group")
    assert cells["value", "all"]["2026-12-01"] > 2 * cells["value", "all"]["2026-01-01"]
    assert not tables["drift"]["raised"].any()
    mix = cells["trials"].head(3).drop(columns="all").sum()
    december = tables["drift"].set_index(KEYS).loc["group", "all", "2026-12-01", "first_rejected"]
    weighed = np.average(cells["value"].loc["2026-12-01", mix.index], weights=mix)
    assert december["value"] == pytest.approx(weighed)
    assert december["reference"] == pytest.approx(cells["errors", "all"].head(3).sum() / mix.sum())


def test_one_user_who_starts_to_fail_raises_nothing():
    table = Year(users=(300, 300)).table(0)
    stuck = table[table["day"] == table["day"].max()].head(1).assign(first=True, accepted=False)
    table = pd.concat([table, *[stuck.assign(attack=False)] * 200], ignore_index=True)
    drift = run(table, Settings())["drift"]
    assert drift["ratio"].max() > 5
    assert not drift["raised"].any()


def test_simulated_years_are_covered_and_a_doubled_rate_is_raised():
    shares = steady(Year(users=(400, 200, 200)), 5)
    assert shares["nothing raised"] == 1
    assert min(shares["months cover"], shares["ratios cover"]) > 0.92
    assert rising(Year(users=(500, 1500), doubled_from=8), 3)["first_rejected"] == 1
