# rpact's time to simulate the trial of calibration.py 10,000 times at each of 11 treatment rates.
source("timing.R")
suppressMessages(library(rpact))

design <- getDesignGroupSequential(kMax = 4, alpha = 0.025, typeOfDesign = "P")
simulate <- function() {
  getSimulationRates(
    design,
    pi1 = seq(0.2, 0.3, length.out = 11), pi2 = 0.3, directionUpper = FALSE,
    plannedSubjects = c(200, 400, 600, 800), maxNumberOfIterations = 10000, seed = 1
  )
}

report(list(power = simulate()$overallReject, seconds = seconds(simulate)))
