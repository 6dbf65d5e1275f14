"""With the missing row on the left, each leaf has two rows and the squared error falls by 25."""

import numpy as np
from forust import GradientBooster

x, y = np.array([1, 2, 2, np.nan]), np.array([0.0, 8, 8, 6])
booster = GradientBooster(
    objective_type="SquaredLoss",
    iterations=1,
    learning_rate=1,
    max_depth=1,
    l2=0,
    min_leaf_weight=2,
)
booster.fit(x[:, None], y)
print("x", *x)
print("y", *y)
print("expected", 3, 8, 8, 3)
print("actual", *booster.predict(x[:, None]))
