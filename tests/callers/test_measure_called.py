"""`evenface.measure` with a function, against the same vectors given as an array."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score, roc_curve

import evenface
from evenface.config.load import load_config
from evenface.errors import InputError
from tests.callers.vendors import simulate, write_photos

TABLE, VECTORS = simulate()
ARRAY = np.stack([*VECTORS.values()])
QUICK = {"calibrators": [], "folds": 3, "resamples": 100, "target_fmr": [0.05]}
RATES = ["fmr", "fnmr", "fnmr_with_failures"]


def cosine(a, b):
    return float(VECTORS[a].astype(float) @ VECTORS[b])


def rates(measured):
    points = measured.operating_points.query("calibrator == 'raw' and target_fmr != target_fmr")
    return points.set_index(["attribute", "group"])


def test_embed_gives_the_tables_of_the_same_vectors():
    keys = QUICK | {"calibrators": ["beta"], "report": {"anonymise": False}}
    called, given = (
        evenface.measure(TABLE, **source, **keys)
        for source in ({"embed": VECTORS.get}, {"embeddings": ARRAY})
    )
    assert called.tables.keys() - given.tables.keys() == {"failures"}
    for name, table in given.tables.items():
        pd.testing.assert_frame_equal(called.tables[name], table)


def test_one_vector_for_photos_without_a_face_stops():
    def embed(path):
        return ARRAY.mean(axis=0) if path.endswith("1/0.jpg") else VECTORS[path]

    with pytest.raises(InputError, match=r"photos of 8 people.*repeated_vectors"):
        evenface.measure(TABLE, embed=embed, **QUICK)


def test_a_sample_is_weighed_back_to_all_pairs_with_its_failures():
    def refused(path):
        return path.startswith("small") and path.endswith("3.jpg")

    def distance(a, b):
        asked.append((a, b))
        return None if refused(a) else -7 if refused(b) else 100 * (1 - cosine(a, b))

    asked, keys = [], QUICK | {"report_by": ["site"]}
    whole = evenface.measure(
        TABLE, embed=lambda path: None if refused(path) else VECTORS[path], thresholds=[0.4], **keys
    )
    keys |= {"compare": distance, "thresholds": [60], "higher_is_same": False}
    keys["failed_scores"] = [-7]
    complete = rates(evenface.measure(TABLE, max_calls=10**6, **keys))
    pd.testing.assert_frame_equal(complete[RATES], rates(whole)[RATES])
    assert complete.loc[("group", "small"), "failed_share"] == 0.5

    asked.clear()
    sample = rates(evenface.measure(TABLE, max_calls=1200, **keys))
    assert len(asked) == len({*asked}) == 1200
    assert sample.loc[("group", "large"), "genuine"] < complete.loc[("group", "large"), "genuine"]
    for rate in RATES:
        inside = complete[rate].between(sample[f"{rate}_low"], sample[f"{rate}_high"])
        assert inside[complete[rate].notna()].all()
    for column in "genuine_attempted", "impostors_represented":
        everyone = [table.loc[("group", "all"), column] for table in (sample, complete)]
        assert everyone[0] == pytest.approx(everyone[1], rel=0.01)


def test_the_papers_metrics_and_the_saved_prior_do_not_move_with_the_budget(tmp_path):
    def measured(max_calls):
        systems = {"one": {"compare": cosine}, "other": {"embed": VECTORS.get}}
        systems["one"]["max_calls"] = max_calls
        both = evenface.measure(TABLE, systems=systems, **QUICK | {"calibrators": ["beta"]})
        metrics = both.systems["one"].metrics.query("scope == 'pooled'")
        both.systems["one"].save_calibrator("beta", file := tmp_path / "beta.safetensors")
        saved.append(evenface.load_calibrator(file))
        return both, metrics.set_index(["calibrator", "group", "metric"])

    saved = []
    (both, sample), (_, complete) = measured(1500), measured(10**6)
    assert [calibrator.study_prior for calibrator in saved] == pytest.approx([0.5, 0.5])
    scored = both.systems["one"].predictions
    for calibrator in saved:  # so on a balanced list, half are predicted to be genuine
        predicted = calibrator.predict_scores(scored["score"])
        assert np.average(predicted, weights=scored["weight"]) == pytest.approx(0.5, abs=0.03)
    bounded = sample[["ci_low", "ci_high"]].dropna()
    assert {"auroc", "accuracy", "log_loss", "fmr@0.05"} < {*bounded.index.unique("metric")}
    assert complete["value"][bounded.index].between(*bounded.T.to_numpy()).all()

    pairs, everyone = both.systems["one"].predictions, sample["value"].xs("all", level="group")
    same, weight = pairs["same"], {"sample_weight": pairs["weight"]}
    by_class = pairs.groupby(["group", "same"])["weight"].sum().unstack()
    assert by_class[0].to_numpy() == pytest.approx(by_class[1].to_numpy())
    assert by_class.loc["large", 1] / by_class.loc["small", 1] == pytest.approx(60 / 14)
    auroc = roc_auc_score(same, pairs["score"], **weight)
    assert everyone["raw", "auroc"] == pytest.approx(auroc)
    compared = both.comparison.query("group == 'all' and metric == 'auroc'")
    assert compared[["value", "baseline_value"]].to_numpy() == pytest.approx(auroc)
    fmr, tpr, _ = roc_curve(same, pairs["score"], drop_intermediate=False, **weight)
    assert everyone["raw", "tpr@0.05"] == pytest.approx(tpr[fmr <= 0.05].max())
    assert everyone["raw", "eer"] == pytest.approx(np.interp(0, fmr + tpr - 1, fmr))
    loss = log_loss(same, pairs["probability"], **weight)
    assert everyone["beta", "log_loss"] == pytest.approx(loss)
    assert np.average(pairs["probability"], weights=pairs["weight"]) == pytest.approx(0.5, abs=0.02)


def test_roles_and_a_list_of_the_user_are_followed():
    def compare(a, b):
        asked.append((a, b))
        return cosine(a, b)

    asked, roles = [], {"column": "kind", "enrolment": ["e"], "probe": ["p"]}
    pairs = evenface.measure(TABLE, compare=compare, roles=roles, max_calls=600, **QUICK).pairs
    assert {(a[-5], b[-5] == "0") for a, b in asked} == {("0", False)}
    listed, asked = {*asked}, []
    own = pairs[["path_a", "path_b", "same"]]
    sample = evenface.measure(TABLE, compare=compare, pairs=own, max_calls=300, **QUICK).pairs
    assert len(asked) == 300
    assert {*asked} < listed
    assert sample["weight"].sum() == pytest.approx(600)


def test_systems_are_compared_on_the_same_pairs_whatever_their_order():
    def failing(ending):
        return lambda path: None if path.endswith(ending) else VECTORS[path]

    systems = {
        "few": {"compare": cosine, "max_calls": 900},
        "many": {"compare": cosine, "max_calls": 2000},
        "strict": {"embed": failing("1.jpg")},
        "lenient": {"embed": failing("7/2.jpg")},
    }
    duels = evenface.measure(TABLE, systems=systems, **QUICK).head_to_head.query("group == 'all'")
    duels = duels.assign(two=[*map(frozenset, zip(duels["model"], duels["baseline"], strict=True))])
    assert duels["two"].nunique() == 6
    assert (duels.query("rate in ('fmr', 'fnmr')")["difference"].abs() < 1e-9).all()
    for row in duels.query("rate == 'fnmr_with_failures'").itertuples():
        if "strict" in row.two:
            assert row.change == ("worse" if row.model == "strict" else "better")
            assert 0.25 < abs(row.difference) < 0.5
    assert (duels["rate"] == "fnmr_with_failures").sum() == 5


@pytest.mark.parametrize(
    ("compare", "keys", "message"),
    [
        (lambda a, b: 1 - cosine(a, b), {}, "look like distances"),
        (lambda a, b: -999 if a.endswith("3/0.jpg") else cosine(a, b), {}, "failed_scores"),
        (lambda a, b: cosine(a, b) if cosine(a, b) > 0.4 else None, {}, "close_pairs_only"),
        (lambda a, b: 100 * cosine(a, b) + 100, {"thresholds": [0.5]}, "odd_threshold"),
        (lambda a, b: sum(map(ord, a)) * sum(map(ord, b)) % 997, {}, "at_chance"),
        (cosine, {"calibrators": ["faircal"]}, "needs embeddings"),
        (cosine, {"store": "kept"}, "needs the system's `version`"),
    ],
)
def test_doubts_about_scores_stop_the_audit(compare, keys, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        evenface.measure(TABLE, compare=compare, max_calls=900, **QUICK | keys)


def test_embed_serves_search_and_explanations_and_labels_have_one_width():
    def wide(column):
        typed = table[column].map(lambda text: "".join(chr(ord(c) + 0xFEE0) for c in text))
        return table[column].mask(table["identity"] == "small1", typed)

    table, vectors = simulate(people=(("large", 50), ("small", 30)))
    keys = QUICK | {"search": {}, "explain_by": ["site"], "report_by": ["site"]}
    typed = table.assign(group=wide("group"), site=wide("site"))
    called = evenface.measure(typed, embed=vectors.get, **keys)
    given = evenface.measure(table, np.stack([*vectors.values()]), **keys)
    for name in "identification", "explanations", "operating_points":
        assert len(given.tables[name])
        pd.testing.assert_frame_equal(called.tables[name], given.tables[name])


def test_a_config_says_what_a_called_model_lacks(tmp_path):
    def model(keys):
        dataset = "{format: table, images: photos, table: photos.csv, models: [vendor]}"
        (file := tmp_path / "config.yaml").write_text(
            f"models: {{vendor: {{{keys}}}}}\ndatasets: {{trial: {dataset}}}"
        )
        return load_config([file]).called_model("vendor")

    assert model("compare: 'v.py:f', version: 4.10").version == "4.10"  # 4.1 has other answers
    for keys, message in (
        ("compare: 'v.py:f'", "needs the system's `version`.*answers are stored under that"),
        ("compare: 'v.py:f', embed: 'v.py:g', version: 1", "Make two models"),
        ("function: 'v.py:f', version: 1", "no function to call"),
    ):
        with pytest.raises(InputError, match=message):
            model(keys)


def test_a_saved_calibrator_knows_its_system_and_a_store_spares_the_calls(tmp_path):
    def compare(*paths):
        asked.append(paths)
        return cosine(*("/".join(path.split("/")[-2:]) for path in paths))

    asked = []
    write_photos(tmp_path / "photos", VECTORS)
    keys = {"compare": compare, "name": "vendor", "version": "4.2", "store": tmp_path / "kept"}
    keys |= {"images": tmp_path / "photos", "folds": 3, "resamples": 100}
    evenface.measure(TABLE, max_calls=500, calibrators=[], **keys)
    measured = evenface.measure(TABLE, max_calls=800, **keys)
    assert len(asked) == len({*asked}) == 800
    assert [*measured.study.fits] == ["beta"]
    measured.save_calibrator("beta", file := tmp_path / "beta.safetensors")
    assert evenface.load_calibrator(file, "vendor").model == {"name": "vendor", "version": "4.2"}
    with pytest.raises(InputError, match=r"its version is '4\.2'"):
        evenface.load_calibrator(file, {"name": "vendor", "version": "4.3"})
