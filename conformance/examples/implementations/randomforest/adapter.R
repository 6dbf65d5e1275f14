# R's randomForest. It has no depth limit, its maxnodes is not best first, and its nodesize limits
# the node that is split and not the leaves, so none of the size limits is offered.

VERSION <- packageDescription("randomForest")$Version
FUNCTIONS <- list(decision_tree = list(), random_forest = list())

random_forest <- function(X, y, task, n_estimators, max_features, bootstrap, random_state) {
  is_classifier <- task == "classification"
  set.seed(random_state)
  model <- call_library(randomForest::randomForest(
    X, if (is_classifier) factor(y) else y,
    ntree = n_estimators, mtry = max_features, nodesize = 1, replace = bootstrap,
    sampsize = nrow(X)
  ))
  list(predict = \(rows) as.numeric(as.vector(call_library(predict(model, rows)))))
}

decision_tree <- function(X, y, task, max_features, random_state) {
  random_forest(X, y, task, 1, max_features, FALSE, random_state)
}
