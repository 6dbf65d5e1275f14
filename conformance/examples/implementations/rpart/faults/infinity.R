# One split separates the targets, as it does for x = 1, 2, 3.

x <- c(1, 2, Inf)
y <- c(0, 0, 9)
model <- rpart::rpart(y ~ x, minsplit = 2, minbucket = 1, cp = 0, xval = 0)
cat("x", x, "\n")
cat("y", y, "\n")
cat("expected", y, "\n")
cat("actual", predict(model, data.frame(x)), "\n")
