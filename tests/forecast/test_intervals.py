import numpy as np
import pytest

from menusim.forecast.market import Uncertain


@pytest.mark.parametrize("count", [1, 2, 18, 19, 40, 201])
def test_an_interval_is_numpys_by_weibulls_positions(count):
    replicates = np.random.default_rng(count).normal(size=(count, 2, 3))
    expected = np.quantile(replicates, [0.05, 0.95], axis=0, method="weibull")
    np.testing.assert_allclose(Uncertain(np.median(replicates, axis=0), replicates).interval(), expected)
