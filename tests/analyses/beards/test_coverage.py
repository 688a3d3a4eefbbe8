from tests.analyses.beards.coverage import coverage


def test_intervals_cover_the_truth_when_people_differ():
    assert (coverage(studies=15, size=100_000).mean() > 0.92).all()
