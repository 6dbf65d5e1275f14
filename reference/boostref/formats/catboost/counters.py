"""The target statistics of a CatBoost model, which it calls counters or CTRs.

The rules are those of `CalcCtrs` in catboost/libs/model/static_ctr_provider.cpp.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from boostref.core.tree import CategoryCondition
from boostref.core.types import Column
from boostref.dialects.catboost.generator import MASK_64
from boostref.dialects.float32 import to_float32
from boostref.models.category_features import Combination
from boostref.validation.json_fields import (
    JsonObject,
    decode_field,
    get_field,
    make_float_decoder,
    make_integer_decoder,
    make_value_error,
    prefix_errors,
    require_type,
)

COUNTER_TYPES = ("Borders", "Buckets", "BinarizedTargetMeanValue", "Counter")
MULTI_TARGET_LOSSES = (
    *("MultiRMSE", "MultiRMSEWithMissingValues", "MultiLogloss", "MultiCrossEntropy"),
    "SurvivalAft",
)
KEY_MULTIPLIER = 0x4906BA494954CB65


@dataclass(frozen=True)
class CountTable:
    """The counts of the training rows, by key."""

    counts: Mapping[int, tuple[float, ...]] = field(repr=False)
    width: int
    """The number of counts for each key."""
    denominator: int


@dataclass(frozen=True)
class CounterFeature:
    """A derived feature: a smoothed statistic of the training rows that have the row's key."""

    counter_type: str
    combination: Combination
    table: CountTable
    target_border_index: int
    prior_numerator: float
    prior_denominator: float
    shift: float
    scale: float

    @property
    def source_features(self) -> list[int]:
        return self.combination.source_features

    def compute_column(self, columns: Sequence[Column]) -> Column:
        parts_by_row = self.combination.compute_keys(columns)
        values = {parts: self.compute_value(self.hash_parts(parts)) for parts in set(parts_by_row)}
        return [values[parts] for parts in parts_by_row]

    def hash_parts(self, parts: Sequence[float]) -> int:
        """Return the key in `table` of a row's category hashes and split outcomes.

        Clause scoring.catboost-counter-key: a row's key starts from 0, and each of the counter's
        `elements` in turn replaces it by M * (key + M * v) modulo 2**64, where M is
        0x4906ba494954cb65. For a categorical feature, v is its hash as a signed 32-bit integer. For
        a numeric or one-hot split, v is 1 if the row goes right and otherwise 0.
        """
        values = [int(part) for part in parts]
        for index, condition in enumerate(
            self.combination.conditions, len(self.combination.features)
        ):
            if isinstance(condition, CategoryCondition):  # It sends the equal category left.
                values[index] = 1 - values[index]
        key = 0
        for value in values:
            key = KEY_MULTIPLIER * (key + KEY_MULTIPLIER * value) & MASK_64
        return key

    def compute_value(self, key: int) -> float:
        """Return the feature's value for a key.

        Clause scoring.catboost-counter-value: a counter is ((count + `prior_numerator`) / (total +
        `prior_denomerator`) + `shift`) * `scale`, in float32, from the key's entry in `ctr_data`,
        which is all zeros for an unseen key. For the type `Borders` the entry has a count for each
        target class, and count sums those after `target_border_idx`; for `Buckets` it is the one at
        that index. For `BinarizedTargetMeanValue` the entry is count and total. For `Counter` it is
        count, and total is `counter_denominator`.
        """
        counts = self.table.counts.get(key, (0.0,) * self.table.width)
        if self.counter_type == "Borders":
            count, total = math.fsum(counts[self.target_border_index + 1 :]), math.fsum(counts)
        elif self.counter_type == "Buckets":
            count, total = counts[self.target_border_index], math.fsum(counts)
        elif self.counter_type == "BinarizedTargetMeanValue":
            count, total = counts
        else:
            count, total = counts[0], self.table.denominator
        numerator = to_float32(to_float32(count) + self.prior_numerator)
        denominator = to_float32(to_float32(total) + self.prior_denominator)
        ratio = to_float32(numerator / denominator) if denominator else numerator * math.inf
        return to_float32(to_float32(ratio + self.shift) * self.scale)


def validate_count_tables(counters: Sequence[CounterFeature], parameters: JsonObject) -> None:
    """Reject the counters for which the file may have another counter's table.

    `ctr_data` has one table for each counter type and combination, but the trained model has one
    for each target and target binarization too. The library itself then misreads its own file.
    """
    counter_types = {counter.counter_type for counter in counters} - {"Counter"}
    if not counter_types:
        return
    loss_function = parameters.get("loss_function", {}).get("type")
    if loss_function in MULTI_TARGET_LOSSES:
        raise ValueError(
            f"target statistics under the multi-target loss {loss_function} are not supported, "
            "because the JSON format omits some of their tables"
        )
    options = get_field({"cat_feature_params": {}} | parameters, "cat_feature_params", dict)
    options = {"simple_ctrs": [], "combinations_ctrs": [], "per_feature_ctrs": {}} | options
    groups = [options["simple_ctrs"], options["combinations_ctrs"]]
    for group in groups + list(get_field(options, "per_feature_ctrs", dict).values()):
        binarizations: dict[str, Any] = {}
        for description in require_type(group, list):
            counter_type = get_field(description, "ctr_type", str)
            binarization = description.get("target_binarization")
            is_different = binarizations.setdefault(counter_type, binarization) != binarization
            if is_different and counter_type in counter_types:
                raise ValueError(
                    f"two {counter_type} counters with different target_binarization are not "
                    "supported, because the JSON format omits one of their tables"
                )


def read_count_table(stored: Any) -> CountTable:
    """Decode `hash_map`: a flat list in which each key is followed by its counts."""
    entries = get_field(stored, "hash_map", list)
    stride = decode_field(stored, "hash_stride", make_integer_decoder(range(2, len(entries) + 1)))
    if len(entries) % stride:
        raise ValueError(f"hash_map: its length {len(entries)} is not a multiple of {stride}")
    count_decoder = make_float_decoder(0, 2**31)
    counts = {}
    for start in range(0, len(entries), stride):
        with prefix_errors(f"hash_map: item {start}"):
            key = entries[start]
            if not isinstance(key, str) or not re.fullmatch(r"[0-9]{1,20}", key):
                raise make_value_error(key, "the digits of a 64-bit key")
            counts[int(key)] = tuple(map(count_decoder, entries[start + 1 : start + stride]))
    denominator = decode_field(stored, "counter_denominator", make_integer_decoder(range(2**31)))
    return CountTable(counts, stride - 1, denominator)
