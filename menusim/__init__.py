"""Fit menu and pick-one conjoint studies, and forecast shares and revenue.

Names load on first use, so that importing any one module does not import NumPy, SciPy and Numba too.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
