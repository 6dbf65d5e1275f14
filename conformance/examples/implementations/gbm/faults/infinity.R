# One split separates the targets, as it does for x = 1, 1, 2, 2.

x <- c(-Inf, -Inf, 1, 1)
y <- c(8, 8, 0, 0)
model <- gbm::gbm.fit(
  data.frame(x), y,
  distribution = "gaussian", n.trees = 1, shrinkage = 1, n.minobsinnode = 1, bag.fraction = 1,
  verbose = FALSE
)
cat("x", format(x, digits = 17), "\n")
cat("y", y, "\n")
cat("expected", y, "\n")
cat("actual", predict(model, data.frame(x), n.trees = 1), "\n")
