"""Call a learner: any function `learner(X, y)` that returns a model, or a function of rows."""

import inspect
from functools import partial
from numbers import Real

from boostref.algorithms.learners.logistic import logistic_regression
from boostref.algorithms.learners.svm import linear_svm
from boostref.core.types import Learner


def bind_task(learner: Learner, task: str) -> Learner:
    """Bind `task` to the `task` parameter of `learner`, or to a booster's `loss`."""
    loss = inspect.signature(learner).parameters.get("loss")
    if task == "classification" and loss is not None and loss.default == "squared_error":
        learner = bind_parameter(learner, "loss", "log_loss")
    return bind_parameter(learner, "task", task)


def bind_parameter(learner: Learner, name: str, value: object) -> Learner:
    """Bind `value` to the parameter `name` if `learner` declares it and no `partial` binds it."""
    bound_keywords = learner.keywords if isinstance(learner, partial) else {}
    if name in inspect.signature(learner).parameters and name not in bound_keywords:
        return partial(learner, **{name: value})
    return learner


def scale_loss(learner: Learner, row_count: int) -> Learner:
    """Multiply C by `row_count` if `learner` is `logistic_regression`, `linear_svm` or a partial.

    These count a weight of w as w rows. Weights that sum to 1, as AdaBoost's do, would count as a
    single row in total, and the penalty would shrink every slope to almost 0.
    """
    function = learner.func if isinstance(learner, partial) else learner
    if function is not logistic_regression and function is not linear_svm:
        return learner
    C = inspect.signature(learner).parameters["C"].default
    return partial(learner, C=C * row_count) if isinstance(C, Real) else learner


def accepts_sample_weight(learner: Learner) -> bool:
    """Return whether `learner` accepts the keyword `sample_weight`."""
    parameters = inspect.signature(learner).parameters
    kinds = [parameter.kind for parameter in parameters.values()]
    return "sample_weight" in parameters or inspect.Parameter.VAR_KEYWORD in kinds


def get_learner_name(learner: Learner) -> str:
    """Return the name of `learner`, for error messages and display."""
    function = learner.func if isinstance(learner, partial) else learner
    return getattr(function, "__name__", type(function).__name__)
