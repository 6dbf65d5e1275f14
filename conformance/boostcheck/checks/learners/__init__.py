"""Cases of the `neighbours`, `bayes`, `logistic` and `svm` clauses."""
