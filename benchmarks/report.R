# gsDesign's time and answer for the assurance in report.py.
source("timing.R")
suppressMessages(library(gsDesign))

job <- function() {
  prior <- normalGrid(mu = 0.2, sigma = 0.15)
  plan <- gsProbability(k = 4, theta = prior$z, n.I = c(25, 50, 75, 100), a = c(-1, 0, 1, 2), b = c(4, 3, 2.4, 2))
  sum(colSums(plan$upper$prob) * prior$wgts)
}
report(list(answer = job(), seconds = seconds(job)))
