# mcmc::metrop on the Gamma(31, 10.5) posterior: seconds per 100,000 effective draws at its best scale.
source("timing.R")
draws <- as.numeric(commandArgs(trailingOnly = TRUE)[1])
log_posterior <- function(theta) if (theta > 0) 30 * log(theta) - 10.5 * theta else -Inf

cost <- sapply(c(1, 1.15, 1.3, 1.45, 1.6), function(scale) {
  set.seed(1)
  chain <- NULL
  time <- seconds(function() chain <<- mcmc::metrop(log_posterior, 2, nbatch = draws, scale = scale), repeats = 3)
  sequence <- mcmc::initseq(chain$batch[, 1])
  time * 1e5 / (draws * sequence$gamma0 / sequence$var.dec)
})
report(min(cost))
