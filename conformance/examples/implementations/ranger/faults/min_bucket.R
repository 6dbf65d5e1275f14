# Two splits leave two rows in each leaf. The one after row 3 has the Gini impurity 1, and the one
# after row 2 has 4/3.

x <- 1:5
y <- c(0, 0, 0, 0, 1)
model <- ranger::ranger(
  x = data.frame(x), y = factor(y), probability = TRUE, num.trees = 1, max.depth = 1,
  min.bucket = 2, min.node.size = 1, replace = FALSE, sample.fraction = 1, oob.error = FALSE
)
cat("x", x, "\n")
cat("y", y, "\n")
cat("expected", 0, 0, 0, 0.5, 0.5, "\n")
cat("actual", predict(model, data.frame(x))$predictions[, "1"], "\n")
