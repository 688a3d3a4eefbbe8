import re
import subprocess
import sys
import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.analyses.beards import histograms
from evenface.analyses.beards.study import analyse
from evenface.errors import InputError
from tests.analyses.beards.people import CATEGORIES, counted, every_pair, simulated, threshold_of

pytestmark = pytest.mark.filterwarnings("error")
TABLES = ["fmr", "counts", "histograms", "thresholds", "spread"]


def run(vectors, photos, **settings):
    return analyse(
        vectors, photos, **{"study": "men", "reference_group": "b", "fmr": 0.01} | settings
    )


def assert_same(result, other):
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(result, name), getattr(other, name))


@pytest.fixture(scope="module", params=[False, True], ids=["distinct", "tied"])
def study(request):
    vectors, photos = simulated(0, tied=request.param)
    return vectors, photos, run(vectors, photos)


def test_one_long_name_does_not_widen_the_others():
    vectors, photos = simulated(0)
    expected = run(vectors, photos)
    tracemalloc.start()
    result = run(vectors, photos.replace({"identity": {"070": "070" + "x" * 100_000}}))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6  # one group's names at a fixed width take 80 MB
    pd.testing.assert_frame_equal(result.fmr, expected.fmr)


def test_the_table_equals_brute_force(study):
    vectors, photos, result = study
    pairs = every_pair(vectors, photos)
    threshold = threshold_of(pairs[pairs.group == "b"], 100)
    expected = counted(pairs, threshold)
    assert list(result.fmr)[:9] == [
        *("study", "group", "category", "pairs", "false_matches"),
        *("fmr", "ci_low", "ci_high", "threshold"),
    ]
    assert result.fmr.category.tolist() == CATEGORIES * 2
    table = result.fmr.set_index(["group", "category"])
    pd.testing.assert_frame_equal(table[list(expected)], expected)
    np.testing.assert_allclose(table.threshold, threshold, rtol=1e-13)
    np.testing.assert_allclose(table.fmr, expected.false_matches / expected.pairs)
    np.testing.assert_allclose(table.fnmr, expected.false_non_matches / expected.genuine)
    assert table.fmr.between(table.ci_low, table.ci_high).all()
    assert table.fnmr.between(table.fnmr_low, table.fnmr_high).all()


def test_the_threshold_may_come_from_all_of_the_reference_groups_photos(study):
    vectors, photos, _ = study
    embedded = np.arange(len(photos)) % 9 > 0
    paths = photos.path[embedded].tolist()
    result = run(vectors[embedded], photos, paths=paths, threshold_from="all")
    vectors, photos = vectors[embedded], photos[embedded]
    everything = every_pair(vectors, photos.assign(beard_area="CS", confidence=1))
    threshold = threshold_of(everything[everything.group == "b"], 100)
    expected = counted(every_pair(vectors, photos), threshold)
    table = result.fmr.set_index(["group", "category"])
    np.testing.assert_allclose(table.threshold, threshold, rtol=1e-13)
    pd.testing.assert_frame_equal(table[list(expected)], expected)


def test_every_photo_is_counted_once(study):
    vectors, photos, _ = study
    embedded = np.arange(len(photos)) % 9 > 0
    result = run(vectors[embedded], photos, paths=photos.path[embedded].tolist())
    pd.testing.assert_frame_equal(result.fmr, run(vectors[embedded], photos[embedded]).fmr)
    for row in result.counts.itertuples():
        own = photos[embedded & (photos.group == row.group)]
        kept = own[(own.beard_area != "") & (own.confidence >= 0.9)]
        assert dict(kept.beard_area.value_counts()) == {"CS": row.CS, "CA": row.CA, "S2S": row.S2S}
        assert row.CA_share == pytest.approx((kept.beard_area == "CA").mean())
        assert row.identities == kept.identity.nunique()
        assert row.no_embedding == row.photos - len(own) > 0
        assert row.no_beard_area == (own.beard_area == "").sum() > 0
        assert row.low_confidence == len(own) - row.no_beard_area - row.kept > 0
        assert row.photos == (photos.group == row.group).sum()


def test_order_storage_and_spelling_change_nothing(study, tmp_path):
    vectors, photos, result = study
    order = np.random.default_rng(0).permutation(len(photos))
    typed = photos.assign(
        beard_area=(" " + photos.beard_area.str.lower()).replace(" ", None),
        confidence=photos.confidence.astype(str),
    )
    with h5py.File(tmp_path / "embeddings.h5", "w") as file:
        file["embeddings"] = vectors[order]
        assert_same(run(file["embeddings"], typed[::-1], paths=photos.path[order]), result)


def test_a_users_areas_need_no_confidence(study):
    vectors, photos, _ = study
    everything = run(vectors, photos, min_confidence=0)
    assert_same(run(vectors, photos.drop(columns="confidence")), everything)
    assert_same(run(vectors, photos.assign(confidence=np.nan)), everything)


def test_the_histograms_are_numpys():
    vectors, photos = simulated(1)
    pairs, curves = every_pair(vectors, photos), run(vectors, photos).histograms
    assert curves.low.nunique() <= histograms.MAX_BINS
    assert not curves.sampled.any()
    assert curves["count"].sum() == len(pairs)
    for (group, category, kind), curve in curves.groupby(["group", "category", "kind"]):
        own = pairs[(pairs.group == group) & (pairs.category == category)]
        scores = own.score[own.same == (kind == "genuine")]
        expected, edges = np.histogram(scores, [*curve.low, curve.high.iloc[-1]])
        # A float32 score may fall on the other side of an edge.
        assert np.abs(curve["count"] - expected).sum() <= 2
        np.testing.assert_allclose(curve.density * np.diff(edges) * len(scores), curve["count"])


def test_a_large_category_is_sampled_and_marked(monkeypatch):
    monkeypatch.setattr(histograms, "MAX_PHOTOS", 40)
    vectors, photos = simulated(1)
    curves = run(vectors, photos).histograms
    assert curves.sampled.tolist() == (curves.kind == "impostor").tolist()
    curve = curves.query("group == 'a' and category == 'CS-CS' and kind == 'impostor'")
    scores = every_pair(vectors, photos).query("group == 'a' and category == 'CS-CS' and not same")
    assert 700 < curve["count"].sum() <= 40 * 39 / 2
    mean = np.average((curve.low + curve.high) / 2, weights=curve["count"])
    assert mean == pytest.approx(scores.score.mean(), abs=0.03)


@pytest.mark.parametrize(
    ("area", "filled"), [("CS", ["CS-CS", "all"]), ("", [])], ids=["one area", "no photo kept"]
)
def test_an_empty_category_is_empty_and_not_zero(area, filled):
    vectors, photos = simulated(2)
    photos.loc[photos.group == "a", "beard_area"] = area
    result = run(vectors, photos)
    table = result.fmr.query("group == 'a'").set_index("category")
    assert table.index[table.pairs > 0].tolist() == filled
    empty = table.drop(filled)
    assert (
        empty[["fmr", "ci_low", "ci_high", "fnmr", "fnmr_low", "fnmr_high"]].isna().all(axis=None)
    )
    assert not empty[["supported", "fnmr_supported"]].any(axis=None)
    assert set(result.histograms.query("group == 'a'").category) == set(filled[:1])
    assert result.spread.query("group == 'a'").fmr_gap.isna().all()


def test_many_photos_of_few_people_support_nothing():
    vectors, photos = simulated(3)
    bearded = (photos.group == "a") & (photos.beard_area == "S2S")
    before = run(vectors, photos).fmr.set_index(["group", "category"]).loc["a", "CS-S2S"]
    photos.loc[bearded, "identity"] = np.resize(["x", "y"], bearded.sum())
    after = run(vectors, photos).fmr.set_index(["group", "category"]).loc["a", "CS-S2S"]
    assert after.pairs >= before.pairs > 1000
    assert (before.supported, after.supported) == (1, 0)
    assert after.ci_high > 3 * before.ci_high


def test_a_reference_group_that_is_too_small_is_told_what_it_needs():
    vectors, photos = simulated(0)
    photos = photos.assign(identity=photos.path, group="b", beard_area="CS", confidence=1)
    with pytest.raises(InputError, match=r"has 9,870 impostor pairs.* at least 10,000: 142 photos"):
        run(vectors[:141], photos[:141], fmr=1e-4)
    result = run(vectors[:142], photos[:142], fmr=1e-4)
    assert result.fmr.false_matches.iloc[-1] == 1
    assert not result.fmr.supported.any()
    assert "100,000 pairs" in result.notes[0]
    assert "No thresholds by category" in result.notes[1]
    usual = run(*simulated(0))
    for name in ("thresholds", "spread"):
        assert getattr(result, name).empty
        assert list(getattr(result, name)) == list(getattr(usual, name))


def test_groups_come_in_the_order_asked_for_and_the_reference_is_always_there():
    vectors, photos = simulated(0)
    photos.loc[:20, "group"] = "unknown"
    for groups, expected in ((None, "ab"), (["b", "a"], "ba"), (["a"], "ab"), ([], "b")):
        assert run(vectors, photos, groups=groups).counts.group.tolist() == list(expected)


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("path", "0.jpg"),
        ("identity", None),
        ("beard_area", "goatee"),
        ("confidence", 95),
        ("confidence", "high"),
    ],
)
def test_a_bad_cell_is_named(column, value):
    vectors, photos = simulated(0, people=5)
    photos = photos.astype(object)
    photos.loc[3, column] = value
    with pytest.raises(InputError, match=f"'{column}' must be .* for 1 photos"):
        run(vectors, photos)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"fmr": 1}, "1% is 0.01"),
        ({"min_confidence": 90}, "probability"),
        ({"reference_group": "B"}, "Did you mean 'b'"),
        ({"paths": ["0.jpg"]}, "for 1 paths"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        run(*simulated(0, people=5), **settings)


@pytest.mark.parametrize("scale", [2, 0, np.nan])
def test_embeddings_must_have_unit_length(scale):
    vectors, photos = simulated(0, people=5)
    with pytest.raises(InputError, match="must have length 1"):
        run(scale * vectors, photos)


def test_every_column_is_documented(study):
    page = (Path(__file__).parents[3] / "docs" / "files.md").read_text(encoding="utf-8")
    page = re.sub(r"`(\w+)`±", r"`\1` `\1_low` `\1_high`", page)
    columns = {column for name in TABLES for column in getattr(study[2], name)}
    assert [column for column in columns if f"`{column}`" not in page] == []


def test_the_study_imports_no_torch():
    code = "import sys, evenface.analyses.beards.study; sys.exit('torch' in sys.modules)"
    folder = Path(evenface.__file__).parents[1]
    assert subprocess.run([sys.executable, "-c", code], cwd=folder).returncode == 0
