# gsDesign's time and answer for the assurance in report.py.
source("timing.R")
suppressMessages(library(gsDesign))

plan <- gsProbability(k = 4, theta = 0, n.I = c(25, 50, 75, 100), a = c(-1, 0, 1, 2), b = c(4, 3, 2.4, 2))
job <- function() {
  prior <- normalGrid(mu = 0.2, sigma = 0.15)
  gsPOS(plan, theta = prior$z, wgts = prior$wgts)
}
report(list(answer = job(), seconds = seconds(job)))
