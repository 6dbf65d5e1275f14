# R's ranger. Its case.weights are sampling probabilities, so sample_weight is not offered.

VERSION <- packageDescription("ranger")$Version
FUNCTIONS <- list(decision_tree = list(), random_forest = list())

random_forest <- function(X, y, task, n_estimators, max_features, max_depth, min_samples_leaf,
                          bootstrap, random_state) {
  is_classifier <- task == "classification"
  set.seed(random_state)
  model <- call_library(ranger::ranger(
    x = X, y = if (is_classifier) factor(y) else y, probability = is_classifier,
    num.trees = n_estimators, mtry = max_features, max.depth = max_depth,
    min.bucket = min_samples_leaf, min.node.size = 1, replace = bootstrap, sample.fraction = 1,
    oob.error = FALSE, num.threads = 1
  ))
  predict_raw <- \(rows) call_library(predict(model, rows, num.threads = 1)$predictions)
  if (is_classifier) {
    list(predict_raw = predict_raw, predict_proba = predict_raw)
  } else {
    list(predict = predict_raw)
  }
}

decision_tree <- function(X, y, task, max_features, max_depth, min_samples_leaf, random_state) {
  random_forest(X, y, task, 1, max_features, max_depth, min_samples_leaf, FALSE, random_state)
}
