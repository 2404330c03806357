import numba
import numpy as np
from scipy import stats

from menusim.kernels.functions import exp, log, log_add_exp
from menusim.kernels.lanes import WIDTH, aligned_zeros, load, spread, store, tiled, total, untiled
from menusim.kernels.normals import fill_normal, new_stream


@numba.njit(fastmath={"contract", "reassoc"})
def apply_functions(values, out):
    running = spread(0)
    for start in range(0, len(values), WIDTH):
        x = load(values, start)
        store(exp(x), out, 0, start)
        store(log(x * x), out, 1, start)
        store(log_add_exp(100 * x, -x / 2), out, 2, start)
        running += x + 1
    return total(running)


def test_functions_match_numpy():
    values = np.linspace(-80, 80, 100 * WIDTH, dtype=np.float32)
    out = aligned_zeros(3, len(values))
    summed = apply_functions(values, out)
    exact = values.astype(float)
    np.testing.assert_allclose(out[0], np.exp(exact), rtol=5e-6)
    np.testing.assert_allclose(out[1], np.log(exact**2), atol=1e-6)
    np.testing.assert_allclose(out[2], np.logaddexp(100 * exact, -exact / 2), rtol=1e-6, atol=2e-7)
    np.testing.assert_allclose(summed, len(values), rtol=1e-4)


def test_exp_is_zero_finite_or_nan_at_the_extremes():
    values = np.resize(np.array([-np.inf, -1e30, 1e30, np.nan], dtype=np.float32), WIDTH)
    out = aligned_zeros(3, WIDTH)
    apply_functions(values, out)
    np.testing.assert_allclose(out[0, :4], [0, 0, np.exp(88), np.nan], rtol=1e-5)


def test_normals_are_normal_and_independent():
    out = aligned_zeros(20_001, WIDTH)
    fill_normal(new_stream(np.random.default_rng(1)), out)
    assert stats.kstest(out.ravel(), "norm").pvalue > 0.01
    assert abs(stats.kurtosis(out.ravel().astype(float))) < 0.02
    pairs = out[:-1].reshape(-1, 2 * WIDTH)
    for moment in (pairs, pairs**2):
        assert np.abs(np.corrcoef(moment.T) - np.eye(2 * WIDTH)).max() < 0.05


def test_tiles_round_trip():
    rows = np.arange(70 * 3).reshape(70, 3)
    tiles = tiled(rows, fill=-1)
    assert tiles[1, 2, 5] == rows[WIDTH + 5, 2]
    assert tiles[2, 0, 6] == -1
    np.testing.assert_array_equal(untiled(tiles, 70), rows)
