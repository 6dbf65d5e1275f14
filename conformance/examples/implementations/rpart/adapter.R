# R's rpart, without pruning, cross-validation or surrogate splits.

VERSION <- packageDescription("rpart")$Version
FUNCTIONS <- list(decision_tree = list(limited = list(max_depth = list(min = 1, max = 30))))

reject_missing <- function(rows) {
  if (anyNA(rows)) signal_error("unsupported", "rpart routes missing values by surrogate splits")
}

decision_tree <- function(X, y, task, max_depth, min_samples_leaf, sample_weight) {
  reject_missing(X)
  is_classifier <- task == "classification"
  X$target <- if (is_classifier) factor(y) else y
  model <- call_library(rpart::rpart(
    target ~ ., X,
    weights = sample_weight, maxdepth = max_depth, minbucket = min_samples_leaf,
    minsplit = 2, cp = -1, xval = 0, maxcompete = 0, maxsurrogate = 0
  ))
  predict_raw <- function(rows) {
    reject_missing(rows)
    predict(model, rows)
  }
  if (!is_classifier) {
    return(list(predict = predict_raw))
  }
  list(
    predict = \(rows) as.numeric(as.character(predict(model, rows, type = "class"))),
    predict_raw = predict_raw,
    predict_proba = predict_raw
  )
}
