"""FPIR and FNIR beside a count over every gallery, and their intervals."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom

from evenface.analyses.search import gallery as gallery_module
from evenface.analyses.search.gallery import Gallery, Searches, accounts
from evenface.analyses.search.search_counts import SearchCounts, SearchPoint, drawn_among
from evenface.analyses.search.search_tables import SearchTables
from tests.analyses.search.simulated import Kind, Population, coverage


def small(seed, roles):
    """Nine people. With roles, one has no enrolment photo. Two share a photo, which makes ties."""
    rng = np.random.default_rng(seed)
    person = np.repeat(range(9), [1, 2, 2, 3, 4, 4, 2, 3, 4])
    vectors = rng.normal(size=(9, 4))[person] + 0.7 * rng.normal(size=(len(person), 4))
    vectors[3] = vectors[1]
    table = pd.DataFrame({"identity": person.astype(str), "fold": 1})
    table["group"] = np.where(person < 4, "x", "y")
    table["path"] = [f"{row:02}" for row in range(len(table))]
    if roles:
        shot = table.groupby("identity").cumcount()
        enrols = ((shot == 0) | ((shot == 1) & np.isin(person, (4, 5)))) & (person != 8)
        table["role"] = np.where(enrols, "enrolment", np.where(shot == 3, "", "probe"))
    order = rng.permutation(len(table))
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    return table.iloc[order].reset_index(drop=True), vectors[order]


def searches_of(table, vectors):
    return Searches(Gallery(table, vectors, np.ones(len(table))))


@pytest.mark.parametrize(("twins", "photos"), [(2, 30), (30, 3)])
def test_an_fpir_that_a_few_people_carry_is_not_supported(twins, photos):
    rng, person = (
        np.random.default_rng(0),
        np.arange(80).repeat([photos] * twins + [3] * (80 - twins)),
    )
    looks = rng.normal(size=(80, 64))[np.where(person < twins, person // 2, person)]
    vectors = looks + 0.1 * rng.normal(size=looks.shape)
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    table = pd.DataFrame({"identity": person.astype(str), "fold": 1, "group": "x"})
    table["path"] = table.index.astype(str)
    row = SearchTables(searches_of(table, vectors), [79], [], [1], given=[0.9]).rates().iloc[0]
    assert row["fpir"] * row["searches"] == pytest.approx(twins * (photos - 1))
    assert row["supported"] == (twins > 2)


class Brute:
    """Draws every gallery."""

    def __init__(self, table, vectors):
        entries, self.probes, self.group = {}, [], dict(table[["identity", "group"]].to_numpy())
        for name, own in table.sort_values("path").groupby("identity"):
            roles = own["role"] if "role" in own else ["enrolment"] + ["probe"] * (len(own) - 1)
            if len(enrolled := own.index[np.array(roles) == "enrolment"]):
                mean = vectors[enrolled].astype(float).mean(axis=0)
                entries[name] = mean / np.linalg.norm(mean)
            self.probes += [(name, vectors[row]) for row in own.index[np.array(roles) == "probe"]]
        self.probes = [(n, {k: v @ e for k, e in entries.items()}) for n, v in self.probes]

    def fpir(self, size, threshold, group="all", each=0):
        rates = []
        for name, scores in self.probes:
            galleries = list(combinations(scores.keys() - {name}, size))
            if each:
                galleries = [g for g in galleries if sum(self.group[n] == "x" for n in g) == each]
            if group in ("all", self.group[name]):
                rates.append(np.mean([max(map(scores.get, g)) > threshold for g in galleries]))
        return np.mean(rates)

    def returned(self, threshold, group):
        others = [(n, s) for name, own in self.probes for n, s in own.items() if n != name]
        return np.mean([s > threshold for n, s in others if group in ("all", self.group[n])])

    def fnir(self, size, threshold, rank, group="all"):
        return np.mean(
            [
                scores[name] <= threshold or sum(scores[n] >= scores[name] for n in g) >= rank
                for name, scores in self.probes
                if name in scores and group in ("all", self.group[name])
                for g in combinations(scores.keys() - {name}, size - 1)
            ]
        )


@pytest.mark.parametrize(("seed", "roles"), [*product(range(2), (False, True))])
def test_rates_equal_a_count_over_every_gallery(seed, roles, monkeypatch):
    monkeypatch.setattr("evenface.stats.thresholds.HELD", 4)
    monkeypatch.setattr(gallery_module, "KEPT_SHARE", (0.05, 0.6)[seed])
    brute, searches = Brute(*small(seed, roles)), searches_of(*small(seed, roles))
    sizes = [1, 4, searches.largest]
    tables = SearchTables(searches, sizes, [0.1, 0.4], [1, 2, 5], given=[0.5], curves=True)
    rates = tables.rates()
    assert len(rates) == 3 * 3 * 3 * 3
    for row in rates.itertuples():
        at = row.gallery_size, row.threshold
        assert row.fpir == pytest.approx(brute.fpir(*at, row.group), abs=1e-12)
        assert row.fnir == pytest.approx(brute.fnir(*at, row.rank, row.group), abs=1e-12)
        if row.gallery_size == 4:
            assert row.equal_mix_fpir == pytest.approx(brute.fpir(*at, row.group, each=2))
        elif row.gallery_size != 7:  # which gives three of each
            assert np.isnan(row.equal_mix_fpir)
        if row.group == "all" and row.target_fpir > 0:
            assert row.fpir <= row.target_fpir < brute.fpir(at[0], at[1] - 1.3e-6)
    for row in tables.curves().query("group == 'x'").itertuples():
        at = row.gallery_size, -np.inf if row.curve == "cmc" else row.threshold
        assert row.fnir == pytest.approx(brute.fnir(*at, row.rank, "x"))
        assert row.curve == "cmc" or row.fpir == pytest.approx(brute.fpir(*at, "x"))


def test_a_replicate_leaves_a_person_out_as_probe_and_as_entry():
    table, vectors = small(3, roles=True)
    point = SearchPoint(4, 0.4)
    counts = SearchCounts(searches_of(table, vectors), [point], [2])
    estimates = counts.fpir(point), counts.equal_mix(point), counts.fnir(point, 2)
    estimates += (counts.returned(0.4),)
    for person in range(9):
        kept = (table["identity"] != str(person)).to_numpy()
        brute = Brute(table[kept].reset_index(drop=True), vectors[kept])
        for row, group in enumerate(("all", "x", "y")):
            expected = brute.fpir(*point, group), brute.fpir(*point, group, 2)
            found = [
                one.value[row] + (one.replicates[row, person] - one.value[row]) * 3 / 8
                for one in estimates
            ]
            expected += brute.fnir(*point, 2, group), brute.returned(0.4, group)
            assert found == pytest.approx(expected)


def test_chances_are_hypergeometric_at_full_size():
    marked = np.array([0, 1, 2, 9, 10, 50, 3000, 9999])
    for drawn, least in product((0, 1, 100, 9998, 9999), (1, 10)):
        expected = hypergeom.sf(least - 1, 9999, marked, drawn)
        np.testing.assert_allclose(drawn_among(9999, drawn, least)[marked], expected, rtol=1e-8)


def test_a_score_equal_to_the_threshold_follows_the_match_rule():
    table = pd.DataFrame({"identity": list("aab"), "path": list("123"), "group": "x", "fold": 1})
    vectors = np.array([[1, 0, 0, 0], [0.5, 0.5, 0.5, 0.5], [0, 1, 0, 0]], np.float32)
    for inclusive in (False, True):
        tables = SearchTables(searches_of(table, vectors), [1], [], [1], [0.5], inclusive)
        row = tables.rates().iloc[0]
        assert (row["threshold"], row["fpir"], row["fnir"]) == (0.5, inclusive, not inclusive)


@pytest.mark.parametrize(("roles", "expected"), [(True, [3, 1, 3, 1, 2]), (False, [4, 2, 2, 0, 3])])
def test_every_photo_and_person_is_accounted_for(roles, expected):
    rows = [
        *(("whole", "enrolment", "ok"), ("whole", "probe", "ok"), ("whole", "probe", "no_face")),
        *(("unenrolled", "enrolment", "no_face"), ("unenrolled", "probe", "ok")),
        ("distractor", "enrolment", "ok"),
        *(("two", "enrolment", "no_face"), ("two", "enrolment", "ok"), ("two", "probe", "ok")),
    ]
    photos = pd.DataFrame(rows, columns=["identity", "role", "status"]).assign(group="x", fold=1)
    photos = photos.assign(path=list("123456789")).drop(columns=[] if roles else "role")
    faces = photos[photos["status"] == "ok"].reset_index(drop=True)
    found = accounts(Gallery(faces, np.eye(6, dtype=np.float32), np.ones(6)), photos)
    assert found.loc["all"].tolist() == found.loc["x"].tolist() == expected


def test_past_the_budget_a_seeded_sample_of_probes_searches():
    table, vectors = Kind().draw(0, 40)
    gallery = Gallery(table.assign(fold=1), vectors, np.ones(len(table)))
    one, again = (Searches(gallery, budget=40 * 30, seed=1) for _ in range(2))
    assert sum(len(block.column) for block in one.above(lambda: 1)) == 30
    assert one.probes.equals(again.probes)


def test_intervals_cover_in_simulated_studies():
    found, _ = coverage(Kind(), Population(Kind(), 3000), 30, 200, [30], 0.05)
    by_rate = found.groupby("rate").mean()
    assert len(by_rate) == 3
    assert (by_rate["covered"] >= 0.92).all()
    assert (by_rate["width"] < 2.5).all()
