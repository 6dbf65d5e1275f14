"""One split separates the classes. With the labels reversed, mlpack finds it."""

import mlpack
import numpy as np

x, y = np.array([1.0, 2, 3]), np.array([0, 0, 1])
training = mlpack.decision_tree_train(
    training=x[:, None], labels=y, minimum_leaf_size=1, copy_all_inputs=True
)
outputs = mlpack.decision_tree_probabilities(
    input_model=training["output_model"], test=x[:, None], copy_all_inputs=True
)
print("x", *x)
print("y", *y)
print("expected", *y)
print("actual", *outputs["probabilities"][:, 1])
