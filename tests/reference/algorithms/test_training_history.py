"""A booster's round records and early stopping, and the random number generator."""

import pytest

import boostref
from boostref.core.random import Generator
from tests.reference.algorithms.training_functions import BOOSTERS, parametrize_fit


@parametrize_fit(BOOSTERS)
def test_callback_receives_each_round_record(fit):
    records = []
    model = fit([[0], [1], [2], [3]], [0, 0, 8, 8], callback=records.append, record=True)
    assert [record.number for record in records] == [1, 2, 3]
    assert tuple(records) == model.history
    assert records[0].gradients == ((4, 4, -4, -4),)


def test_early_stopping_keeps_best_round_and_full_history():
    model = boostref.gradient_boosting(
        [[0], [1]], [0, 8], learning_rate=0.5, X_val=[[0], [1]], y_val=[1, 7], n_iter_no_change=2
    )
    assert model.predict([[0], [1]]).tolist() == [1, 7]
    assert [record.validation_loss for record in model.history] == [0.5, 0, 0.125, 0.28125]


def test_validation_set_does_not_enable_early_stopping():
    model = boostref.gradient_boosting([[0], [1]], [0, 8], n_estimators=30, X_val=[[0]], y_val=[4])
    assert len(model.rounds) == 30


def test_generator_matches_published_splitmix64_stream():
    rng = Generator(1234567)
    expected = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [rng.draw_bits() for _ in expected] == expected


@pytest.mark.parametrize(("fraction", "count"), [(0.01, 1), (0.25, 3), (0.7, 7), (1.0, 10)])
def test_sample_fraction_draws_rounded_count_without_replacement(fraction, count):
    drawn = Generator(0).sample_fraction(range(10), fraction)
    assert drawn == sorted(set(drawn))
    assert len(drawn) == count
