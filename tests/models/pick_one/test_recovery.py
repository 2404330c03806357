"""The default prior, on simulated studies in which people differ not at all, a little and much."""

import pytest

from benchmarks.logit_recovery import Survey, pooled

SURVEY = Survey(people=250, tasks=10, concepts=3, levels=(2, 3, 3, 4))


@pytest.mark.filterwarnings("ignore::menusim.Note")
@pytest.mark.parametrize("deviation", [0.0, 0.3, 1.0])
def test_estimates_are_to_scale_and_intervals_hold_the_truth(deviation):
    """Twenty studies give 240 part-worths, 80 importances and 80 changes, so a coverage of 75% would fail."""
    measures, _ = pooled(SURVEY, deviation, range(20), chains=1, iterations=2000)
    for name, (scale, coverage) in measures.items():
        assert scale == pytest.approx(1, abs=0.05), name
        assert 0.82 < coverage < 0.99, name
