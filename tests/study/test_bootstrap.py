import numpy as np
import pytest

from evenface.stats.rates import share
from evenface.study.bootstrap import Resamples
from evenface.study.scored_pairs import ScoredPairs
from tests.analyses.paper_metrics.studies import anonymous, random_study


@pytest.mark.parametrize("seed", range(3))
def test_a_replicate_is_the_study_with_each_pair_repeated_by_its_weight(seed):
    table, _ = random_study(seed)
    pairs = ScoredPairs(table)
    resamples = Resamples(pairs, 5, seed)
    rates = share(resamples.totals((pairs.score > 1) != pairs.same), resamples.counts)
    names = sorted({*table.identity_a, *table.identity_b})
    for replicate in range(5):
        drawn = dict(zip(names, resamples.weights[:-1, replicate].tolist(), strict=True))
        a, b = table.identity_a.map(drawn), table.identity_b.map(drawn)
        copy = table.loc[table.index.repeat(np.where(table.same, a, a * b))]
        wrong = (copy.score > 1) != copy.same
        expected = wrong.groupby([copy.same, copy.group]).mean().unstack()[pairs.groups[1:]]
        np.testing.assert_allclose(rates[:, 1:, replicate], expected)
        np.testing.assert_allclose(rates[:, 0, replicate], wrong.groupby(copy.same).mean())


def test_each_group_keeps_its_number_of_people():
    table, _ = random_study(0)
    weights = Resamples(ScoredPairs(table), 100, 0).weights[:-1]
    groups = table.groupby("identity_a").group_a.first().to_numpy()
    for group in set(groups):
        assert (weights[groups == group].sum(axis=0) == (groups == group).sum()).all()
    assert weights.var() == pytest.approx(1, abs=0.1)


def test_without_identities_pairs_are_resampled_and_vary_binomially():
    pairs = ScoredPairs(anonymous(random_study(0)[0]))
    errors = np.random.default_rng(0).random(pairs.same.size) < 0.2
    resamples = Resamples(pairs, 2000, 0)
    replicates = resamples.totals(errors)[:, 0] / resamples.counts[:, 0]
    np.testing.assert_allclose(replicates.var(axis=1), 0.16 / pairs.counts[:, 0], rtol=0.2)
