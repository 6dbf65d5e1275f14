"""LightGBM truncates a categorical value toward zero, so -0.5 is the category 0."""

import lightgbm
import numpy as np
import treelite

x, y, rows = np.array([0.0, 1, 2]), np.array([9.0, 0, 0]), np.array([[-0.5]])
params = {"min_data_in_leaf": 1, "min_data_in_bin": 1, "learning_rate": 1, "verbose": -1}
params |= {"min_data_per_group": 1, "max_cat_to_onehot": 8}
booster = lightgbm.train(params, lightgbm.Dataset(x[:, None], y, categorical_feature=[0]), 1)
model = treelite.frontend.from_lightgbm(booster)
actual = treelite.gtil.predict(model, rows)
print("x", *x)
print("y", *y)
print("query", *rows[0])
print("expected", round(np.ravel(booster.predict(rows))[-1], 3))
print("actual", np.ravel(actual)[-1])
