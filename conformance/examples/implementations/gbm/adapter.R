# R's gbm. Its interaction.depth is a number of splits, which it makes best first.

VERSION <- packageDescription("gbm")$Version
DISTRIBUTIONS <- list(
  squared_error = "gaussian", log_loss = "bernoulli", absolute_error = "laplace",
  quantile = "quantile"
)
FUNCTIONS <- list(gradient_boosting = list(limited = list(
  loss = as.list(names(DISTRIBUTIONS)), max_leaf_nodes = list(min = 2, max = 50)
)))

reject_missing <- function(rows) {
  if (anyNA(rows)) signal_error("unsupported", "gbm sends missing values to a third child")
}

gradient_boosting <- function(X, y, loss, alpha, n_estimators, learning_rate, max_leaf_nodes,
                              min_samples_leaf, subsample, sample_weight, random_state) {
  if (nrow(X) * subsample <= 2 * min_samples_leaf + 1) {
    signal_error("unsupported", "gbm requires more than 2 * n.minobsinnode + 1 rows")
  }
  if (loss == "log_loss" && max(y) > 1) {
    signal_error("unsupported", "gbm has deprecated its multinomial distribution")
  }
  if (loss == "quantile" && length(unique(sample_weight)) > 1) {
    signal_error("unsupported", "gbm has no weighted quantile")
  }
  reject_missing(X)
  set.seed(random_state)
  model <- call_library(gbm::gbm.fit(
    X, y,
    w = sample_weight, distribution = list(name = DISTRIBUTIONS[[loss]], alpha = alpha),
    n.trees = n_estimators, shrinkage = learning_rate, interaction.depth = max_leaf_nodes - 1,
    n.minobsinnode = min_samples_leaf, bag.fraction = subsample, verbose = FALSE
  ))
  list(predict_raw = function(rows) {
    reject_missing(rows)
    predict(model, rows, n.trees = n_estimators)
  })
}
