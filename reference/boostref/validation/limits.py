"""Upper limits on sizes, so that a mistyped parameter fails before it exhausts time or memory.

docs/architecture.md lists them. A parameter that only caps the model, such as `max_depth` or
`max_leaf_nodes`, needs no limit: the data bounds its cost.
"""

MAX_ROUNDS = 1_000_000
"""Boosting rounds, or base estimators of an ensemble."""

MAX_CLASSES = 2_000
"""A classifier keeps a score for every row and class."""

MAX_BINS = 2**31 - 1
"""Only the bins that contain rows cost time or memory."""

MAX_PERMUTATIONS = 1_000
"""Each permutation keeps a copy of the training set."""

MAX_STEPS = 100_000
"""Thresholds of a grid stump, or iterations for one leaf value. Each is a pass over the rows."""

MAX_BOOTSTRAP_ROWS = 100_000_000
"""The length of the list that `bootstrap_sample` returns."""

MAX_MODEL_FILE_BYTES = 256 * 2**20
"""The size of a file that `import_model` reads."""

MAX_MODEL_FEATURES = 10_000_000
"""The features of an imported model. A file can state their number without listing them."""
