"""A seed gives the same predictions, to the last bit, on every Python version.

The digests are boostref's own output under Python 3.13, so they show determinism, not correctness.
After a deliberate change to the arithmetic, running this module with `python -m` prints new ones.
"""

import hashlib
import math
import platform
from functools import partial

import pytest

import boostref
from boostref import dialects

X = [[row * 37 % 61 / 7, row * 11 % 13 / 3, row * row % 17, row * 5 % 7] for row in range(60)]
TARGETS = [a / 3 + b * c / 10 + d % 3 for a, b, c, d in X]
LABELS = [math.floor(value) % 3 for value in TARGETS]
CATEGORICAL_ROWS = [[a, b, f"c{c % 5}", f"d{d}"] for a, b, c, d in X]
THREE_ROUNDS = {"n_estimators": 3}
COLUMN_SAMPLING = {"colsample_bytree": 0.8, "colsample_bylevel": 0.8, "colsample_bynode": 0.8}
GOSS = {"top_rate": 0.3, "other_rate": 0.3, "min_samples_leaf": 2}
NOISE = {"random_strength": 1, "bagging_temperature": 1, "subsample": 0.8, "max_depth": 3}


def make_seeded_fit(algorithm, rows=X, y=TARGETS, **params):
    fit = partial(algorithm, rows, y, **params)
    return lambda seed: fit(random_state=seed).predict_raw(rows)


def make_dialect_fit(library, rows=X, categorical=(), **params):
    fit = partial(library.train, X=rows, y=TARGETS, rounds=3, categorical=categorical)
    return lambda seed: fit(params | {"random_state": seed}).predict_raw(rows)


FITS = {
    "tree": make_seeded_fit(boostref.decision_tree, max_features=1, max_depth=3),
    "gradient": make_seeded_fit(
        boostref.gradient_boosting, loss="huber", subsample=0.6, **THREE_ROUNDS
    ),
    "newton": make_seeded_fit(
        boostref.newton_boosting,
        y=LABELS,
        loss="log_loss",
        subsample=0.7,
        **COLUMN_SAMPLING,
        **THREE_ROUNDS,
    ),
    "histogram": make_seeded_fit(
        boostref.histogram_boosting, CATEGORICAL_ROWS, categorical=[2, 3], **GOSS, **THREE_ROUNDS
    ),
    "ordered": make_seeded_fit(
        boostref.ordered_boosting,
        CATEGORICAL_ROWS,
        categorical=[2, 3],
        mode="ordered",
        **NOISE,
        **THREE_ROUNDS,
    ),
    "bagging": make_seeded_fit(boostref.bagging, **THREE_ROUNDS),
    "forest": make_seeded_fit(
        boostref.random_forest, y=LABELS, task="classification", **THREE_ROUNDS
    ),
    "stacking": make_seeded_fit(boostref.stacking, cv=3),
    "blending": make_seeded_fit(boostref.blending),
    "tied votes": lambda seed: boostref.voting(
        X,
        LABELS,
        task="classification",
        learners=[boostref.decision_tree, boostref.naive_bayes],
        random_state=seed,
    ).predict(X),
    "lightgbm": make_dialect_fit(
        dialects.lightgbm, subsample=0.7, subsample_freq=1, min_data_in_leaf=3
    ),
    "xgboost": make_dialect_fit(dialects.xgboost, subsample=0.7, **COLUMN_SAMPLING),
    "catboost": make_dialect_fit(
        dialects.catboost, CATEGORICAL_ROWS, [2, 3], depth=3, max_ctr_complexity=2
    ),
}

DIGESTS = {
    "tree": "4e06fab45f928a05",
    "gradient": "e48ea755a83e6cae",
    "newton": "54e0c84b3c653a54",
    "histogram": "c285162db01745d2",
    "ordered": "b92cbcac3f70b375",
    "bagging": "acda309d90b3946a",
    "forest": "49c8f3abb362f6fb",
    "stacking": "3bc0ee44f4a2d7d7",
    "blending": "3837b37c8af83510",
    "tied votes": "33fa514c350880be",
    "lightgbm": "f816af6211bfc38c",
    "xgboost": "7d2ee85253f50b9d",
    "catboost": "93bc8f74bb695acb",
}


def compute_digest(name, seed=1):
    return hashlib.sha256(FITS[name](seed).astype("<f8").tobytes()).hexdigest()[:16]


@pytest.mark.skipif(
    (platform.libc_ver()[0], platform.machine()) != ("glibc", "x86_64"),
    reason="the last bit of exp and log follows the C library, and the digests are from glibc",
)
@pytest.mark.parametrize("name", FITS)
def test_seed_determines_prediction_digest(name):
    assert compute_digest(name) == DIGESTS[name] != compute_digest(name, seed=2)


if __name__ == "__main__":
    for name in FITS:
        print(f'    "{name}": "{compute_digest(name)}",')
