"""The tree separates the targets: predict(..., use_slow_engine=True) returns them."""

import numpy as np
import ydf

x, y = np.array([-3e8, -2e8, 3e8]), np.array([9.0, 0, 0])
model = ydf.GradientBoostedTreesLearner(
    label="y",
    task=ydf.Task.REGRESSION,
    num_trees=1,
    shrinkage=1.0,
    max_depth=2,
    min_examples=1,
    validation_ratio=0.0,
    discretize_numerical_columns=True,
).train({"x": np.repeat(x, 3), "y": np.repeat(y, 3)}, verbose=0)
print("x", *x)
print("y", *y)
print("expected", *y)
print("actual", *model.predict({"x": x}))
