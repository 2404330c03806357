import pytest

from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from tests.support.site import small_study


@pytest.fixture(scope="session")
def basket_fit():
    """Too short to converge."""
    return fit_study(small_study(), Spec(burn_in=30, iterations=20))


@pytest.fixture
def furnish(basket_fit):
    """Gives a site study 1 with the published fit 1, and grants it to the viewer."""

    def furnish(site):
        site.add_fit(study := site.add_study(), basket_fit)
        site.grant(study)
        return site

    return furnish
