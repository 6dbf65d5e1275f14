# One split separates the targets, as it does for x = 1, 2.

x <- 2^53 + c(0, 2)
y <- c(0, 8)
model <- rpart::rpart(y ~ x, minsplit = 2, minbucket = 1, cp = 0, xval = 0)
cat("x", format(x, digits = 17), "\n")
cat("y", y, "\n")
cat("expected", y, "\n")
cat("actual", predict(model, data.frame(x)), "\n")
