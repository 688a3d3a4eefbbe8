"""Logs as people export them: each gives the clean attempts, or a message that says why not."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.simulations.logs import Year
from evenface.config.load import check_config
from evenface.data.attempt_table import attempt_table
from evenface.data.formats import read_dataset
from evenface.errors import InputError

LOG = Year(users=(20, 20), first_rejected=(0.2, 0.3), attacks=0.1).log(0).drop(columns="device")
SCORE = np.where(LOG["accepted"], 0.5, 0) + np.random.default_rng(0).uniform(0.01, 0.49, len(LOG))
SCORED = LOG.drop(columns="accepted").assign(score=SCORE.round(3))
REJECTED = LOG["accepted"] == 0


@pytest.fixture
def read(tmp_path):
    def attempts(log, **keys):
        log.to_csv(file := tmp_path / "log.csv", index=False)
        config = check_config(
            {"datasets": {"live": {"format": "attempts", "table": str(file), **keys}}}
        )
        dataset = read_dataset(settings := config.datasets["live"])
        table = attempt_table(dataset, settings).to_pandas().astype(str)
        return table.value_counts().sort_index().to_dict(), " ".join(dataset.notes)

    return attempts


def with_cell(log, column, text):
    return log.assign(**{column: log[column].astype(str).mask(log.index == 7, text)})


def full_width(text):
    return "".join(chr(ord(letter) + 0xFEE0) for letter in text)


SAME = {
    "words": (
        LOG.assign(
            accepted=LOG["accepted"].map({1: "PASS", 0: "No match"}),
            attack=LOG["attack"].map({1: "replay", 0: ""}),
        ),
        {},
    ),
    "full-width letters": (
        with_cell(LOG, "group", full_width(LOG["group"][7])).assign(
            accepted=LOG["accepted"].map({1: full_width("OK"), 0: "fail"}),
        ),
        {},
    ),
    "other headers": (LOG.rename(columns={"time": "When"}), {"columns": {"time": "when"}}),
    "date and time apart": (LOG.assign(date=LOG["time"].dt.date, time=LOG["time"].dt.time), {}),
    "out of order": (LOG.sample(frac=1, random_state=0), {}),
    "exported twice": (pd.concat([LOG, LOG[300:]]), {}),
    "tied times": (LOG.assign(time=LOG.groupby("transaction")["time"].transform("min"))[::-1], {}),
    "days alone": (LOG.assign(time=LOG["time"].dt.strftime("%d/%m/%Y"))[::-1], {}),
    "no transaction without a retry": (
        LOG.assign(transaction=LOG["transaction"].where(LOG["transaction"].duplicated(keep=False))),
        {},
    ),
    "scores": (SCORED, {"thresholds": [0.5]}),
    "scores and decisions": (LOG.assign(score=SCORE), {"thresholds": [0.5]}),
    "distances": (
        SCORED.assign(score=80 - 80 * SCORE),
        {"thresholds": [40], "higher_is_same": False},
    ),
    "ties that match": (
        SCORED.assign(score=SCORE.clip(max=0.5)),
        {"thresholds": [0.5], "match_rule": ">="},
    ),
    "failed captures": (SCORED.assign(score=SCORED["score"].mask(REJECTED)), {"thresholds": [0.5]}),
    "codes of failure": (
        SCORED.assign(score=SCORED["score"].mask(REJECTED, 999)),
        {"thresholds": [0.5], "failed_scores": [999]},
    ),
}


@pytest.mark.parametrize("case", SAME)
def test_an_export_gives_the_clean_attempts(read, case):
    assert read(SAME[case][0], **SAME[case][1])[0] == read(LOG)[0]


def test_groups_may_come_from_a_table_of_people(read, tmp_path):
    LOG[["identity", "group"]].drop_duplicates().to_csv(people := tmp_path / "people.csv")
    assert read(LOG.drop(columns="group"), people=str(people))[0] == read(LOG)[0]


def test_columns_that_mark_no_attacks_and_no_retries_do_not_stop(read):
    bare = LOG.drop(columns=["attack", "transaction"])
    assert read(bare.assign(spoof_score=SCORE, session_id=range(len(LOG))))[0] == read(bare)[0]


def test_rows_that_differ_in_an_unused_column_are_no_repeats(read):
    twice = pd.concat([LOG, LOG]).assign(event=range(2 * len(LOG)))
    assert sum(read(twice)[0].values()) == len(twice)
    assert f"every column: {len(LOG):,}" in read(twice.drop(columns="event"))[1]


STOPS = {
    "row 9: accepted is 'maybe'": (with_cell(LOG, "accepted", "maybe"), {}),
    "row 9: accepted is empty.*no_decision": (with_cell(LOG, "accepted", ""), {}),
    "row 9: attack is '2'": (with_cell(LOG, "attack", "2"), {}),
    "row 9: the identity is empty": (with_cell(LOG, "identity", ""), {}),
    r"'anonymous' \(row 9.*odd_identity": (with_cell(LOG, "identity", "anonymous"), {}),
    "na_is_a_label": (with_cell(LOG, "group", "NA"), {}),
    "row 9: .*2062.*odd_times": (with_cell(LOG, "time", "2062-01-01 10:00:00"), {}),
    "row 9: the score 'high'": (with_cell(SCORED, "score", "high"), {"thresholds": [0.5]}),
    "people_across_groups": (LOG.assign(identity=LOG["identity"].cat.codes % 20 + 1), {}),
    r"group_by: \[region\]": (LOG.rename(columns={"group": "region"}), {}),
    "long_transactions": (LOG.assign(transaction=LOG["time"].dt.hour), {}),
    "mostly_rejected": (LOG.assign(accepted=1 - LOG["accepted"]), {}),
    "all 1,000 attempts.*never_rejected": (
        LOG[~REJECTED & (LOG["attack"] == 0)]
        .sample(1000, replace=True, random_state=0)
        .assign(event=range(1000)),
        {},
    ),
    "100.00% of.*rejected_unknown": (LOG.assign(group=LOG["group"].mask(REJECTED)), {}),
    "attack: is_spoof.*unused_marks": (LOG.rename(columns={"attack": "Is spoof"}), {}),
    "transaction: session_id": (LOG.rename(columns={"transaction": "session_id"}), {}),
    "0.699999988079071, as single": (
        SCORED.assign(score=(SCORE + 0.2).clip(max=0.7).astype("f4").astype(float)),
        {"thresholds": [0.7], "match_rule": ">="},
    ),
    "Give the threshold": (SCORED, {}),
    "one threshold": (SCORED, {"thresholds": [0.4, 0.5]}),
    "higher_is_same: false": (SCORED.assign(score=1 - SCORE), {"thresholds": [0.5]}),
    "accepts every score": (SCORED.assign(score=90 + SCORE), {"thresholds": [0.5]}),
    r"failed_scores: \[999\]": (SAME["codes of failure"][0], {"thresholds": [0.5]}),
    "match_rule": (SAME["ties that match"][0], {"thresholds": [0.5]}),
    "scores_overrule": (LOG.assign(score=SCORE), {"thresholds": [0.6]}),
    "takes no `calibrators`": (LOG, {"calibrators": ["beta"]}),
}


@pytest.mark.parametrize("said", STOPS)
def test_a_doubt_stops_with_its_cause(read, said):
    with pytest.raises(InputError, match=said):
        read(STOPS[said][0], **STOPS[said][1])
