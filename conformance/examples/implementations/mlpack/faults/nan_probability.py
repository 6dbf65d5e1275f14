"""No stump is better than chance, so every alpha is 0 and neither class is more probable."""

import mlpack
import numpy as np

x, y = np.array([1.0, 1]), np.array([0, 1])
training = mlpack.adaboost_train(training=x[:, None], labels=y, iterations=1, copy_all_inputs=True)
outputs = mlpack.adaboost_probabilities(
    input_model=training["output_model"], test=x[:, None], copy_all_inputs=True
)
print("x", *x)
print("y", *y)
print("expected", 0.5, 0.5)
print("actual", *outputs["probabilities"][:, 1])
