"""The principle of ordered boosting: Prokhorenkova et al. (2018), section 4.2, Algorithm 1.

A model that was fitted to a row has a smaller residual on it than on a new row, which biases every
later tree: the prediction shift. Algorithm 1 removes it by taking each row's residual from a model
that has seen only the rows before it.

That trains n models, so it is too slow for real data. The function `ordered_boosting` is in
boosting.py. It runs the paper's practical version, Algorithm 2 (oblivious_tree.py), in which all n
share their trees' splits.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from boostref.algorithms.cart.decision_tree import decision_tree
from boostref.core.random import Generator
from boostref.core.types import Array, Learner, Model, Table


@dataclass(frozen=True)
class AdditiveModel:
    """A sum of fitted models. With no terms, it predicts 0."""

    terms: tuple[Model, ...] = ()

    def predict(self, X: Table) -> Array:
        predictions = [0.0] * len(X)
        for term in self.terms:
            for row, value in enumerate(term.predict(X).tolist()):
                predictions[row] += value
        return np.array(predictions)


def fit_ordered_models(
    X: Sequence[Sequence[float]],
    y: Sequence[float],
    n_estimators: int,
    learner: Learner = decision_tree,
    random_state: int = 0,
) -> AdditiveModel:
    """Boost squared error without prediction shift: Prokhorenkova et al. (2018), Algorithm 1.

    >>> fit_ordered_models([[0], [1], [2]], [3, 6, 9], n_estimators=1).predict([[0], [1], [2]])
    array([3., 6., 9.])

    Args:
        X: The rows of features.
        y: The target of each row.
        n_estimators: The number of rounds, I.
        learner: The paper's LearnModel: a function `learner(X, residuals)` that returns a model.
        random_state: The seed of the permutation.
    """
    row_count = len(y)
    # sigma: from here on, a row's index is its position in the permutation, counted from 0.
    order = Generator(random_state).draw_permutation(range(row_count))
    X, y = [X[row] for row in order], [y[row] for row in order]
    # M_i = 0. models[i] is fitted to the first i rows, so models[0] stays 0.
    models = [AdditiveModel() for _ in range(row_count + 1)]
    for _ in range(n_estimators):  # for t = 1 to I
        residuals = []
        for row in range(row_count):
            # r_i = y_i - M_(sigma(i) - 1)(x_i): models[row] has seen only the rows before this one.
            residuals.append(y[row] - models[row].predict([X[row]])[0])
        for prefix_size in range(1, row_count + 1):
            update = learner(X[:prefix_size], residuals[:prefix_size])  # Delta M
            models[prefix_size] = AdditiveModel((*models[prefix_size].terms, update))
    return models[row_count]  # M_n
