from benchmarks.simulations.balanced_list import SCENARIOS, coverage


def test_intervals_cover_where_binomial_ones_do_not():
    """Few studies, so only a gross fault shows. The benchmark runs many."""
    shares = coverage(SCENARIOS["small group"], studies=25, resamples=100)
    ours = shares[~shares.index.str.contains("contrast|claimed")]
    assert ours.mean() > 0.92
    assert ours.min() >= 0.8
    assert shares["fnmr, binomial interval (for contrast)"] < 0.7
    assert shares.filter(like="claimed").max() <= 0.08
