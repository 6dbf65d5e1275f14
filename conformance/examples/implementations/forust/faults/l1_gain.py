"""The objective sum((y - w)**2) / 2 + l1 * sum(|w|) is lowest for the split after row 2.

That split lowers it by 2 * (10 - 4)**2 / 4 = 18, and the split after row 1 by
(9 - 4)**2 * (1 + 1/3) / 2 = 16.7.
"""

import numpy as np
from forust import GradientBooster

x, y = np.array([1.0, 2, 3, 4]), np.array([9.0, 1, -5, -5])
booster = GradientBooster(
    objective_type="SquaredLoss", iterations=1, learning_rate=1, max_depth=1, l2=0, l1=4
)
booster.fit(x[:, None], y)
print("x", *x)
print("y", *y)
print("expected", 3, 3, -3, -3)
print("actual", *booster.predict(x[:, None]))
