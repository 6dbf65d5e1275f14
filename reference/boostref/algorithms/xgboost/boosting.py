"""XGBoost's training loop: trees fitted to gradients and hessians together.

GBDT groups rows by their gradients, and only then computes each group's step. Here one objective
decides both: the second-order expansion of the loss, plus penalties on the leaves.
"""

from boostref.algorithms.xgboost.column_sampling import ColumnFractions, ColumnSampler
from boostref.algorithms.xgboost.monotonic import MonotonicConstraints
from boostref.algorithms.xgboost.objective import (
    Regularization,
    exceeds_min_gain,
    make_leaf,
    sum_derivatives,
)
from boostref.algorithms.xgboost.recording import record_search
from boostref.algorithms.xgboost.split_finding import (
    SplitSearch,
    TreeParameters,
    find_constrained_split,
    find_split,
    propose_thresholds,
)
from boostref.core.dataset import SortedColumns, sort_columns
from boostref.core.growth import TreeBuilder, TreeLimits
from boostref.core.losses.base import Derivatives
from boostref.core.losses.custom import LossParameter
from boostref.core.random import Generator
from boostref.core.tree import Tree, add_tree_predictions
from boostref.core.types import Table, Vector
from boostref.models.booster import Booster
from boostref.training.history import Callback, TrainingHistory
from boostref.training.steps import Init, apply_shrinkage, compute_base_scores, sample_rows
from boostref.validation import (
    ClassWeight,
    Directions,
    is_classification_loss,
    read_dataset,
    read_directions,
    read_loss,
    read_validation_set,
    validate_parameters,
    validate_second_derivative,
)

DEFAULT_MAX_BINS = 256


@validate_parameters
def newton_boosting(
    X: Table,
    y: Vector,
    *,
    loss: LossParameter = "squared_error",
    tweedie_variance_power: float = 1.5,
    init: Init = "best_constant",
    init_model: Booster | None = None,
    n_estimators: int = 100,
    learning_rate: float = 0.1,
    max_depth: int | None = 6,
    max_leaf_nodes: int | None = None,
    min_samples_leaf: int = 1,
    min_child_weight: float = 0.0,
    reg_lambda: float = 1.0,
    reg_alpha: float = 0.0,
    gamma: float = 0.0,
    max_delta_step: float = 0.0,
    monotonic_cst: Directions = None,
    split_search: SplitSearch = "exact",
    max_bins: int | None = None,
    subsample: float = 1.0,
    colsample_bytree: float = 1.0,
    colsample_bylevel: float = 1.0,
    colsample_bynode: float = 1.0,
    sample_weight: Vector | None = None,
    class_weight: ClassWeight = None,
    offset: Vector | None = None,
    X_val: Table | None = None,
    y_val: Vector | None = None,
    sample_weight_val: Vector | None = None,
    offset_val: Vector | None = None,
    n_iter_no_change: int | None = None,
    random_state: int = 0,
    record: bool = False,
    callback: Callback | None = None,
) -> Booster:
    """Fit regularized second-order trees: XGBoost, Chen and Guestrin (2016), section 2.

    >>> model = newton_boosting(
    ...     [[1], [2], [3], [4]], [0, 0, 6, 6], init="zero", n_estimators=1, learning_rate=1.0
    ... )
    >>> model.predict([[2], [3]])  # The right leaf is 12 / (2 + 1).
    array([0., 4.])

    Args:
        X: The features, one row for each example. NaN or None is a missing value.
        y: The target of each row or, with `loss="log_loss"`, its label.
        loss: "squared_error", "poisson", "gamma", "tweedie", "log_loss" to classify, or an object
            as in `RowLoss`. XGBoost and LightGBM `objective`, CatBoost `loss_function`.
        tweedie_variance_power: The power p of Tweedie loss, between 1 and 2.
            XGBoost and LightGBM `tweedie_variance_power`, CatBoost `variance_power`.
        init: The base score: "best_constant" for the loss, or "zero".
            XGBoost `base_score`, LightGBM and CatBoost `boost_from_average`.
        init_model: A fitted booster, to which the rounds are added. Its base score replaces `init`.
            XGBoost `xgb_model`, LightGBM and CatBoost `init_model`.
        n_estimators: The number of rounds.
            XGBoost `num_boost_round`, LightGBM `num_iterations`, CatBoost `iterations`.
        learning_rate: The shrinkage factor of every tree.
            XGBoost `eta`, LightGBM and CatBoost `learning_rate`.
        max_depth: The maximum depth of a tree; None is no limit.
            XGBoost and LightGBM `max_depth`, CatBoost `depth`.
        max_leaf_nodes: The maximum number of leaves, which makes growth leaf-wise; None is no
            limit. XGBoost and CatBoost `max_leaves`, LightGBM `num_leaves`.
        min_samples_leaf: The minimum number of rows in a leaf.
            LightGBM and CatBoost `min_data_in_leaf`.
        min_child_weight: The minimum hessian sum of a leaf.
            XGBoost `min_child_weight`, LightGBM `min_sum_hessian_in_leaf`.
        reg_lambda: The L2 penalty on leaf values.
            XGBoost `lambda`, LightGBM `lambda_l2`, CatBoost `l2_leaf_reg`.
        reg_alpha: The L1 penalty on leaf values. XGBoost `alpha`, LightGBM `lambda_l1`.
        gamma: The penalty for each leaf, and so the minimum gain of a split. XGBoost `gamma` and
            LightGBM `min_gain_to_split` are twice this, as their gains omit the factor 1/2.
        max_delta_step: The maximum absolute leaf value before shrinkage; 0 is no limit.
            XGBoost and LightGBM `max_delta_step`.
        monotonic_cst: 1 for a feature in which the score must not fall, -1 if it must not rise, or
            0: a list, or a dict by column. XGBoost and LightGBM `monotone_constraints`.
        split_search: "exact" tries every threshold (Algorithms 1 and 3). "per_tree" and "per_node"
            are the global and the local variant of Algorithm 2. XGBoost `tree_method`, whose
            "approx" is the global variant.
        max_bins: The maximum number of buckets for each feature in approximate search; None is 256.
            XGBoost and LightGBM `max_bin`, CatBoost `border_count` + 1.
        subsample: The fraction of the rows that each round draws.
            XGBoost and CatBoost `subsample`, LightGBM `bagging_fraction`.
        colsample_bytree: The fraction of the features that each tree draws.
            XGBoost `colsample_bytree`, LightGBM `feature_fraction`.
        colsample_bylevel: The fraction of the tree's features that each level draws.
            XGBoost `colsample_bylevel`, CatBoost `rsm`.
        colsample_bynode: The fraction of the level's features that each node draws.
            XGBoost `colsample_bynode`, LightGBM `feature_fraction_bynode`.
        sample_weight: The weight of each row; None is 1 for all. In all three libraries, `weight`.
        class_weight: A factor of the training rows' weights: a dict by label, or "balanced".
            XGBoost and LightGBM `scale_pos_weight`, CatBoost `class_weights`.
        offset: A term of each row's score in training, or of each of its scores if there are three
            classes or more. XGBoost `base_margin`, LightGBM `init_score`, CatBoost `baseline`.
        X_val: The features of a validation set.
            XGBoost `evals`, LightGBM `valid_sets`, CatBoost `eval_set`.
        y_val: The targets or labels of the validation set.
        sample_weight_val: The weights of the validation set.
        offset_val: The offsets of the validation set, which `offset` makes mandatory.
        n_iter_no_change: Stop after this many rounds without a lower validation loss; None never
            stops early. In all three libraries, `early_stopping_rounds`.
        random_state: The seed of all random draws.
            XGBoost and LightGBM `seed`, CatBoost `random_seed`.
        record: Whether `history` also keeps each round's derivatives, rows, trees, split candidates
            and proposed thresholds.
        callback: A function that is called with each round's record. It ends the fit after that
            round by raising StopIteration. In all three libraries, `callbacks`.
    """
    validate_second_derivative(loss)
    dataset = read_dataset(
        X,
        y,
        sample_weight,
        classify=is_classification_loss(loss),
        class_weight=class_weight,
        offset=offset,
        init_model=init_model,
    )
    validation_set = read_validation_set(dataset, X_val, y_val, sample_weight_val, offset_val)
    loss_function = read_loss(
        loss, dataset, tweedie_variance_power=tweedie_variance_power, validation_set=validation_set
    )
    parameters = TreeParameters(
        TreeLimits(max_depth, max_leaf_nodes),
        Regularization(
            reg_lambda, reg_alpha, max_delta_step, gamma, min_child_weight, min_samples_leaf
        ),
        split_search,
        max_bins or DEFAULT_MAX_BINS,
        read_directions(monotonic_cst, dataset),
    )
    column_fractions = ColumnFractions(colsample_bytree, colsample_bylevel, colsample_bynode)
    rng = Generator(random_state)
    sorted_columns = sort_columns(dataset.columns, dataset.get_training_rows())  # Section 4.1.
    if split_search == "exact" and max_bins is not None:
        validate_exact_max_bins(sorted_columns, max_bins)

    base_scores = compute_base_scores(dataset, loss_function, init, init_model)
    scores = dataset.compute_initial_scores(base_scores)
    history = TrainingHistory(
        dataset, loss_function, base_scores, validation_set, n_iter_no_change, record, callback, rng
    )
    if init_model is not None:
        scores = history.resume(init_model, scores)
    for _ in range(n_estimators):
        derivatives = loss_function.compute_derivatives(dataset, scores)  # Equation 3: g_i, h_i.
        sample = sorted_columns.select_rows(sample_rows(sorted_columns.rows, subsample, rng))
        trees = []
        for class_derivatives in derivatives:  # One pass, unless there are three classes or more.
            column_sampler = ColumnSampler(len(dataset.columns), column_fractions, rng)
            tree = grow_tree(sample, class_derivatives, column_sampler, parameters)
            trees.append(apply_shrinkage(tree, learning_rate))  # Section 2.3.
            if record:
                record_search(history, tree, sample, class_derivatives, column_sampler, parameters)
        scores = add_tree_predictions(scores, trees, dataset.columns)
        history.record_round(trees, scores, derivatives, sample.rows)
        if history.should_stop_early():
            break
    return history.build_model()


def grow_tree(
    root: SortedColumns,
    derivatives: Derivatives,
    column_sampler: ColumnSampler,
    parameters: TreeParameters,
) -> Tree[float]:
    """Start from a single leaf and add splits greedily (section 2.2), then apply equation 5."""
    regularization = parameters.regularization
    global_proposals = None
    if parameters.split_search == "per_tree":
        tree_features = column_sampler.tree_features
        global_proposals = propose_thresholds(root, tree_features, derivatives, parameters.max_bins)

    constraints = (
        MonotonicConstraints(parameters.directions, regularization)
        if parameters.directions
        else None
    )
    builder = TreeBuilder(root.columns, root.rows, root, parameters.limits)
    nodes = [builder.root]
    while nodes:
        for node in nodes:
            sorted_columns = node.parent_state.select_rows(node.rows)
            features = column_sampler.draw_node_features(node.depth)
            total = sum_derivatives(node.rows, derivatives)
            if constraints is None:
                split = find_split(
                    sorted_columns, features, derivatives, total, parameters, global_proposals
                )
            else:
                objectives = constraints.restrict_objectives(node.index, features)
                split = find_constrained_split(
                    sorted_columns, objectives, derivatives, total, parameters, global_proposals
                )
            if split is not None and exceeds_min_gain(split.gain, total, regularization):
                builder.queue_split(node, split, sorted_columns)
        nodes = builder.apply_next_split()
        if constraints is not None:
            constraints.propagate_bounds(builder, derivatives)
    leaves = [make_leaf(rows, derivatives, regularization) for rows in builder.get_leaf_rows()]
    if constraints is not None:
        leaves = constraints.clip_leaves(builder, leaves)
    return builder.build_tree(leaves)


def validate_exact_max_bins(sorted_columns: SortedColumns, max_bins: int) -> None:
    """Exact search tries every distinct value, so it cannot keep to a lower `max_bins`."""
    for feature, column in enumerate(sorted_columns.columns):
        value_count = len({column[row] for row in sorted_columns.sorted_rows[feature]})
        if value_count > max_bins:
            raise ValueError(
                f"max_bins is {max_bins}, but exact search tries all {value_count} values of "
                f'column {feature}; use split_search="per_tree" or "per_node"'
            )
