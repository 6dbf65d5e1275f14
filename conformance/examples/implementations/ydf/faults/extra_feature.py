"""A root that tests one feature of two splits on the worse one, b, in half of the trees."""

import numpy as np
import ydf

columns = {"a": np.array([0.0, 1, 1]), "b": np.array([0.0, 0, 1]), "y": np.array([0.0, 1, 1])}
model = ydf.RandomForestLearner(
    label="y",
    task=ydf.Task.REGRESSION,
    num_trees=1000,
    min_examples=1,
    bootstrap_training_dataset=False,
    compute_oob_performances=False,
    num_candidate_attributes=1,
    num_threads=1,
).train(columns, verbose=0)
root_features = [
    model.data_spec().columns[tree.root.condition.attribute].name for tree in model.iter_trees()
]
for name, values in columns.items():
    print(name, *values)
print("expected", 0.5)
print("actual", round(root_features.count("b") / 1000, 1))
