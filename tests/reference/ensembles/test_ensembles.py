"""The ensembles and learners on custom learners, data frames, edge cases and invalid input."""

import pickle
from functools import partial

import numpy as np
import pytest

import boostref

ENSEMBLES = [boostref.bagging, boostref.voting, boostref.stacking, boostref.blending]
CLASSIFIERS = [
    partial(boostref.k_nearest_neighbours, task="classification"),
    boostref.naive_bayes,
    boostref.logistic_regression,
    boostref.linear_svm,
]
BOOSTERS = [
    partial(boostref.gradient_boosting, n_estimators=3, learning_rate=1.0),
    partial(boostref.newton_boosting, n_estimators=3, learning_rate=1.0),
    partial(boostref.histogram_boosting, n_estimators=3, learning_rate=1.0, min_samples_leaf=1),
    partial(boostref.ordered_boosting, n_estimators=3, learning_rate=1.0, max_depth=2),
]
X = np.array([[row % 2 * 10 + row % 5, row % 3] for row in range(30)], dtype=float)
Y = np.arange(30) % 2
LABELS = np.array(["no", "yes"])[Y]


def fit_first_column(X, y):
    """A custom learner, whose model is a plain function."""
    low, high = y[X[:, 0].argmin()], y[X[:, 0].argmax()]
    return lambda rows: np.where(rows[:, 0] > 7, high, low)


@pytest.mark.parametrize("ensemble", [*ENSEMBLES, boostref.random_forest])
def test_default_parameters_fit_both_tasks(ensemble):
    assert np.abs(ensemble(X.tolist(), 10 * Y).predict(X) - 10 * Y).max() < 2
    model = ensemble(X, LABELS.tolist(), task="classification")
    assert pickle.loads(pickle.dumps(model)).predict(X).tolist() == LABELS.tolist()
    assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)
    assert model.predict(X[:0]).shape == (0,)
    assert model.predict_proba(X[:0]).shape == (0, 2)


@pytest.mark.parametrize(
    "learner", [*BOOSTERS, *CLASSIFIERS, boostref.adaboost, boostref.voting, fit_first_column]
)
@pytest.mark.parametrize("ensemble", [partial(boostref.bagging, n_estimators=2), *ENSEMBLES[1:]])
def test_ensemble_accepts_any_learner(ensemble, learner):
    weights = None if learner is fit_first_column else 2 + np.arange(30) % 3
    model = ensemble(X, LABELS, task="classification", learners=[learner], sample_weight=weights)
    assert model.predict(X).tolist() == LABELS.tolist()


@pytest.mark.parametrize("ensemble", ENSEMBLES)
def test_learners_receive_categorical_columns_by_name(ensemble):
    pd = pytest.importorskip("pandas")
    colors = pd.Categorical(["red", "green", "blue"] * 30)
    frame = pd.DataFrame({"size": 1.0, "color": colors}, index=range(90, 0, -1))
    y = frame["color"].map({"red": "r", "green": "g", "blue": "b"})
    model = ensemble(frame, y, task="classification", learners=[BOOSTERS[2]])
    query = pd.DataFrame({"color": pd.Categorical(["green", "red"]), "size": 1.0})
    assert model.predict(query).tolist() == ["g", "r"]


@pytest.mark.parametrize("learner", [boostref.adaboost, *BOOSTERS, *CLASSIFIERS[1:]])
def test_class_absent_from_samples_has_zero_probability(learner):
    x, y = [[0], [1], [10], [11], [20], [21]], list("aabbcc")
    samples = [[2, 3, 4, 5] * 5, [4, 5]]
    model = boostref.bagging(
        x, y, task="classification", learner=learner, n_estimators=2, samples=samples
    )
    assert model.predict_proba([[21]])[0, 0] == 0
    assert model.predict([[21]]).tolist() == ["c"]


@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_adaboost_accepts_component_learners(learner):
    x, y = np.arange(40).reshape(-1, 1) / 4, (np.arange(40) > 27) | (np.arange(40) == 5)
    model = boostref.adaboost(x, y, learner=learner, n_estimators=5)
    standalone_model = learner(x, np.where(y, 1.0, -1.0))
    assert model.estimators[0].predict_raw(x) == pytest.approx(
        standalone_model.predict_raw(x), abs=1e-6
    )
    assert np.mean(model.predict(x) == y) > 0.9


@pytest.mark.parametrize("learner", [*CLASSIFIERS[1:], boostref.linear_regression])
def test_integer_weights_equal_repeated_rows(learner):
    counts, y = np.arange(30) % 4, np.arange(30) % 7 // 4
    repeated = learner(np.repeat(X, counts, axis=0), np.repeat(y, counts)).predict_raw(X)
    assert learner(X, y, sample_weight=counts).predict_raw(X) == pytest.approx(repeated, abs=1e-6)


@pytest.mark.parametrize("learner", [*CLASSIFIERS, boostref.linear_regression])
def test_learners_fit_offset_and_degenerate_data(learner):
    y = Y ^ (np.arange(30) % 11 == 0)
    expected = learner(X, y).predict_raw(X)
    for table in (X + 1e9, np.column_stack([X, np.full(30, 1e9)])):
        assert learner(table, y).predict_raw(table) == pytest.approx(expected, abs=1e-5)
    assert learner(X * 1e6, Y).predict(X * 1e6).round().tolist() == Y.tolist()
    assert learner(X, [7] * 30).predict(X[:2]).tolist() == [7, 7]
    assert learner([[1]], [7]).predict([[5]]).tolist() == [7]
    assert learner([[1]] * 3, [0, 1, 1]).predict([[5]]).round().tolist() == [1]


def test_svm_margin_is_exact_for_large_features():
    x = np.array([[0], [1], [3], [4], [8]]) * 1e8
    scores = boostref.linear_svm(x, [0, 0, 1, 1, 1]).predict_raw(x)
    assert scores == pytest.approx([-2, -1, 1, 2, 6], abs=1e-4)


def test_least_squares_handles_collinear_columns():
    table = np.column_stack([X, X[:, 0] / 3, X[:, 1]])
    y = 1e9 + X @ [2, -3]
    assert boostref.linear_regression(table, y).predict(table) == pytest.approx(y, abs=1e-6)


@pytest.mark.parametrize("ensemble", [*ENSEMBLES, boostref.random_forest])
def test_zero_weight_row_has_no_effect(ensemble):
    y = np.arange(30.0) ** 2 % 7
    padded_model = ensemble([[3, 3], *X], [1e6, *y], sample_weight=[0] + [1] * 30)
    assert padded_model.predict(X) == pytest.approx(ensemble(X, y).predict(X))


@pytest.mark.parametrize("ensemble", ENSEMBLES)
def test_learner_cannot_mutate_caller_data(ensemble):
    def fit_and_mutate_input(X, y):
        X[:], y[:] = 0, 0
        return lambda rows: np.multiply(rows, 0, out=rows)[:, 0]

    table, y = X.copy(), Y.astype(float)
    ensemble(table, y, learners=[fit_and_mutate_input]).predict(table)
    assert (table.tolist(), y.tolist()) == (X.tolist(), Y.tolist())


def test_base_estimator_is_independent_of_n_estimators():
    small_forest, large_forest = (
        boostref.random_forest(X, X[:, 0], n_estimators=n, max_features=1) for n in (2, 5)
    )
    assert (small_forest.estimators, small_forest.samples) == (
        large_forest.estimators[:2],
        large_forest.samples[:2],
    )


def test_tie_break_is_batch_invariant():
    learners = [
        lambda X, y, label=label: lambda rows: [label] * len(rows) for label in ("no", "yes")
    ]
    model = boostref.voting(X, LABELS, task="classification", learners=learners)
    labels = model.predict(X).tolist()
    assert set(labels) == {"no", "yes"}
    assert [model.predict([row])[0] for row in X.astype(int).tolist()] == labels
    majority_model = boostref.voting(
        X, LABELS, task="classification", learners=learners, voting="majority"
    )
    assert majority_model.predict(X[:2]).tolist() == [None, None]


def test_row_in_every_sample_has_no_oob_prediction():
    samples = [[0, 1], [0, 2]]
    model = boostref.bagging(
        [[0], [1], [9]], [0, 2, 8], n_estimators=2, samples=samples, oob_score=True
    )
    assert model.oob_prediction == pytest.approx([np.nan, 0, 2], nan_ok=True)
    assert model.oob_score == pytest.approx(1 - (4 + 36) / 18)


def test_majority_vote_rejects_exact_tie_despite_rounding():
    assert boostref.majority_vote(["a", "a", "b"], weights=[0.1, 0.2, 0.3]) is None


def make_constant_learners(prediction):
    return [lambda X, y: lambda rows: [prediction] * len(rows)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: boostref.voting(X, Y, learners=[]), "learners is empty"),
        (lambda: boostref.voting(X, Y, learners=boostref.stump), "learners must be a list"),
        (lambda: boostref.voting(X, Y, learners=[lambda X, y: None]), "must return a model"),
        (lambda: boostref.voting(X, Y, learners=[boostref.naive_bayes]), 'task="classification"'),
        (lambda: boostref.voting(X, Y, voting="soft"), "voting='soft' requires"),
        (
            lambda: boostref.voting(X, Y, weights=[1, 1]),
            "weights must contain one number for each of the 3",
        ),
        (lambda: boostref.voting(X, Y, weights=[1, 1, -1]), "weights must be from 0"),
        (lambda: boostref.voting(X, Y, weights=[0, 0, 0]), "weights is zero"),
        (lambda: boostref.voting(X, Y).predict([[1]]), "X has 1 features"),
        (
            lambda: boostref.voting(X, Y, learners=make_constant_learners(np.nan)).predict(X),
            "predicts NaN",
        ),
        (
            lambda: boostref.blending(
                X, Y, task="classification", learners=make_constant_learners(5)
            ),
            "not a label",
        ),
        (
            lambda: boostref.bagging(X, Y, learner=fit_first_column, sample_weight=Y),
            "sample_weight is given",
        ),
        (
            lambda: boostref.bagging(X, Y, learner=boostref.stump, learners=[boostref.stump]),
            "mutually exclusive",
        ),
        (lambda: boostref.bagging(X, Y, samples=[[0]]), "samples must contain n_estimators"),
        (
            lambda: boostref.bagging(X, Y, n_estimators=1, samples=[[30]]),
            r"samples\[0\] must contain row",
        ),
        (
            lambda: boostref.bagging([[1]], [1], oob_score=True),
            "oob_score=True requires an out-of-bag row",
        ),
        (lambda: boostref.random_forest(X, Y, max_features="half"), "max_features must be"),
        (
            lambda: boostref.random_forest(X, Y, bootstrap=False, oob_score=True),
            "require bootstrap",
        ),
        (lambda: boostref.stacking(X, Y, cv=31), "cv is 31"),
        (lambda: boostref.stacking(X, Y, folds=[0] * 30), "at least 2 folds"),
        (lambda: boostref.stacking(X, Y, folds=Y, cv=3), "cv is 3"),
        (lambda: boostref.blending(X, Y, holdout=range(30)), "holdout contains every row"),
        (lambda: boostref.blending(X, Y, holdout=Y == 1), "holdout must contain row indices"),
        (lambda: boostref.blending(X, Y, validation_fraction=1), "validation_fraction"),
        (lambda: boostref.k_nearest_neighbours(X, Y, n_neighbors=31), "n_neighbors is 31"),
        (lambda: boostref.naive_bayes([[0], [1]], [0, 1], var_smoothing=0), "var_smoothing"),
        (lambda: boostref.logistic_regression([[0], [np.nan]], [0, 1]), "missing values"),
        (lambda: boostref.logistic_regression([[0], [np.inf]], [0, 1]), "contains -?inf"),
        (lambda: boostref.linear_svm(X, Y, C=0), "C must be"),
        (lambda: boostref.linear_svm(X * 1e12, Y), "rescale X"),
        (lambda: boostref.average([]), "values must contain"),
        (lambda: boostref.plurality_vote([1, None]), "votes must contain a label"),
        (lambda: boostref.soft_vote([[0.5, 0.6]]), "sum to 1"),
        (lambda: boostref.bootstrap_sample(0), "n_rows"),
    ],
)
def test_invalid_input_error_names_argument(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_forest_importance_is_mean_of_tree_importances():
    rows, labels = [[0, 5], [1, 5], [2, 5]], ["a", "b", "b"]
    options = {"task": "classification", "n_estimators": 2, "samples": [[0, 1, 2], [1, 1, 2]]}
    forest = boostref.random_forest(rows, labels, **options)
    assert forest.importance(kind="count").tolist() == [0.5, 0]
    with pytest.raises(TypeError, match="naive_bayes has no importance method"):
        boostref.bagging(rows, labels, learner=boostref.naive_bayes, **options).importance()
