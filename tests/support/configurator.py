"""A small simulated configurator, with a fit that tests share."""

from functools import cache

from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from menusim.study.demo_configurator import configurator_study

STUDY = configurator_study(80)


@cache
def configurator_fit():
    """Too short to converge."""
    return fit_study(STUDY, Spec(burn_in=40, iterations=24))
