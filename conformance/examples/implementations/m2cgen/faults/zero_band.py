"""LightGBM reads a magnitude of at most float32(1e-35) as zero, and splits at minus that value."""

import lightgbm
import m2cgen
import numpy as np

x, y, rows = np.array([-1.0, 0, 1]), np.array([0.0, 9, 9]), np.array([[-1.0000000180025095e-35]])
model = lightgbm.LGBMRegressor(
    n_estimators=1, min_child_samples=1, min_data_in_bin=1, learning_rate=1, verbose=-1
)
booster = model.fit(x[:, None], y).booster_
namespace = {}
exec(m2cgen.export_to_python(model), namespace)
actual = namespace["score"](rows[0])
print("x", *x)
print("y", *y)
print("query", *rows[0])
print("expected", round(np.ravel(booster.predict(rows))[-1], 3))
print("actual", np.ravel(actual)[-1])
