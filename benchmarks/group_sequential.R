# gsDesign's times and answers for the jobs in group_sequential.py, in the same order.
source("timing.R")
suppressMessages(library(gsDesign))

timed <- function(job, answer) list(answer = answer(job()), seconds = seconds(job))
design <- function(...) {
  arguments <- list(..., n.fix = 100)
  timed(function() do.call(gsDesign, arguments), function(x) c(x$upper$bound[-(1:(x$k %/% 4))], max(x$n.I) / 100, x$en / 100))
}

plan <- gsDesign(k = 5, test.type = 3)
crossing <- function() {
  gsProbability(k = 5, theta = seq(0, 5, length.out = 101), n.I = (1:5) / 5, a = plan$lower$bound, b = plan$upper$bound)
}

report(list(
  design(k = 5, test.type = 1, sfu = sfLDOF),
  design(k = 20, test.type = 1, sfu = sfLDOF),
  design(k = 5, test.type = 2, sfu = "OF"),
  design(k = 5, test.type = 3),
  design(k = 20, test.type = 3),
  timed(crossing, function(x) c(x$upper$prob, x$lower$prob))
))
