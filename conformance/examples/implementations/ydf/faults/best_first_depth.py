"""max_depth=1 is documented to mean that all trees are roots, as it does with LOCAL growth."""

import numpy as np
import ydf

x, y = np.array([1.0, 2]), np.array([0.0, 8])
model = ydf.GradientBoostedTreesLearner(
    label="y",
    task=ydf.Task.REGRESSION,
    num_trees=1,
    shrinkage=1.0,
    min_examples=1,
    validation_ratio=0.0,
    growing_strategy="BEST_FIRST_GLOBAL",
    max_depth=1,
).train({"x": x, "y": y}, verbose=0)
print("x", *x)
print("y", *y)
print("expected", 4, 4)
print("actual", *model.predict({"x": x}))
