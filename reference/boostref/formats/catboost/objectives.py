"""The link and the classes of each loss function of CatBoost."""

import math
from collections.abc import Hashable

from boostref.formats.labeled_columns import decode_category_labels
from boostref.formats.links import Link, LinkName
from boostref.validation.json_fields import (
    JsonObject,
    decode_field,
    decode_finite_float,
    get_field,
    make_value_error,
    prefix_errors,
)

BINARY_LOSSES = ("Logloss", "CrossEntropy", "Focal")
MULTICLASS_LOSSES = ("MultiClass", "MultiClassOneVsAll")
IDENTITY_LOSSES = (
    *("RMSE", "MAE", "MAPE", "Quantile", "MultiQuantile", "LogLinQuantile", "Expectile", "Lq"),
    *("Huber", "LogCosh", "MultiRMSE", "MultiRMSEWithMissingValues", "Cox", "SurvivalAft"),
    *("PairLogit", "PairLogitPairwise", "YetiRank", "YetiRankPairwise", "LambdaMart"),
    *("QueryRMSE", "QuerySoftMax", "GroupQuantile", "StochasticFilter", "StochasticRank"),
)
LINKS: dict[str, LinkName] = {
    **dict.fromkeys(("", *IDENTITY_LOSSES), "identity"),
    **dict.fromkeys((*BINARY_LOSSES, "MultiLogloss", "MultiCrossEntropy"), "sigmoid"),
    **dict.fromkeys(("Poisson", "Tweedie"), "exp"),
    "MultiClass": "softmax",
    "MultiClassOneVsAll": "sigmoid",
    "RMSEWithUncertainty": "mean_and_variance",
}


def get_link(loss_function: str, output_count: int) -> Link:
    """Return the link of a loss function.

    Clause scoring.catboost-link: the link is the sigmoid of each score for the binary and
    multi-label losses and for `MultiClassOneVsAll`; the softmax for `MultiClass`; and exp(F) for
    `Poisson` and `Tweedie`. `RMSEWithUncertainty` predicts its first score and exp(2 * F) of its
    second. The other regressions and the rankers predict F.
    """
    if loss_function not in LINKS:
        raise ValueError(f"{loss_function!r:.60} is not supported")
    expected_counts = {"RMSEWithUncertainty": 2} | dict.fromkeys(BINARY_LOSSES, 1)
    is_single_class = loss_function in MULTICLASS_LOSSES and output_count == 1
    if is_single_class or output_count != expected_counts.get(loss_function, output_count):
        raise ValueError(f"{loss_function} is not valid with {output_count} outputs")
    return Link(LINKS[loss_function])


def read_classes(
    model_info: JsonObject, loss_function: str, output_count: int
) -> tuple[Hashable, ...] | None:
    """Return the labels of a classifier. A multi-label model has outputs, not classes."""
    if loss_function not in BINARY_LOSSES + MULTICLASS_LOSSES:
        return None
    class_count = max(2, output_count)
    stored = get_field({"class_params": {}} | model_info, "class_params", dict)
    with prefix_errors("class_params"):
        if stored.get("classes_count", 0) not in (0, class_count):
            raise ValueError("classes_count with classes that training lacked is not supported")
        if not stored.get("class_names"):
            return tuple(range(class_count))
        labels = decode_field(stored, "class_names", decode_category_labels)
        if len(labels) != class_count:
            raise ValueError(
                f"class_names has {len(labels)} entries for {class_count} classes; "
                "classes that training lacked are not supported"
            )
        if stored.get("class_label_type") == "Float":  # The file writes 1.0 as 1.
            return tuple(decode_finite_float(label) for label in labels.values())
    return tuple(labels.values())


def read_decision_threshold(model_info: JsonObject) -> float:
    """Return the log odds of the probability that `set_probability_threshold` has stored."""
    key = "binclass_probability_threshold"
    text = get_field({key: "0.5"} | model_info, key, str)
    with prefix_errors(key):
        probability = float(text)
        if not 0 <= probability <= 1:
            raise make_value_error(text, "a probability")
    if probability in (0, 1):
        return math.inf if probability else -math.inf
    return math.log(probability / (1 - probability))
