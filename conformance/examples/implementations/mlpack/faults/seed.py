"""Two forests with the same seed must agree. The output is the number of rows where they differ."""

import mlpack
import numpy as np


def predict_labels(X, y):
    training = mlpack.random_forest_train(
        training=X, labels=y, num_trees=1, seed=5, copy_all_inputs=True
    )
    return mlpack.random_forest_classify(
        input_model=training["output_model"], test=X, copy_all_inputs=True
    )["predictions"]


x = np.arange(8.0)
y = np.arange(8) % 2
print("x", *x)
print("y", *y)
print("expected", 0)
print("actual", np.sum(predict_labels(x[:, None], y) != predict_labels(x[:, None], y)))
