"""The Markov chain Monte Carlo steps of hierarchical Bayes for a logit.

The model, for each person:

    coefficients = effects @ covariates + factor @ z,    z ~ Normal(0, I)

The first covariate is 1, so its effects are the population means. `factor` is the lower Cholesky factor of the
covariance, which is inverse Wishart with the scale matrix diag(prior_scales ** 2). The conventional prior fixes those
scales, and the half-t prior learns them.

An iteration (`sweep`) is made of these steps:

    people        each person given the population, by Crank-Nicolson or by Hamiltonian Monte Carlo
    centred       the covariance and the effects given the coefficients, by Gibbs sampling
    non_centred   now and then, the effects and the factor given each z, by Hamiltonian Monte Carlo
    half_t        the prior's scales given the covariance, and now and then with everyone's residuals (rescaling)

With few answers from each person, or with small variances, the centred draws barely move and the non-centred ones do.
Taking both in turn is the interweaving of Yu and Meng (2011).

The axes of arrays:

    tile, lane    a person: WIDTH people share a tile and are computed together. In a lane with nobody, all is 0
    parameter     a coefficient of the logit
    regressor     the covariates, then one for each parameter
    population    [parameter, regressor] is `effects` and `factor` side by side

Arrays of people are float32, and the others float64 unless they say otherwise.
"""
