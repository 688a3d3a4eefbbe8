"""Slips in a list of scored pairs: each is resolved or stops the run, and sound lists pass."""

import numpy as np
import pandas as pd
import pytest
import yaml

import evenface
from benchmarks.simulations.doubts import CLEAN, checked, false_alarms, group_of_scores
from evenface.data.doubts import UnconfirmedError
from evenface.errors import InputError

RNG = np.random.default_rng(0)
STUDY = pd.concat([group_of_scores(RNG, name, 40, 3, 4, 1500) for name in "ab"], ignore_index=True)
STUDY["score"] = (0.1 + 0.1 * STUDY["score"]).round(6)
PATHS, IDENTITIES = ["path_a", "path_b"], ["identity_a", "identity_b"]
GENUINE_OF_B = STUDY.index[(STUDY["same"] == 1) & (STUDY["group"] == "b")]
EXCHANGED = dict(zip(PATHS + IDENTITIES, PATHS[::-1] + IDENTITIES[::-1], strict=True))
QUICK = {"calibrators": [], "resamples": 100, "target_fmr": [0.01], "folds": 2}


def stop_of(table, **keys):
    """Return the error, having seen that confirming it lets the study through."""
    with pytest.raises(UnconfirmedError) as raised:
        checked(table, **keys)
    checked(table, **keys, confirm=[raised.value.stop.name])
    return raised.value


def notes(dataset):
    return " ".join(dataset.notes)


@pytest.fixture
def case(shared_data):
    shared_cases = shared_data.parent / "cases"

    def measure(name, file="study.yaml", **changes):
        config = yaml.safe_load((shared_cases / name / file).read_text())
        keys = config.pop("datasets")["d"]
        del keys["format"]
        named = (keys.pop(key) for key in ("pairs", "table", "embeddings") if key in keys)
        files = [shared_cases / name / file for file in named]
        return evenface.measure(*files, **QUICK | config | keys | {"calibrators": []} | changes)

    return measure


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("failure-code-as-score", r"-1 occurs 60 times.*`failed_scores: \[-1\]`"),
        ("failure-code-among-cosines", r"-1 occurs 10 times, far from .* \(-0.2636 "),
        ("gate-passes-wrong-threshold", "0.6 accepts 100.00% of impostor pairs.*a distance"),
        ("distance-threshold-as-cosine", "may be a distance.*a cosine of 0.82"),
        ("ties-at-your-threshold", '128 scores equal .* `match_rule: ">="`'),
        ("only-close-pairs-listed", "74 impostor scores stop short at 0.30"),
        ("decision-as-truth", "the system's own decisions"),
    ],
)
def test_the_cases_that_stop(case, name, said):
    with pytest.raises(InputError, match=said):
        case(name)


@pytest.mark.parametrize(
    "name", ["failure-code-as-score", "gate-passes-wrong-threshold", "ties-at-your-threshold"]
)
def test_once_settled_those_cases_fail_their_gates(case, name):
    assert not case(name, "clean.yaml").summary["gate"]["passed"]


def test_the_case_of_a_whole_matrix(case):
    whole, triangle = (case("self-pairs-counted", file) for file in ("study.yaml", "clean.yaml"))
    pd.testing.assert_frame_equal(whole.operating_points, triangle.operating_points)
    assert round(whole.operating_points["fnmr"].iloc[0], 3) == 0.179


def test_the_case_without_identities(case):
    derived, named = (case("no-identities-false-verdict", f) for f in ("study.yaml", "clean.yaml"))
    pd.testing.assert_frame_equal(derived.gaps, named.gaps)
    assert not derived.summary["answers"]["named"]


def test_the_case_of_scores_cut_at_a_threshold(case):
    finding = case("scores-cut-at-threshold").summary["studies"][0]["findings"][-1]
    assert "An FMR of 1% cannot be reached: 246 scores tie at the lowest value" in finding["text"]
    assert not finding["reached"]


SCORE = STUDY["score"]
EITHER_CLASS = STUDY.index[::17]


@pytest.mark.parametrize(
    ("scores", "higher_is_same", "code", "rows"),
    [
        (SCORE, True, 999, GENUINE_OF_B[:1]),
        (SCORE, True, 0, GENUINE_OF_B[:9]),
        (SCORE, True, 0, EITHER_CLASS),
        ((100 * SCORE).clip(1).round(), True, 0, EITHER_CLASS),
        ((100 * SCORE).clip(0).round(), True, -1, STUDY.index[-30:]),
        ((100 * SCORE).clip(0).round(), True, 255, EITHER_CLASS),
        (1 - SCORE, False, -1, GENUINE_OF_B[:80]),
        (1 - SCORE, False, 0, GENUINE_OF_B[:30]),
        (1 - SCORE, False, 0, EITHER_CLASS),
        (1 - SCORE, False, 1, GENUINE_OF_B[:9]),
    ],
)
def test_a_code_stops_until_failed_scores_says_what_it_is(scores, higher_is_same, code, rows):
    table = STUDY.assign(score=scores.mask(STUDY.index.isin(rows), code))
    keys = {"higher_is_same": higher_is_same}
    with pytest.raises(InputError, match=rf"`failed_scores: \[{code}\]`"):
        checked(table, **keys, failed_scores=["nan"])
    assert (~checked(table, **keys, failed_scores=[code]).pairs.scored).sum() == len(rows)
    assert checked(table, **keys, failed_scores=[], confirm=["at_chance"]).pairs.scored.all()


def test_a_second_code_stops_too():
    table = STUDY.assign(score=np.r_[[-1] * 5, [-2] * 5, SCORE[10:]])
    assert "`failed_scores: [-2]`" in str(stop_of(table, failed_scores=[-1]))


@pytest.mark.parametrize(
    ("scale", "threshold", "said"),
    [(100, 0.4, "accepts"), (1, 40, "rejects 100"), (1, 0.9, "rejects"), (-100, 60, "accepts")],
)
def test_a_threshold_on_another_scale(scale, threshold, said):
    table = STUDY.assign(score=scale * SCORE)
    assert said in str(stop_of(table, thresholds=[threshold], higher_is_same=scale > 0))


@pytest.mark.parametrize(("sign", "rule"), [(1, ">"), (-1, "<")])
def test_ties_that_move_a_rate_need_a_match_rule(sign, rule):
    table = STUDY.assign(score=sign * (20 * SCORE).round())
    keys = {"thresholds": [sign * 7], "higher_is_same": sign > 0}
    with pytest.raises(InputError, match=f'`match_rule: "{rule}="`'):
        checked(table, **keys)
    assert "equal" not in notes(checked(table, **keys, match_rule=rule))


@pytest.mark.parametrize(("threshold", "missed", "met"), [(0.35, ">=", ">"), (0.3, ">", ">=")])
def test_ties_are_not_hidden_by_single_precision(threshold, missed, met):
    table = STUDY.assign(score=((20 * SCORE).round() / 20).astype("float32"))
    single = float(np.float32(threshold))
    for rule in {}, {"match_rule": missed}:
        with pytest.raises(InputError, match=f"They are {single}, as single precision"):
            checked(table, thresholds=[threshold], **rule)
    checked(table, thresholds=[threshold], match_rule=met)
    checked(table, thresholds=[single], match_rule=missed)


@pytest.mark.parametrize("rows", [STUDY["group"] == "b", STUDY.index % 5 == 0])
def test_fractions_among_percentages_stop(rows):
    table = STUDY.assign(score=np.where(rows, 1, 100) * SCORE)
    assert stop_of(table).stop.name == "two_scales"


def test_a_list_that_leaves_the_scores_of_unlike_pairs_empty_stops():
    lowest = SCORE[STUDY["same"] == 0].nlargest(20).min()
    error = stop_of(STUDY.assign(score=SCORE.where(lowest <= SCORE)))
    assert "99% of the impostor pairs have no score" in str(error)


def test_a_tie_that_moves_no_rate_is_counted():
    threshold = float(SCORE[SCORE > 0.3].min())
    assert f"threshold of {threshold:g}: 1." in notes(checked(STUDY, thresholds=[threshold]))


@pytest.mark.parametrize("absent", [[], PATHS, IDENTITIES, PATHS + IDENTITIES], ids=str)
@pytest.mark.parametrize("distances", [False, True])
@pytest.mark.parametrize("again", ["nothing", "both ways", "twice", "a few", "a few turned"])
def test_each_pair_counts_once_and_no_photo_against_itself(absent, distances, again):
    photos = STUDY[STUDY["same"] == 1].drop_duplicates("path_a")
    itself = photos.assign(path_b=photos["path_a"], score=1 - 1e-7 * (photos.index % 2))
    turned = STUDY.rename(columns=EXCHANGED)
    repeats = {
        "both ways": turned,
        "twice": STUDY,
        "a few": STUDY[5::9],
        "a few turned": turned[5::9],
    }
    table = pd.concat([STUDY, itself, repeats.get(again)]).drop(columns=absent)
    table["score"] = 1 - table["score"] if distances else table["score"]
    dataset = checked(table, higher_is_same=not distances)
    assert f": {len(itself)} (the first in row" in notes(dataset)
    # With neither paths nor identities, a few equal scores may be chance, and are kept.
    kept = len(STUDY[5::9]) if len(absent) == 4 and again.startswith("a few") else 0
    assert ("holds again" in notes(dataset)) == (again != "nothing" and not kept)
    assert len(dataset.pairs) == len(STUDY) + kept
    np.testing.assert_array_equal(dataset.pairs.score[: len(STUDY)], table["score"][: len(STUDY)])


def test_a_list_of_photos_loses_its_repeats_and_gains_its_people():
    person = np.repeat(np.arange(30), 2)
    vectors = RNG.normal(size=(30, 32))[person] + RNG.normal(0, 0.5, (60, 32))
    photos = pd.DataFrame({"path": [f"{index}.jpg" for index in range(60)], "group": "a"})
    a, b = np.indices((60, 60)).reshape(2, -1)
    pairs = {"path_a": photos["path"].array[a], "path_b": photos["path"].array[b]}
    pairs["same"] = (person[a] == person[b]).astype(int)
    listed = evenface.measure(photos, vectors, pairs=pairs, **QUICK).pairs
    assert (len(listed), listed["same"].sum()) == (60 * 59 // 2, 30)
    assert len({*listed["identity_a"], *listed["identity_b"]}) == 30


def test_one_name_on_each_side_may_be_two_photos():
    table = STUDY.drop_duplicates(IDENTITIES)
    table = table.assign(path_a=table["identity_a"], path_b=table["identity_b"])
    pairs = checked(table.drop(columns=IDENTITIES)).pairs
    assert (len(pairs), len(pairs.identities.distinct)) == (len(table), 80)


def test_scores_that_saturate_are_no_photos_against_themselves():
    table = STUDY.assign(score=(200 * SCORE).clip(0, 100).round(1)).drop(columns=PATHS)
    assert len(checked(table).pairs) == len(table)


def test_two_systems_in_one_list():
    table = pd.concat([STUDY.assign(system="old"), STUDY.assign(system="new", score=SCORE + 0.03)])
    assert stop_of(table).stop.name == "repeated_pairs"
    assert len(checked(table, report_by=["system"]).pairs) == len(table)


@pytest.mark.parametrize("scale", [1, -1, 100])
def test_a_list_of_the_close_pairs(scale):
    table = STUDY.assign(score=(scale * SCORE + (scale < 0)).round(0 if scale > 1 else 6))
    keys = {"higher_is_same": scale > 0}
    assert stop_of(table[SCORE > 0.195], **keys).stop.name == "close_pairs_only"
    assert "of 'b'" in str(stop_of(table[(SCORE > 0.175) | (STUDY["group"] == "a")], **keys))


@pytest.mark.parametrize("thresholds", [[], [0.3]])
def test_decisions_as_labels(thresholds):
    table = STUDY[["group"]].assign(score=SCORE.round(3), same=(SCORE > 0.3).astype(int))
    assert table.loc[table["score"] == 0.3, "same"].nunique() == 2
    assert stop_of(table, thresholds=thresholds, match_rule=">").stop.name == "labels_follow_scores"


def test_a_system_without_errors_is_believed_unless_the_labels_are_called_decisions():
    table = STUDY.assign(score=SCORE + STUDY["same"])
    checked(table, thresholds=[0.8])
    stop_of(table.rename(columns={"same": "verified"}), columns={"same": "verified"})


@pytest.mark.parametrize("layout", ["{path}", "{identity}/{path}", "{identity}\\{path}\\1.png"])
def test_people_follow_from_paths(layout):
    paths = {
        f"path_{side}": [
            layout.format(identity=identity, path=path)
            for identity, path in STUDY[[f"identity_{side}", f"path_{side}"]].to_numpy()
        ]
        for side in "ab"
    }
    people = checked(STUDY.drop(columns=IDENTITIES).assign(**paths)).pairs.identities
    assert (
        people.codes.tolist() == pd.factorize(STUDY[IDENTITIES].to_numpy().ravel("F"))[0].tolist()
    )


def test_a_thin_sample_of_genuine_pairs_names_nobody():
    table = group_of_scores(RNG, "a", 15, 10, 4, 3000).drop(columns=IDENTITIES)
    genuine = table.index[table["same"] == 1]
    thin, thick = (table.drop(np.random.default_rng(0).permutation(genuine)[n:]) for n in (70, 500))
    assert checked(thin).pairs.identities.distinct == [""]
    assert len(checked(thick).pairs.identities.distinct) == 15


def test_an_impostor_pair_within_one_person():
    table = STUDY.drop(columns=IDENTITIES)
    table.loc[0, "same"] = 0
    assert "ax0.jpg and ax1.jpg as two people" in str(stop_of(table))


@pytest.mark.parametrize(
    "table",
    [
        STUDY.drop(columns=PATHS + IDENTITIES),
        STUDY.drop(columns=IDENTITIES).assign(
            path_a=STUDY.index.map("{}a".format), path_b=STUDY.index.map("{}b".format)
        ),
        STUDY.drop(columns=PATHS).assign(identity_b=STUDY["identity_b"].where(STUDY["same"] == 1)),
    ],
    ids=["no paths", "no photo recurs", "impostors unnamed"],
)
def test_without_people_even_a_wide_gap_names_no_group(table):
    shifted = SCORE + 0.1 * ((STUDY["group"] == "b") & (STUDY["same"] == 0))
    result = evenface.measure(table.assign(score=shifted), gate={"max_fmr": 0.5}, **QUICK)
    fmr = result.operating_points.set_index("group")["fmr"]
    assert fmr["b"] > 5 * fmr["a"]
    assert not result.summary["answers"]["named"]
    assert not result.gaps["significant"].any()
    assert "`identity_a`" in repr(result)


def test_what_is_confirmed_is_in_the_summary_and_on_the_first_screen(tmp_path):
    result = evenface.measure(STUDY, thresholds=[0], confirm=["odd_threshold"], **QUICK)
    [confirmed] = result.summary["confirmed"]
    assert confirmed["name"] == "odd_threshold"
    assert confirmed["text"] in result._report()._first_screen.warnings


def test_clean_studies_raise_no_alarm():
    [kinds] = CLEAN.values()
    assert false_alarms(kinds, 24, seed=2000)["false alarms"] == 0


@pytest.mark.slow
def test_no_real_scores_stop_or_lose_a_pair(shared_data):
    files = sorted((shared_data / "rfw").glob("*.csv"))
    assert len(files) == 5
    for file in files:
        table = pd.read_csv(file)
        assert len(checked(table, thresholds=[0.4]).pairs) == len(table)


PROBABILITY = 1 / (1 + np.exp(12 - 35 * SCORE))


@pytest.mark.parametrize("scale", [PROBABILITY, (100 * PROBABILITY).round(3), 1 - PROBABILITY])
def test_slips_on_a_scale_that_saturates(scale):
    table, keys = STUDY.assign(score=scale), {"higher_is_same": bool(scale.corr(SCORE) > 0)}
    assert len(checked(table, **keys).pairs) == len(table)
    assert stop_of(table[SCORE > 0.17], **keys).stop.name == "close_pairs_only"
    decided = table[["score", "group"]].assign(same=(SCORE > 0.29).astype(int))
    assert stop_of(decided, **keys).stop.name == "labels_follow_scores"


def test_a_fraction_as_the_threshold_of_percentages():
    table = STUDY.assign(score=100 * PROBABILITY)
    assert "looks like a fraction" in str(stop_of(table, thresholds=[0.8]))
    checked(table, thresholds=[80])


@pytest.mark.parametrize(
    ("scores", "code", "rows"),
    [
        (60 * SCORE - 20, -1, GENUINE_OF_B[:8]),
        (60 * SCORE - 20, 0, EITHER_CLASS),
        ((100 / (1 + np.exp(7 - 20 * SCORE))).round(), -1, STUDY.index[-30:]),
        ((100 * SCORE).clip(0).round(), 0, GENUINE_OF_B[:30]),
    ],
)
def test_a_code_that_hides_among_real_scores(scores, code, rows):
    checked(STUDY.assign(score=scores))
    table = STUDY.assign(score=scores.mask(STUDY.index.isin(rows), code))
    assert f"`failed_scores: [{code}]`" in str(stop_of(table))


def test_a_few_perfect_scores_in_one_group_are_not_dropped():
    table = STUDY.assign(score=(1 - SCORE).mask(STUDY.index.isin(GENUINE_OF_B[:14]), 0))
    assert stop_of(table, higher_is_same=False).stop.name == "odd_scores"


def test_one_groups_pairs_again_with_other_scores():
    retries = STUDY.loc[GENUINE_OF_B[:20]].assign(score=lambda rows: rows["score"] + 0.1)
    said = str(stop_of(pd.concat([STUDY, retries])))
    assert f"as row {len(STUDY)} does that of row {GENUINE_OF_B[0]}" in said


@pytest.mark.parametrize("sides", [{}, EXCHANGED])
def test_one_pair_with_both_labels(sides):
    table = pd.concat([STUDY, STUDY[-1:].rename(columns=sides).assign(same=1)])
    with pytest.raises(InputError, match=f"rows {len(STUDY) - 1} and {len(STUDY)} both have"):
        checked(table.drop(columns=IDENTITIES))
