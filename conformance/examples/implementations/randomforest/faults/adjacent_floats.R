# One split separates the targets, as it does for x = 1, 2.

x <- 2^53 + c(2, 4)
y <- c(0, 8)
model <- suppressWarnings(randomForest::randomForest(
  data.frame(x), y,
  ntree = 1, nodesize = 1, replace = FALSE, sampsize = 2
))
cat("x", format(x, digits = 17), "\n")
cat("y", y, "\n")
cat("expected", y, "\n")
cat("actual", predict(model, data.frame(x)), "\n")
