# Writes peers.json, the values from rpact and gsDesign that the tests compare with:
#   Rscript peers.R > peers.json
suppressMessages({ library(rpact); library(gsDesign) })

# One arm with an SD of 1, so that the information is the number of patients.
analysis <- function(arguments, design, z, maximum = 100) {
  n <- design$informationRates * maximum
  held <- seq_along(z)
  data <- getDataset(cumN = n[held], cumMeans = z / sqrt(n[held]), cumStDevs = rep(1, length(z)))
  stages <- getStageResults(design, data, normalApproximation = TRUE)
  repeated <- getRepeatedConfidenceIntervals(design, data, normalApproximation = TRUE, tolerance = 1e-9)
  case <- list(arguments = arguments, z = I(z), information = maximum, repeated = t(repeated)[held, , drop = FALSE])
  final <- getFinalConfidenceInterval(design, data, normalApproximation = TRUE, tolerance = 1e-9)
  if (is.na(final$medianUnbiased)) {
    power <- getConditionalPower(stages, nPlanned = diff(n)[length(z):(length(n) - 1)], thetaH1 = 0.25, assumedStDev = 1)
    c(case, effect = 0.25, conditional_power = tail(power$conditionalPower, 1))
  } else {
    c(case, list(p_value = getFinalPValue(stages)$pFinal, estimate = final$medianUnbiased, interval = final$finalConfidenceInterval))
  }
}

fractions <- c(0.3, 0.5, 0.8, 1)
design <- function(...) getDesignGroupSequential(informationRates = fractions, beta = 0.1, ...)
spending <- list(fractions = fractions, boundary = "lan-demets-obrien-fleming")
pocock <- list(fractions = fractions, boundary = "pocock")
binding <- c(spending, futility = "lan-demets-pocock", binding = TRUE)
advisory <- c(spending, futility = "lan-demets-pocock")
designs <- list(
  list(spending, design(typeOfDesign = "asOF")),
  list(pocock, design(typeOfDesign = "P")),
  list(binding, design(typeOfDesign = "asOF", typeBetaSpending = "bsP", bindingFutility = TRUE)),
  list(advisory, design(typeOfDesign = "asOF", typeBetaSpending = "bsP")),
  list(c(pocock, alpha = 0.05, sides = 2), design(typeOfDesign = "P", alpha = 0.05, sided = 2))
)
paths <- list(1.2, c(1.2, 1.7), c(1.2, 3.2), c(1.2, 1.7, 2.9), c(1.2, 1.7, 1.9, 1.6))
analyses <- unlist(lapply(designs, function(d) lapply(paths, function(z) analysis(d[[1]], d[[2]], z))), recursive = FALSE)

# rpact 4.4.0 gives a two-sided conditional power of 0.0005 where its one-sided twin gives 0.58.
analyses <- Filter(function(case) is.null(case$effect) || is.null(case$arguments$sides), analyses)

plan <- designs[[4]][[2]]
sizes <- function(result) c(result$maxNumberOfSubjects, result$expectedNumberOfSubjectsH0, result$expectedNumberOfSubjectsH1)
survival <- getSampleSizeSurvival(plan, hazardRatio = 0.7, allocationRatioPlanned = 2)

custom <- gsDesign(k = 4, timing = fractions, test.type = 4, sfu = sfPoints, sfupar = c(0.1, 0.2, 0.6, 1), sfl = sfPower, sflpar = 2)
interim <- gsDesign(k = 4, timing = fractions, test.type = 3, sfu = sfLDOF, sfl = sfLDPocock)
late <- gsDesign(k = 3, n.I = c(0.35, 0.7, 1.08) * interim$n.I[4], maxn.IPlan = interim$n.I[4], test.type = 3, sfu = sfLDOF, sfl = sfLDPocock)

cat(jsonlite::toJSON(list(
  source = paste("rpact", packageVersion("rpact"), "and gsDesign", packageVersion("gsDesign")),
  analyses = analyses,
  sizes = list(
    arguments = advisory,
    means = sizes(getSampleSizeMeans(plan, alternative = 3, stDev = 8, allocationRatioPlanned = 2, normalApproximation = TRUE)),
    rates = sizes(getSampleSizeRates(plan, pi1 = 0.45, pi2 = 0.3, allocationRatioPlanned = 2)),
    one_rate = sizes(getSampleSizeRates(plan, groups = 1, pi1 = 0.45, thetaH0 = 0.3)),
    events = c(survival$maxNumberOfEvents, survival$expectedEventsH0, survival$expectedEventsH1)
  ),
  custom = list(upper = custom$upper$bound, lower = custom$lower$bound, inflation = custom$n.I[4]),
  overrun = list(arguments = binding, fractions = c(0.35, 0.7, 1.08), upper = late$upper$bound, lower = late$lower$bound)
), auto_unbox = TRUE, digits = 9))
