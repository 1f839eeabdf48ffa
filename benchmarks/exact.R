source("timing.R")
suppressMessages({library(gsDesign); library(rpact)})
jobs <- jsonlite::fromJSON(commandArgs(TRUE), simplifyDataFrame = FALSE)

binomial <- lapply(jobs$binomial, function(job) {
  exact <- function() gsBinomialExact(length(job$looks), job$truths, job$looks, job$lower, job$upper)
  list(seconds = seconds(exact), success = colSums(exact()$upper$prob))
})

design <- getDesignGroupSequential(kMax = 5, typeOfDesign = "OF", alpha = 0.025)
rates <- function() getSimulationRates(
  design, pi1 = jobs$rates, pi2 = 0.3, plannedSubjects = seq(80, 400, 80), maxNumberOfIterations = 10000, seed = 1
)
report(list(binomial = binomial, rates = list(seconds = seconds(rates, budget = 10), success = rates()$overallReject)))
