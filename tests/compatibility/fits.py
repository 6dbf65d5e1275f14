"""The seeded fits that pin release 0.1.0. They use only documented names.

Add fits freely, but never edit one: its recording cannot follow.
"""

from dataclasses import dataclass, field
from functools import partial
from importlib import import_module

import boostref
from tests.compatibility import datasets

TASKS = ("regression", "binary", "multiclass")


@dataclass(frozen=True)
class Fit:
    algorithm: str
    task: str
    params: dict = field(default_factory=dict)
    table: str = "dense"
    weighted: bool = False
    validated: bool = False
    detailed: bool = False
    """Whether the exported trees are recorded too."""
    row_count: int = datasets.ROW_COUNT

    def train(self):
        X, y = datasets.make_training_set(self.table, self.task, self.row_count)
        options = {}
        if self.weighted:
            options["sample_weight"] = datasets.make_weights(len(X))
        if self.table in ("codes", "categories"):
            options["categorical"] = [0, 1, 2]
        if self.validated:
            X_val, y_val = datasets.make_validation_set(self.table, self.task)
            options |= {"X_val": X_val, "y_val": y_val}
            if self.weighted:
                options["sample_weight_val"] = datasets.make_weights(len(X_val))
        if self.algorithm.startswith("dialects."):
            train = import_module(f"boostref.{self.algorithm}").train
            return train(self.params, X, y, rounds=3, **options)
        return getattr(boostref, self.algorithm)(X, y, **self.params, **options)


FITS = {}
FIT_OPTIONS = ("table", "weighted", "validated", "detailed", "row_count")


def get_task_params(algorithm, task):
    index = TASKS.index(task)
    class_count = {"num_class": 3} if task == "multiclass" else {}
    if algorithm == "dialects.xgboost":
        objective = ("reg:squarederror", "binary:logistic", "multi:softprob")[index]
        return {"objective": objective} | class_count
    if algorithm == "dialects.lightgbm":
        return {"objective": task} | class_count
    if algorithm == "dialects.catboost":
        return {"loss_function": ("RMSE", "Logloss", "MultiClass")[index]}
    if task == "regression" or algorithm in SINGLE_TASK_ALGORITHMS:
        return {}
    return {"loss": "log_loss"} if algorithm.endswith("_boosting") else {"task": "classification"}


def add_fits(algorithm, name, tasks="regression", **params):
    """Register one fit for each task. Keywords in FIT_OPTIONS choose the data."""
    options = {key: params.pop(key) for key in FIT_OPTIONS if key in params}
    for task in [tasks] if isinstance(tasks, str) else tasks:
        all_params = DEFAULT_PARAMS.get(algorithm, {}) | get_task_params(algorithm, task) | params
        fit_id = f"{algorithm}-{name}-{task}"
        assert fit_id not in FITS
        FITS[fit_id] = Fit(algorithm, task, all_params, **options)


SINGLE_TASK_ALGORITHMS = {
    *("adaboost", "stump", "grid_stump", "naive_bayes", "logistic_regression", "linear_svm")
}
BOOSTER_PARAMS = {"n_estimators": 3, "learning_rate": 0.5}
DEFAULT_PARAMS = {
    "adaboost": {"n_estimators": 6},
    "gradient_boosting": BOOSTER_PARAMS,
    "newton_boosting": BOOSTER_PARAMS | {"max_depth": 3},
    "histogram_boosting": BOOSTER_PARAMS | {"min_samples_leaf": 4, "max_leaf_nodes": 6},
    "ordered_boosting": BOOSTER_PARAMS | {"max_depth": 3, "max_bins": 12},
    "bagging": {"n_estimators": 4},
    "random_forest": {"n_estimators": 4, "max_depth": 3},
    "dialects.xgboost": {"max_depth": 3},
    "dialects.lightgbm": {"min_data_in_leaf": 4, "num_leaves": 6},
    "dialects.catboost": {"depth": 3, "border_count": 12, "learning_rate": 0.5},
}
CLASSIFICATION = TASKS[1:]
shallow_tree = partial(boostref.decision_tree, max_depth=2)
short_booster = partial(boostref.newton_boosting, n_estimators=2, max_depth=2)


def add_learner_fits():
    add = partial(add_fits, "decision_tree")
    add("default", TASKS)
    add("depth", TASKS, max_depth=2, table="missing", weighted=True, detailed=True)
    add("best-first", TASKS, max_leaf_nodes=6, min_samples_leaf=5)
    add("max-features", TASKS, max_features=2, max_depth=3, random_state=3)
    for name, weighted in [("default", False), ("weighted", True)]:
        add_fits("stump", name, "binary", weighted=weighted, detailed=True)
        add_fits("grid_stump", name, "binary", weighted=weighted, detailed=True)
        add_fits("k_nearest_neighbours", name, TASKS, weighted=weighted, row_count=30)
        add_fits("linear_regression", name, weighted=weighted)
        for algorithm in ("naive_bayes", "logistic_regression", "linear_svm"):
            add_fits(algorithm, name, CLASSIFICATION, weighted=weighted)
    add_fits("grid_stump", "steps", "binary", n_steps=3)
    add_fits("k_nearest_neighbours", "two", TASKS, n_neighbors=2)
    add_fits("linear_regression", "underdetermined", row_count=3)
    add_fits("naive_bayes", "smoothing", "multiclass", var_smoothing=0.01, table="sparse")
    add_fits("logistic_regression", "penalty", "binary", C=0.05)
    add_fits("linear_svm", "penalty", "binary", C=0.05)


def add_adaboost_fits():
    add = partial(add_fits, "adaboost", tasks="binary")
    add("default", detailed=True)
    add("weighted", weighted=True, learning_rate=0.5)
    add("record", record=True, row_count=14, n_estimators=2)
    add("separable", row_count=4)
    add("grid-stump", learner=boostref.grid_stump)
    add("tree", learner=shallow_tree, n_estimators=3, detailed=True)
    for learner in ("naive_bayes", "logistic_regression", "linear_svm", "k_nearest_neighbours"):
        add(learner, learner=getattr(boostref, learner), n_estimators=2, row_count=30)


def add_shared_booster_fits(add):
    add("default", TASKS)
    add("weighted-missing", TASKS, table="missing", weighted=True)
    add("trees", table="missing", n_estimators=2, detailed=True)
    add("zero-init", TASKS[:2], init="zero")
    add("subsample", TASKS, subsample=0.6, weighted=True, random_state=5)
    add("record", TASKS, record=True, row_count=12, n_estimators=2, subsample=0.8)
    add("validation", "multiclass", validated=True, weighted=True)
    stopping = {"n_estimators": 30, "learning_rate": 1.0, "n_iter_no_change": 2}
    add("early-stopping", TASKS[:2], validated=True, **stopping)


def add_gradient_boosting_fits():
    add = partial(add_fits, "gradient_boosting")
    add_shared_booster_fits(add)
    for loss in ("absolute_error", "huber", "quantile"):
        add(loss, loss=loss)
        add(f"{loss}-weighted", loss=loss, alpha=0.7, weighted=True, subsample=0.8, validated=True)
    add("best-first", TASKS[:2], max_depth=None, max_leaf_nodes=5, min_samples_leaf=6)


def add_regularization_fits(add):
    add("penalties", TASKS[:2], reg_lambda=2.5, reg_alpha=0.7, gamma=0.8)
    add("max-delta-step", TASKS[:2], max_delta_step=0.6, reg_alpha=0.2)
    add("child-limits", TASKS[:2], min_child_weight=3.0, min_samples_leaf=9)


def add_newton_boosting_fits():
    add = partial(add_fits, "newton_boosting")
    add_shared_booster_fits(add)
    add_regularization_fits(add)
    add("best-first", TASKS[:2], max_depth=None, max_leaf_nodes=5)
    add("no-lambda", TASKS[:2], reg_lambda=0.0)
    add("enough-bins", max_bins=100)
    for search in ("per_tree", "per_node"):
        add(search, TASKS, split_search=search, max_bins=6, table="missing", weighted=True)
        add(f"{search}-sampled", split_search=search, max_bins=9, subsample=0.7)
    fractions = {f"colsample_by{scope}": 0.7 for scope in ("tree", "level", "node")}
    for name in fractions:
        add(name, **{name: 0.5}, random_state=2)
    add("colsample", "multiclass", table="sparse", **fractions)


def add_histogram_boosting_fits():
    add = partial(add_fits, "histogram_boosting")
    add_shared_booster_fits(add)
    add_regularization_fits(add)
    add("depth-wise", TASKS[:2], max_leaf_nodes=None, max_depth=3)
    add("few-bins", max_bins=5, table="missing", weighted=True)
    add("goss", TASKS, top_rate=0.3, other_rate=0.3, weighted=True, random_state=4)
    add("goss-record", top_rate=0.25, other_rate=0.5, record=True, row_count=20)
    add("bundled", TASKS[:2], table="sparse")
    add("goss-all-rows", top_rate=0.5, other_rate=0.5)
    add("unbundled", table="sparse", bundle_features=False)
    add("conflicts", table="sparse", max_conflict_rate=0.2, subsample=0.9)
    add("categories", TASKS, table="categories", min_samples_category=1, weighted=True)
    add("rare-categories", table="categories", min_samples_category=10, detailed=True)
    add("default-categories", table="categories", max_bins=4)


def add_ordered_boosting_fits():
    add = partial(add_fits, "ordered_boosting")
    add_shared_booster_fits(add)
    for mode in ("plain", "ordered", "prefix"):
        options = {"mode": mode, "row_count": 24 if mode == "prefix" else 50, "n_estimators": 2}
        for score in ("l2", "cosine"):
            add(f"{mode}-{score}", TASKS[:2], split_score=score, table="missing", **options)
        add(f"{mode}-categories", TASKS, table="categories", weighted=True, **options)
        noise = {"bagging_temperature": 1.0, "random_strength": 1.0, "subsample": 0.8}
        add(f"{mode}-noise", **noise, **options)
        add(f"{mode}-gradient-step", "binary", leaf_step="gradient", **options)
    add("penalties", TASKS[:2], reg_lambda=0.5, reg_alpha=0.7)
    add("temperature", bagging_temperature=2.0, random_state=7)
    add("random-strength", random_strength=3.0, random_state=7)
    add = partial(add, table="categories")
    for size in (1, 2, 3):
        add(f"combination-{size}", max_combination=size, max_depth=4, detailed=size == 2)
    add("one-hot", max_one_hot=10)
    add("prior", TASKS[:2], prior=0.3, prior_weight=4.0, max_one_hot=1)
    add("unshuffled", shuffle=False, mode="ordered")
    add("one-permutation", n_permutations=1, validated=True)


def add_ensemble_fits():
    weak_learners = [shallow_tree, short_booster]
    for algorithm in ("bagging", "random_forest"):
        add = partial(add_fits, algorithm)
        add("default", TASKS)
        add("out-of-bag", TASKS, oob_score=True, weighted=True, table="missing", row_count=30)
        add("hard", "multiclass", voting="hard", random_state=2)
        add("samples", "multiclass", n_estimators=3, samples=[[0], [1, 2, 2, 3], list(range(40))])
    add_fits("bagging", "learners", TASKS, learners=weak_learners)
    add_fits("bagging", "naive_bayes", "binary", learner=boostref.naive_bayes)
    add_fits("random_forest", "log2", max_features="log2", bootstrap=False, max_leaf_nodes=5)
    for algorithm in ("voting", "stacking", "blending"):
        add_fits(algorithm, "default", TASKS, row_count=30)
        add_fits(algorithm, "weighted", TASKS, learners=weak_learners, weighted=True)
    for rule in ("hard", "majority", "soft"):
        add_fits("voting", rule, "multiclass", voting=rule, weights=[1, 1, 2], row_count=30)
    trees = {"learners": weak_learners, "final_learner": shallow_tree}
    add_fits("stacking", "trees", TASKS, cv=2, random_state=1, **trees)
    add_fits("stacking", "folds", folds=[index % 3 for index in range(80)], **trees)
    add_fits("blending", "fraction", "binary", validation_fraction=0.5, **trees)
    add_fits("blending", "holdout", holdout=list(range(0, 80, 3)), **trees)
    inner_ensembles = [
        partial(boostref.bagging, n_estimators=2, learner=shallow_tree),
        partial(boostref.voting, learners=[boostref.naive_bayes, boostref.k_nearest_neighbours]),
        partial(boostref.adaboost, n_estimators=2, learner=boostref.grid_stump),
    ]
    add_fits("stacking", "nested", "binary", learners=inner_ensembles, cv=2, row_count=30)


def add_xgboost_dialect_fits():
    add = partial(add_fits, "dialects.xgboost")
    for method in ("exact", "approx", "hist"):
        add(method, TASKS, tree_method=method)
        add(f"{method}-missing", tree_method=method, table="missing", weighted=True, max_bin=8)
        add(f"{method}-gamma", tree_method=method, gamma=6.0, subsample=0.7, seed=3)
    add("trees", table="missing", max_depth=2, detailed=True)
    add("lossguide", TASKS[:2], grow_policy="lossguide", max_leaves=5, max_depth=0)
    add("max-leaves", max_leaves=5)
    add("penalties", TASKS[:2], reg_lambda=2.5, reg_alpha=0.7, max_delta_step=0.6, eta=0.5)
    add("base-score", TASKS[:2], base_score=0.3, min_child_weight=3)
    add("scale-pos-weight", "binary", scale_pos_weight=3.0, weighted=True)
    fractions = {f"colsample_by{scope}": 0.7 for scope in ("tree", "level", "node")}
    add("colsample", table="sparse", seed=9, **fractions)
    add("two-class-softmax", "binary", objective="multi:softprob", num_class=2)
    add("sketch-pruning", "binary", tree_method="approx", max_bin=4, row_count=400)


def add_lightgbm_dialect_fits():
    add = partial(add_fits, "dialects.lightgbm")
    add("default", TASKS)
    add("weighted-missing", TASKS, table="missing", weighted=True, max_bin=8)
    add("trees", table="missing", num_leaves=4, detailed=True)
    add("no-missing", table="missing", use_missing=False, max_depth=2)
    add("penalties", TASKS[:2], lambda_l1=0.7, lambda_l2=2.5, min_gain_to_split=0.8)
    add("max-delta-step", "binary", max_delta_step=0.6, min_sum_hessian_in_leaf=2.0)
    add("no-average", TASKS[:2], boost_from_average=False)
    add("unbalanced", "binary", is_unbalance=True)
    add("scale-pos-weight", "binary", scale_pos_weight=3.0)
    add("bagging", TASKS[:2], bagging_fraction=0.6, bagging_freq=2, seed=3)
    add("goss", TASKS, data_sample_strategy="goss", learning_rate=1.0, other_rate=0.3)
    add("feature-fraction", table="sparse", feature_fraction=0.7, feature_fraction_bynode=0.7)
    add("sparse", table="sparse", min_data_in_bin=1, bin_construct_sample_cnt=50)
    add("no-split", min_data_in_leaf=60)
    add("small-bin-sample", bin_construct_sample_cnt=12, min_data_in_bin=1)
    add("one-hot", table="codes", max_cat_to_onehot=10)
    add("categories", TASKS, table="codes", min_data_per_group=5, cat_smooth=2.0, cat_l2=1.0)


def add_catboost_dialect_fits():
    add = partial(add_fits, "dialects.catboost")
    add("default", TASKS)
    add("weighted-missing", TASKS, table="missing", weighted=True)
    add("trees", table="missing", nan_mode="Max", depth=2, detailed=True)
    add("ordered", TASKS, boosting_type="Ordered", fold_len_multiplier=1.5)
    add("l2", TASKS[:2], score_function="L2", l2_leaf_reg=1.0, random_strength=0)
    for border_type in ("Median", "Uniform"):
        add(f"borders-{border_type}", feature_border_type=border_type)
    add("bayesian", bootstrap_type="Bayesian", bagging_temperature=0.5, random_seed=3)
    add("bernoulli", bootstrap_type="Bernoulli", subsample=0.6, rsm=0.6)
    add("mvs", TASKS[:2], bootstrap_type="MVS", subsample=0.6, row_count=120)
    add("no-bootstrap", bootstrap_type="No", boost_from_average=False)
    gradient_step = {"leaf_estimation_method": "Gradient"}
    add("gradient-step", TASKS, **gradient_step)
    steps = {"leaf_estimation_iterations": 3, "leaf_estimation_backtracking": "No"}
    add("no-backtracking", CLASSIFICATION, **steps)
    add("backtracking", CLASSIFICATION, leaf_estimation_iterations=4, l2_leaf_reg=0.01)
    add("backtracking", leaf_estimation_iterations=2)
    add("gradient-backtracking", "binary", leaf_estimation_iterations=4, **gradient_step)
    FITS["dialects.catboost-automatic-regression"] = Fit("dialects.catboost", "regression")
    add("sparse", table="sparse")
    add("categories", TASKS, table="codes")
    add("ordered-categories", "binary", table="codes", boosting_type="Ordered")
    add("has-time", table="codes", has_time=True, max_ctr_complexity=1)


add_learner_fits()
add_adaboost_fits()
add_gradient_boosting_fits()
add_newton_boosting_fits()
add_histogram_boosting_fits()
add_ordered_boosting_fits()
add_ensemble_fits()
add_xgboost_dialect_fits()
add_lightgbm_dialect_fits()
add_catboost_dialect_fits()
