"""Kernels without reference counting."""

from typing import Any, cast

from menusim.kernels.compile import Function, kernel


def uncounted_kernel(function: Function) -> Function:
    """A kernel that neither makes nor returns an array, and nor does anything that it calls.

    Numba otherwise counts references to every array of a tuple at every call, which can outweigh the arithmetic.
    """
    compiled = kernel(function)
    cast(Any, compiled).targetoptions["_nrt"] = False
    return compiled
