# Runs rhierMnlRwMixture on the files that bayesm.py wrote to a folder, and leaves its draws and times there.
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
sizes <- as.integer(arguments[-1])
alternatives <- sizes[1]
parameters <- sizes[2]
iterations <- sizes[3]
thinning <- sizes[4]
tuned <- sizes[5]
set.seed(sizes[6])

numbers <- function(name) readBin(name, "double", file.size(name) / 8)
design <- matrix(numbers("design"), ncol = parameters, byrow = TRUE)
chosen <- numbers("chosen") + 1
people <- lapply(split(seq_along(chosen), numbers("person")), function(tasks) {
  rows <- rep((tasks - 1) * alternatives, each = alternatives) + seq_len(alternatives)
  list(y = chosen[tasks], X = design[rows, , drop = FALSE])
})

# The same function, in surroundings that time its sampling loop apart from its preparation.
clock <- function() sum(proc.time()[c("user.self", "sys.self")])
surroundings <- new.env(parent = asNamespace("bayesm"))
surroundings$rhierMnlRwMixture_rcpp_loop <- function(...) {
  loop_started <<- clock()
  bayesm:::rhierMnlRwMixture_rcpp_loop(...)
}
if (!tuned) surroundings$optim <- function(par, ...) list(par = par, convergence = 1)
sampler <- bayesm::rhierMnlRwMixture
environment(sampler) <- surroundings

started <- clock()
result <- sampler(
  Data = list(p = alternatives, lgtdata = unname(people)),
  Prior = list(ncomp = 1),
  Mcmc = list(R = iterations, keep = thinning, nprint = 0)
)
writeBin(c(loop_started - started, clock() - loop_started), "seconds")
figures <- function(draw) c(draw[[1]]$mu, sqrt(colSums(solve(draw[[1]]$rooti)^2)))
writeBin(as.vector(sapply(result$nmix$compdraw, figures)), "draws")
