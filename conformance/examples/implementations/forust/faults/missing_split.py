"""allow_missing_splits is documented to allow the split of missing from non-missing values."""

import numpy as np
from forust import GradientBooster

x, y = np.array([1, 2, np.nan, np.nan]), np.array([0.0, 0, 8, 8])
booster = GradientBooster(
    objective_type="SquaredLoss",
    iterations=1,
    learning_rate=1,
    max_depth=1,
    l2=0,
    allow_missing_splits=True,
)
booster.fit(x[:, None], y)
print("x", *x)
print("y", *y)
print("expected", *y)
print("actual", *booster.predict(x[:, None]))
