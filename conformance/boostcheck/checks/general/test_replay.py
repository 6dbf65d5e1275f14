"""Complete fits that the referee replays: on data with ties, at extreme sizes, and on real data.

Each case uses the exported trees, or only predictions if the model exports none.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import pytest

from boostcheck.contract.algorithms import (
    ADABOOST,
    BOOSTERS,
    EXACT,
    GRADIENT,
    NODE_WISE,
    REGULARIZED,
    REPLAYABLE,
    SECOND_ORDER,
    TREES,
)
from boostcheck.contract.cases import define_case_param
from boostcheck.datasets.generator import generate_problem
from boostcheck.datasets.penguins import load_penguins
from boostcheck.datasets.problems import TrainingProblem
from boostcheck.implementation.estimator import Estimator
from boostcheck.referee import verify_model

type ProblemFactory = Callable[[Estimator], TrainingProblem]

EXACT_OR_ADABOOST = (*EXACT, *ADABOOST)
TIE_OPTIONS: dict[str, Any] = {"with_ties": True, "level_count": 5}


def make_case(
    id: str, algorithms: Iterable[str], description: str, factory: ProblemFactory, *clauses: str
) -> Any:
    return define_case_param(
        id, factory, algorithms=algorithms, description=description, clauses=clauses
    )


def make_generated_problem_factory(
    seed: int, required: Any = None, preferred: Any = None, **options: Any
) -> ProblemFactory:
    """Defer `generate_problem` until the estimator is known, and add parameters to its result."""
    return lambda estimator: (
        generate_problem(seed, supported_by=estimator, **options)
        .with_required_params(**required or {})
        .with_preferred_params(**preferred or {})
    )


def make_robust_loss_problem_factory(loss: str, seed: int, **options: Any) -> ProblemFactory:
    preferred = {"alpha": 0.75, "max_depth": 2}
    return make_generated_problem_factory(seed, {"loss": loss}, preferred, class_count=0, **options)


def make_scaled_problem_factory(factor: float, offset: float) -> ProblemFactory:
    problem = generate_problem(30)
    return lambda _: replace(problem, y=problem.y * factor + offset)


def make_penguins_problem_factory(target: str) -> ProblemFactory:
    return lambda _: load_penguins(target).with_preferred_params(reg_lambda=1.0)


CASES = [
    make_case(
        "tree.best-split/replay-on-ties",
        REPLAYABLE,
        "An incorrect split among repeated values and equal gains.",
        make_generated_problem_factory(1, **TIE_OPTIONS),
        "tree.threshold",
        "tree.keeps-splitting",
    ),
    make_case(
        "tree.best-split/replay-many-rows",
        REPLAYABLE,
        "A search that samples, truncates or miscounts above 1,000 rows.",
        make_generated_problem_factory(
            2, preferred={"n_estimators": 2, "max_depth": 2}, row_count=1101, feature_count=2
        ),
    ),
    make_case(
        "tree.best-split/replay-many-values",
        EXACT_OR_ADABOOST,
        "An exact search that subsamples its thresholds when a feature has hundreds of values.",
        make_generated_problem_factory(
            3, preferred={"n_estimators": 2}, row_count=401, feature_count=1, level_count=4000
        ),
    ),
    make_case(
        "tree.best-split/replay-many-features",
        REPLAYABLE,
        "A search that skips some features when there are many.",
        make_generated_problem_factory(
            4, preferred={"n_estimators": 2}, row_count=25, feature_count=36, level_count=6
        ),
    ),
    make_case(
        "tree.max-depth/replay-deep-trees",
        TREES,
        "A defect that appears only in deep nodes.",
        make_generated_problem_factory(
            5, preferred={"n_estimators": 2, "max_depth": 7}, row_count=71
        ),
        "tree.keeps-splitting",
    ),
    make_case(
        "boosting.rounds/replay-many-rounds",
        (*ADABOOST, *BOOSTERS),
        "A defect that appears only after 12 or more rounds.",
        make_generated_problem_factory(
            6, {"n_estimators": 22}, {"max_depth": 1, "learning_rate": 0.25}, row_count=25
        ),
        "boosting.additive",
        "boosting.learning-rate",
    ),
    make_case(
        "tree.best-split/replay-huge-negative-targets",
        TREES,
        "A best gain initialized to a finite bound, or leaf values that are clipped.",
        make_scaled_problem_factory(-(2.0**36), -(2.0**40)),
    ),
    make_case(
        "tree.keeps-splitting/replay-small-targets",
        TREES,
        "A large minimum gain, or leaf values rounded to a few decimals.",
        make_scaled_problem_factory(2.0**-9, 0.0),
    ),
    make_case(
        "data.weights/replay-weighted",
        REPLAYABLE,
        "Weights omitted from the base score, the gains or the leaf values.",
        make_generated_problem_factory(7, weighted=True),
    ),
    make_case(
        "data.weights/replay-weighted-classes",
        TREES,
        "Weights omitted from the class priors, or from the derivatives of log loss.",
        make_generated_problem_factory(8, preferred={"max_depth": 2}, class_count=2, weighted=True),
    ),
    make_case(
        "loss.binary-log-loss/replay-two-classes",
        BOOSTERS,
        "An incorrect gradient, hessian or leaf value for log loss, in any round.",
        make_generated_problem_factory(
            9, preferred={"n_estimators": 4, "max_depth": 2}, class_count=2
        ),
    ),
    make_case(
        "loss.multiclass-log-loss/replay-four-classes",
        BOOSTERS,
        "Scores updated between the trees of one round, or a factor hard-coded for 3 classes.",
        make_generated_problem_factory(10, preferred={"max_depth": 2}, class_count=4),
    ),
    make_case(
        "data.weights/replay-weighted-three-classes",
        TREES,
        "Weights that are ignored with more than two classes.",
        make_generated_problem_factory(
            11, preferred={"n_estimators": 2, "max_depth": 2}, class_count=3, weighted=True
        ),
    ),
    make_case(
        "tree.gini/replay-classes-on-ties",
        ["decision_tree"],
        "An impurity other than Gini or entropy, or children that are not weighted by their size.",
        make_generated_problem_factory(
            12, preferred={"max_depth": 4}, row_count=91, class_count=4, **TIE_OPTIONS
        ),
        "tree.class-shares",
    ),
    make_case(
        "tree.min-samples-leaf/replay-leaf-size",
        NODE_WISE,
        "A limit that is off by one, or a node left unsplit when its best split violates it.",
        make_generated_problem_factory(13, {"min_samples_leaf": 4}, {"max_depth": 4}),
    ),
    make_case(
        "tree.min-samples-leaf/replay-leaf-size-with-weights",
        NODE_WISE,
        "A limit on the row count that is applied to the weight sum.",
        make_generated_problem_factory(14, {"min_samples_leaf": 5}, weighted=True),
        "data.weights",
    ),
    make_case(
        "tree.leaf-wise/replay-leaf-budget",
        NODE_WISE,
        "Leaves split in an order other than by gain, or one leaf too many or too few.",
        make_generated_problem_factory(15, {"max_leaf_nodes": 7}, {"max_depth": None}),
    ),
    make_case(
        "tree.leaf-wise/replay-leaf-budget-of-classes",
        ["decision_tree"],
        "Gini gains on a scale that depends on the node, so that leaves are ranked incorrectly.",
        make_generated_problem_factory(
            31, {"max_leaf_nodes": 8}, {"max_depth": None}, row_count=91, class_count=4
        ),
        "tree.gini",
    ),
    make_case(
        "tree.leaf-wise/replay-leaf-budget-with-depth",
        NODE_WISE,
        "A max_depth that is ignored, or stops all growth, when max_leaf_nodes is also set.",
        make_generated_problem_factory(16, {"max_leaf_nodes": 7, "max_depth": 3}),
        "tree.max-depth",
    ),
    make_case(
        "loss.absolute-error/replay",
        GRADIENT,
        "Splits fitted to residuals instead of their signs, or leaves that are not medians.",
        make_robust_loss_problem_factory("absolute_error", 17),
        "gradient.fit-residuals",
        "gradient.leaf-value",
    ),
    make_case(
        "loss.quantile/replay",
        GRADIENT,
        "A quantile of 1 - alpha, or a quantile computed only in the first round.",
        make_robust_loss_problem_factory("quantile", 18),
    ),
    make_case(
        "loss.quantile/replay-on-ties",
        GRADIENT,
        "A gradient at y = F that is not a subgradient.",
        make_robust_loss_problem_factory("quantile", 33, with_ties=True),
    ),
    make_case(
        "loss.huber/replay",
        GRADIENT,
        "A delta that is not recomputed each round, or a leaf without its correction term.",
        make_robust_loss_problem_factory("huber", 19),
    ),
    make_case(
        "loss.weighted-quantile/replay-absolute-error",
        GRADIENT,
        "Weights omitted from the medians.",
        make_robust_loss_problem_factory("absolute_error", 20, weighted=True),
    ),
    make_case(
        "loss.weighted-quantile/replay-quantile",
        GRADIENT,
        "Weights omitted from the quantiles.",
        make_robust_loss_problem_factory("quantile", 21, weighted=True),
    ),
    make_case(
        "loss.weighted-quantile/replay-huber",
        GRADIENT,
        "Weights omitted from Huber's delta or step.",
        make_robust_loss_problem_factory("huber", 22, weighted=True),
    ),
    make_case(
        "newton.leaf-value/replay-lambda",
        REGULARIZED,
        "A penalty that is missing from the gain, the parent's score or deeper leaves.",
        make_generated_problem_factory(23, {"reg_lambda": 4.0}),
        "newton.gain",
    ),
    make_case(
        "newton.leaf-value/replay-lambda-with-weighted-classes",
        REGULARIZED,
        "An incorrect penalty when hessians are neither 1 nor the weights.",
        make_generated_problem_factory(24, {"reg_lambda": 1.5}, class_count=2, weighted=True),
        "newton.gain",
    ),
    make_case(
        "newton.l1/replay",
        REGULARIZED,
        "An L1 penalty that is missing from the gain, or incorrect for one sign.",
        make_generated_problem_factory(25, {"reg_alpha": 6.0}, {"reg_lambda": 1.0}),
    ),
    make_case(
        "newton.gamma/replay",
        SECOND_ORDER,
        "A gamma that is compared with an incorrect quantity, or only near the root.",
        make_generated_problem_factory(26, {"gamma": 6.0}, {"reg_lambda": 1.0, "max_depth": 4}),
    ),
    make_case(
        "newton.min-child-weight/replay",
        SECOND_ORDER,
        "A limit on hessians that is applied to counts, or to one child only.",
        make_generated_problem_factory(27, {"min_child_weight": 1.25}, class_count=2),
    ),
    make_case(
        "newton.max-step/replay",
        SECOND_ORDER,
        "Clipping that is applied after the learning rate, or that the gain ignores.",
        make_generated_problem_factory(
            28, {"max_delta_step": 3.0}, {"reg_lambda": 1.0, "max_depth": 2}
        ),
    ),
    make_case(
        "newton.max-step/replay-a-cap-below-one",
        SECOND_ORDER,
        "A max_delta_step below 1 that the gain ignores.",
        make_generated_problem_factory(
            32, {"max_delta_step": 0.5}, {"reg_lambda": 1.0, "max_depth": 2}
        ),
    ),
    make_case(
        "tree.best-split/replay-penguin-mass",
        TREES,
        "A defect in a regression on real measurements.",
        make_penguins_problem_factory("body_mass_g"),
    ),
    make_case(
        "tree.best-split/replay-penguin-sex",
        REPLAYABLE,
        "A defect on real data with two overlapping classes.",
        make_penguins_problem_factory("sex"),
    ),
    make_case(
        "tree.best-split/replay-penguin-species",
        TREES,
        "A defect on real data with three classes, where pure nodes tie.",
        make_penguins_problem_factory("species"),
    ),
    define_case_param(
        "newton.default-direction/replay-missing-values",
        make_generated_problem_factory(29, row_count=61, missing_fraction=0.2),
        algorithms=REGULARIZED,
        allows_rejection=True,
        description="A default direction that differs between the search and the final tree.",
    ),
]


@pytest.mark.parametrize("make_problem", CASES)
def test_model_passes_replay(estimator: Estimator, make_problem: ProblemFactory) -> None:
    verify_model(make_problem(estimator).fit_estimator(estimator))
