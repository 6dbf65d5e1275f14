"""Splitting the right leaf lowers the squared error by 242, and splitting the left one by 2."""

import numpy as np
from forust import GradientBooster

x, y = np.array([1.0, 2, 3, 4]), np.array([-22.0, -20, 10, 32])
booster = GradientBooster(
    objective_type="SquaredLoss",
    iterations=1,
    learning_rate=1,
    l2=0,
    grow_policy="LossGuide",
    max_leaves=3,
)
booster.fit(x[:, None], y)
print("x", *x)
print("y", *y)
print("expected", -21, -21, 10, 32)
print("actual", *booster.predict(x[:, None]))
