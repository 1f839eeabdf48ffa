# The median time of job(), by the same protocol as timing.py.
seconds <- function(job, repeats = 9, budget = 3) {
  times <- c()
  while (length(times) < repeats && sum(times) < budget) {
    start <- Sys.time()
    job()
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  median(times)
}

report <- function(values) cat(jsonlite::toJSON(values, auto_unbox = TRUE, digits = NA))
