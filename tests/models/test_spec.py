import pytest
from pydantic import ValidationError

from menusim.models.spec import Spec, needs

# As the first release stored them, with every option and no choice of prior.
STORED = {"prior_variance": 1.0, "prior_degrees_of_freedom": 5}


@pytest.mark.parametrize("model", ["sce", "ea", "mod", "profiles"])
def test_new_fits_get_the_half_t_prior_and_stored_ones_keep_the_inverse_wishart(model):
    new, stored = Spec(model=model), Spec(model=model, method="hb", **STORED)
    assert (new.prior, stored.prior) == ("half-t", "inverse-wishart")
    for spec in (new, stored):
        assert Spec.model_validate_json(spec.model_dump_json()) == spec
        assert Spec(**spec.model_dump(exclude_defaults=True)) == spec


@pytest.mark.parametrize("given", [{"model": "basket"}, {"model": "sce", "method": "logit"}])
def test_stored_fits_without_that_prior_open_as_they_were(given):
    assert Spec(**given | STORED) == Spec(**given)


def test_the_half_t_prior_refuses_the_options_of_the_other():
    with pytest.raises(ValidationError, match="This needs prior to be inverse-wishart"):
        Spec(model="sce", prior="half-t", prior_variance=2)


def test_an_option_comes_after_those_that_it_needs():
    names = list(Spec.model_fields)
    assert all(names.index(other) < names.index(name) for name in names for other in needs(name))
