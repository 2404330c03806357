import numpy as np
import pytest

from menusim.models.basket.draws import Draw, balanced, single_precision


@pytest.mark.parametrize("count", [4, 2005])
def test_the_first_draws_have_the_mean_response_of_all_and_the_spread_stays(count):
    values = np.random.default_rng(0).normal(3, 2, (count, 10, 2))
    before = [Draw(np.zeros(0), single_precision(each), np.zeros(0)) for each in values]
    after = balanced(before)
    slopes = np.array([each.response.slopes for each in after])
    np.testing.assert_allclose(slopes[:20].mean(axis=0), values[:, 0].mean(axis=0), rtol=1e-4)
    np.testing.assert_allclose(slopes.std(axis=0), values[:, 0].std(axis=0), rtol=0.02)
    np.testing.assert_array_equal([each.response.pulls for each in after], [each.response.pulls for each in before])
