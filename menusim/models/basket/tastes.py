"""Each person's tastes, as a sparse linear map of standard normal traits and known covariates."""

from typing import NamedTuple

from menusim.core.arrays import Floats, Ints
from menusim.kernels.compile import kernel
from menusim.kernels.lanes import load, spread, store, total


class Links(NamedTuple):
    """One side of a sparse matrix: the entries of each row, or of each column."""

    starts: Ints
    others: Ints  # [entry]: the index on the other side
    loadings: Ints  # [entry]: which loading it is


@kernel
def add_products(links: Links, loadings: Floats, source: Floats, out: Floats) -> None:
    """Adds to each row of `out` [tile, row, lane] the linked rows of `source`, times their loadings."""
    for tile in range(len(out)):
        for row in range(len(links.starts) - 1):
            result = load(out, tile, row)
            for entry in range(links.starts[row], links.starts[row + 1]):
                result += loadings[links.loadings[entry]] * load(source, tile, links.others[entry])
            store(result, out, tile, row)


@kernel
def add_loading_slopes(links: Links, source: Floats, slopes: Floats, out: Floats) -> None:
    """Adds to `out` the gradient by the loadings of `add_products`, given `slopes`, the gradient by its result."""
    # A few tiles at a time stay in cache, and share the cost of summing across lanes.
    for first in range(0, len(slopes), 16):
        tiles = range(first, min(first + 16, len(slopes)))
        for row in range(len(links.starts) - 1):
            for entry in range(links.starts[row], links.starts[row + 1]):
                result = spread(0.0)
                for tile in tiles:
                    result += load(slopes, tile, row) * load(source, tile, links.others[entry])
                out[links.loadings[entry]] += total(result)
