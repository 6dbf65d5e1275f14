# No split exists, so the fit should return one leaf or an error at once. The output is 1 if it
# does either within 10 seconds.

invisible(loadNamespace("randomForest"))
x <- c(1, 1)
y <- c(0, 1)
job <- parallel::mcparallel(randomForest::randomForest(
  data.frame(x), factor(y),
  ntree = 1, replace = FALSE, sampsize = 2
))
has_returned <- !is.null(parallel::mccollect(job, wait = FALSE, timeout = 10))
if (!has_returned) tools::pskill(job$pid, tools::SIGKILL)
cat("x", x, "\n")
cat("y", y, "\n")
cat("expected", 1, "\n")
cat("actual", as.integer(has_returned), "\n")
