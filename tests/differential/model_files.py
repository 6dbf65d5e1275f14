"""Compare imported models with their libraries, on the probing rows of random tiny models.

    python -m tests.differential.model_files LIBRARY --count 300 [--first SEED]

Consecutive seeds take the objectives in turn. The other options are random.
"""

import argparse
import random
import tempfile
from pathlib import Path

import numpy as np

import boostref
from boostcheck.contract.tolerances import EPSILON
from boostcheck.scoring.probing_rows import build_probing_rows
from fixtures.generators.models.training import CLASS_COUNT, TrainingSetup, train_model

RANKED = "ranked"
MULTICLASS = {"num_class": CLASS_COUNT}


def list_objectives(target, *names, **params):
    return [(name, target, params) for name in names]


def compute_custom_derivatives(scores, dataset):
    return scores - dataset.get_label(), np.ones(len(scores))


OBJECTIVES = {
    "lightgbm": [
        *list_objectives(
            "real", "regression", "regression_l1", "huber", "fair", "quantile", "mape"
        ),
        *list_objectives("real", "regression", "regression_l1", "huber", reg_sqrt=True),
        *list_objectives("real", "fair", "quantile", "mape", reg_sqrt=True),
        *list_objectives("real", compute_custom_derivatives, metric="l2"),
        *list_objectives("positive", "poisson", "gamma", "tweedie"),
        *list_objectives("positive", "poisson", reg_sqrt=True),
        *list_objectives("probability", "cross_entropy", "cross_entropy_lambda"),
        *list_objectives("binary", "binary"),
        *list_objectives("binary", "binary", sigmoid=0.75),
        *list_objectives("binary", "multiclass", num_class=2),
        *list_objectives("classes", "multiclass", "multiclassova", sigmoid=1.5, **MULTICLASS),
        *list_objectives(RANKED, "lambdarank", "rank_xendcg"),
    ],
    "xgboost": [
        *list_objectives("real", "reg:squarederror", "reg:absoluteerror", "reg:pseudohubererror"),
        *list_objectives("real", "reg:normal"),
        *list_objectives("real", "reg:quantileerror", quantile_alpha=0.3),
        *list_objectives("real", "reg:quantileerror", quantile_alpha=[0.45, 0.5, 0.55]),
        *list_objectives("real", "reg:expectileerror", expectile_alpha=0.3),
        *list_objectives("pair", "reg:squarederror"),
        *list_objectives("positive", "reg:squaredlogerror", "reg:squaredlog1perror"),
        *list_objectives("positive", "count:poisson", "reg:gamma", "reg:tweedie", "survival:cox"),
        *list_objectives("interval", "survival:aft"),
        *list_objectives("probability", "reg:logistic"),
        *list_objectives("binary", "binary:logistic", "binary:logitraw", "binary:hinge"),
        *list_objectives("binary", "multi:softprob", num_class=2),
        *list_objectives("labels", "binary:logistic"),
        *list_objectives("classes", "multi:softprob", "multi:softmax", **MULTICLASS),
        *list_objectives(RANKED, "rank:ndcg", "rank:map", "rank:pairwise"),
    ],
    "catboost": [
        *list_objectives("real", "RMSE", "MAE", "MAPE", "Quantile:alpha=0.3", "LogCosh", "Lq:q=3"),
        *list_objectives("real", "Expectile:alpha=0.3", "Huber:delta=1", "RMSEWithUncertainty"),
        *list_objectives("real", "MultiQuantile:alpha=0.45,0.55"),
        *list_objectives("positive", "Poisson", "Tweedie:variance_power=1.5", "LogLinQuantile"),
        *list_objectives("positive", "Cox"),
        *list_objectives("interval", "SurvivalAft"),
        *list_objectives("pair", "MultiRMSE", "MultiRMSEWithMissingValues"),
        *list_objectives("probability", "CrossEntropy"),
        *list_objectives("binary", "Logloss", "MultiClass", "Focal:focal_alpha=0.3;focal_gamma=2"),
        *list_objectives("labels", "MultiLogloss", "MultiCrossEntropy"),
        *list_objectives("classes", "MultiClass", "MultiClassOneVsAll"),
        *list_objectives(RANKED, "PairLogit", "PairLogitPairwise", "YetiRank", "YetiRankPairwise"),
        *list_objectives(RANKED, "LambdaMart", "QueryRMSE", "QuerySoftMax", "GroupQuantile"),
        *list_objectives(RANKED, "StochasticFilter", "StochasticRank:metric=NDCG"),
    ],
}


def draw_lightgbm_params(rng, objective, target, has_categories):
    params = {"objective": objective, "num_leaves": rng.randint(2, 9)}
    params |= rng.choice([{}, {}, {"zero_as_missing": True}, {"use_missing": False}])
    params |= rng.choice([{}, {"boost_from_average": False}, {"min_gain_to_split": 15}])
    params |= rng.choice([{}, {"max_cat_to_onehot": 10}, {"max_bin": 4}])
    boosting_options = [
        {},
        {"data_sample_strategy": "goss"},
        {"boosting": "dart", "drop_rate": 0.5, "skip_drop": 0},
        {"boosting": "rf", "bagging_fraction": 0.7, "bagging_freq": 1},
    ]
    return params | rng.choice(boosting_options[: 3 if callable(objective) else 4])


def draw_xgboost_params(rng, objective, target, has_categories):
    params = {"objective": objective, "max_depth": rng.randint(1, 4)}
    params |= rng.choice([{}, {}, {"base_score": round(rng.uniform(0.1, 0.9), 3)}])
    params |= rng.choice([{}, {"max_cat_to_onehot": 10}, {"gamma": 3}])
    params |= rng.choice([{}, {}, {"num_parallel_tree": 2, "subsample": 0.7}])
    options = [
        {},
        {"booster": "dart", "rate_drop": 0.5},
        {"grow_policy": "lossguide", "max_leaves": 5},
        {"tree_method": "approx" if has_categories else "exact"},
    ]
    if target in ("pair", "labels", "classes") and not has_categories:
        options += [{"multi_strategy": "multi_output_tree", "gamma": 0}] * 3
    return params | rng.choice(options)


def draw_catboost_params(rng, objective, target, has_categories):
    params = {"loss_function": objective, "depth": rng.randint(1, 4)}
    params["nan_mode"] = rng.choice(["Min", "Max"])
    if "Pairwise" in objective:
        return params
    params["grow_policy"] = rng.choice(["SymmetricTree", "SymmetricTree", "Depthwise", "Lossguide"])
    params |= {"max_ctr_complexity": 3, "model_size_reg": 0}
    borders = ":TargetBorderCount=3" if objective == "RMSE" else ""
    counter_types = [name + borders for name in ("Borders", "Buckets", "BinarizedTargetMeanValue")]
    counters = [
        rng.choice([*counter_types, "Counter"]) + rng.choice(["", ":Prior=-1/1:CtrBorderCount=7"])
    ]
    options = [{}, {"one_hot_max_size": 10}, {"one_hot_max_size": 5}]
    if target in ("pair", "labels", "interval"):  # The file lacks their target statistics.
        options = [options[1], {"simple_ctr": ["Counter"], "combinations_ctr": ["Counter"]}]
    if target in ("real", "positive"):
        options += [{"simple_ctr": counters, "combinations_ctr": counters}] * 4
    return params | rng.choice(options)


PARAMETER_GENERATORS = {
    "lightgbm": draw_lightgbm_params,
    "xgboost": draw_xgboost_params,
    "catboost": draw_catboost_params,
}


def draw_setup(library, seed):
    rng = random.Random(seed)
    objective, target, objective_params = OBJECTIVES[library][seed % len(OBJECTIVES[library])]
    category_kinds = ["category", "large_category", "binary_category"]
    category_kinds += ["category" if library == "catboost" else "missing_category"]
    kinds = ["numeric", "missing", "sparse", *rng.choice([[], category_kinds])]
    columns = tuple(rng.choices(kinds, k=rng.randint(1, 4)))
    has_categories = any(kind.endswith("category") for kind in columns)
    params = PARAMETER_GENERATORS[library](rng, objective, target, has_categories)
    return TrainingSetup(
        library,
        params | objective_params,
        target="binary" if target == RANKED else target,
        columns=columns,
        rounds=rng.randint(1, 7),
        has_groups=target == RANKED,
        stops_early=rng.random() < 0.2 and params.get("boosting") != "dart",
        scale_and_bias=rng.choice([None, (rng.uniform(-2, 2), rng.uniform(-1, 1))]),
        seed=seed,
    )


def compute_score_error_bound(model):
    """Return one rounding error of the library's precision for each tree, and four more."""
    epsilon = EPSILON["float32" if model.format == "xgboost_json" else "float64"]
    magnitude = max(map(abs, model.base_scores)) + sum(
        max(abs(value) for tree in trees for value in tree.get_leaf_values())
        for trees in model.rounds
    )
    return epsilon * (len(model.rounds) + 4) * max(1, magnitude)


def compare_model(library, seed, directory):
    """Assert that the imported model predicts as the trained one, and return the row count."""
    setup = draw_setup(library, seed)
    trained = train_model(setup)
    path = Path(directory, "model")
    path.write_text(trained.text, encoding="utf-8")
    model = boostref.import_model(path)
    rows = np.array([probe.values for probe in build_probing_rows(model, trained.ordinary_rows)])
    engine, bound = trained.engine, compute_score_error_bound(model)
    options = {"atol": bound, "err_msg": repr(setup)}
    np.testing.assert_allclose(model.predict_raw(rows), engine.predict_raw(rows), 0, **options)
    assert (model.classes is not None) == engine.is_classifier, setup
    method = "predict_proba" if engine.is_classifier else "predict"
    actual, expected = getattr(model, method)(rows), getattr(engine, method)(rows)
    np.testing.assert_allclose(actual, expected, 2 * bound, **options)
    return len(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("library", choices=OBJECTIVES)
    parser.add_argument("--count", type=int, default=300, help="the number of random models")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    row_count = failure_count = 0
    with tempfile.TemporaryDirectory() as directory:
        for seed in range(options.first, options.first + options.count):
            try:
                row_count += compare_model(options.library, seed, directory)
            except Exception as error:
                failure_count += 1
                print(f"seed {seed}: {type(error).__name__}: {error}", flush=True)
    equal_count = options.count - failure_count
    print(f"{options.library}: {equal_count} of {options.count} models equal, on {row_count} rows")
    raise SystemExit(1 if failure_count else 0)


if __name__ == "__main__":
    main()
