"""The hierarchical logit by NumPyro's NUTS: non-centred, with half-normal deviations and an LKJ correlation."""

import time

import numpy as np

from menusim.core.arrays import Floats, Ints

CHAINS = 2


def nuts_draws(design: Floats, chosen: Ints, warm_up: int, draws: int) -> tuple[Floats, float]:
    """[chain, draw, means and then deviations], and the processor seconds after compiling.

    `design` is [person, task, alternative, parameter], and `chosen` is [person, task].
    """
    import jax
    import numpyro
    from numpyro import distributions
    from numpyro.infer.hmc import hmc
    from numpyro.infer.util import initialize_model

    people, *_, size = design.shape
    features = jax.numpy.asarray(design, dtype="float32")

    def model():
        means = numpyro.sample("means", distributions.Normal(0, 10).expand([size]))
        deviations = numpyro.sample("deviations", distributions.HalfNormal(5).expand([size]))
        correlation = numpyro.sample("correlation", distributions.LKJCholesky(size))
        standard = numpyro.sample("standard", distributions.Normal().expand([people, size]))
        tastes = means + standard @ correlation.T * deviations
        logits = jax.numpy.einsum("itap,ip->ita", features, tastes)
        numpyro.sample("chosen", distributions.Categorical(logits=logits), obs=chosen)

    start, potential, constrain, _ = initialize_model(jax.random.key(0), model)
    begin, step = hmc(potential)
    states = [begin(start, warm_up, rng_key=jax.random.key(chain)) for chain in range(CHAINS)]
    step = jax.jit(step)
    jax.block_until_ready(step(step(states[0])))
    started, positions = time.process_time(), []
    for state in states:
        for iteration in range(warm_up + draws):
            state = jax.block_until_ready(step(state))
            positions += [state.z] if iteration >= warm_up else []
    seconds = time.process_time() - started
    values = [np.concatenate([each["means"], each["deviations"]]) for each in map(jax.jit(constrain), positions)]
    return np.array(values).reshape(CHAINS, draws, -1), seconds
