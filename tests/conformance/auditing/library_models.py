"""Train small models with the real libraries, and save them with their training data."""

import json

import numpy as np
import pytest

from boostcheck.cli import main

LIBRARIES = ["lightgbm", "xgboost", "catboost"]


def make_frame(task="regression", row_count=150, seed=0, missing=False, categories=False):
    """Return the features a, b and c, with the categories if requested, and the target y."""
    pandas = pytest.importorskip("pandas")
    rng = np.random.default_rng(seed)
    frame = pandas.DataFrame(rng.normal(size=(row_count, 3)), columns=["a", "b", "c"])
    frame["c"] = (2 * frame.c).round()
    y = 2 * frame.a + frame.b * frame.c + rng.normal(size=row_count)
    if missing:
        frame.loc[rng.random(row_count) < 0.2, "a"] = np.nan
    if categories:
        for name, labels in {"color": list("pqrstu"), "size": ["small", "large"]}.items():
            codes = rng.integers(len(labels), size=row_count)
            frame[name] = pandas.Categorical(np.array(labels)[codes])
            y += 3 * (codes % 2)
    labels = {"binary": [y.median()], "multiclass": y.quantile([0.3, 0.6])}
    return frame.assign(y=np.digitize(y, labels[task]) if task in labels else y)


def save_model(library, frame, directory, rounds=4, fit_options=None, as_array=None, **params):
    """Fit the library's estimator to `frame`. Return the arguments of `boostcheck audit`."""
    module = pytest.importorskip(library)
    if library != "catboost":
        pytest.importorskip("sklearn")
    kind = "Regressor" if frame.y.dtype.kind == "f" else "Classifier"
    X, options = frame.drop(columns=["y", "w"], errors="ignore"), dict(fit_options or {})
    model_path = directory / ("model.txt" if library == "lightgbm" else "model.json")
    arguments = [model_path, directory / "data.csv", "--target", "y"]
    frame.to_csv(arguments[1], index=False)
    if "w" in frame:
        options["sample_weight"] = frame.w
        arguments += ["--weight", "w"]
    categorical = list(X.select_dtypes("category"))
    X = X.to_numpy(as_array) if as_array else X
    if library == "lightgbm":
        params = {"n_estimators": rounds, "verbose": -1, "n_jobs": 1} | params
        estimator = getattr(module, f"LGBM{kind}")(**params).fit(X, frame.y, **options)
        estimator.booster_.save_model(model_path)
    elif library == "xgboost":
        estimator = getattr(module, f"XGB{kind}")(n_estimators=rounds, **{"n_jobs": 1} | params)
        estimator.fit(X, frame.y, verbose=False, **options).save_model(model_path)
        (directory / "params.json").write_text(json.dumps(estimator.get_params()))
        arguments += ["--params", directory / "params.json"]
    else:
        params = {"iterations": rounds, "verbose": 0, "allow_writing_files": False} | params
        estimator = getattr(module, f"CatBoost{kind}")(**params, cat_features=categorical or None)
        estimator.fit(X, frame.y, **options).save_model(model_path, format="json")
    return arguments


def scale_last_leaf(library, path, factor=1.01):
    """Multiply one nonzero leaf of the last tree. Return its location, as the audit names it."""
    text = path.read_text()
    if library == "lightgbm":
        head, _, tail = text.rpartition("\nleaf_value=")
        value, _, tail = tail.partition(" ")
        path.write_text(f"{head}\nleaf_value={float(value) * factor!r} {tail}")
        return f"tree {text.count('\nTree=') - 1}, node -1 (leaf 0)"
    stored = json.loads(text)
    if library == "xgboost":
        trees = stored["learner"]["gradient_booster"]["model"]["trees"]
        values = trees[-1]["split_conditions"]
        index = np.flatnonzero(np.equal(trees[-1]["left_children"], -1) * values)[0]
        node = f"node {index}\n"
    else:
        trees = stored["oblivious_trees"]
        values, node = trees[-1]["leaf_values"], "node "
        index = np.flatnonzero(values)[0]
    values[index] *= factor
    path.write_text(json.dumps(stored))
    return f"tree {len(trees) - 1}, {node}"


def run_audit(arguments, capsys):
    """Return the exit status, and all that the command printed."""
    capsys.readouterr()
    status = main(["audit", *map(str, arguments)])
    return status, "".join(capsys.readouterr())
