"""The thresholds of a numeric feature, which CatBoost calls borders.

Unlike the reference's bins, borders ignore the weights, so a row of weight zero affects them too.
They are float32, and missing values use one of them.
"""

import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass

from boostref.algorithms.catboost.candidates import NumericCandidate
from boostref.core.dataset import Dataset
from boostref.core.tree import SplitCondition, ThresholdCondition
from boostref.core.types import Column
from boostref.dialects.catboost.parameters import Parameters
from boostref.dialects.float32 import (
    FLOAT32_MAX,
    compute_inclusive_threshold,
    to_float32,
    to_float32_column,
)

LOG_SIZE_OFFSET = 1e-8
"""The library adds this to a bin's size, so that the logarithm of an empty bin is finite."""


class NanMaxCandidate(NumericCandidate):
    """A feature with missing values in training, under `nan_mode="Max"`: they count as infinity."""

    def compute_values(self, dataset: Dataset) -> Column:
        return [math.inf if math.isnan(value) else value for value in dataset.columns[self.feature]]

    def make_condition(self, threshold_index: int) -> SplitCondition:
        threshold = self.thresholds[threshold_index]
        return ThresholdCondition(self.feature, threshold, missing_left=False)


def build_numeric_candidate(
    feature: int, column: Column, parameters: Parameters
) -> NumericCandidate:
    values = sorted([value for value in to_float32_column(column) if not math.isnan(value)])
    has_missing = len(values) < len(column)
    if has_missing and parameters.nan_mode == "Forbidden":
        raise ValueError(f'X column {feature} has missing values, but nan_mode is "Forbidden"')
    border_count = parameters.border_count - has_missing
    if not values:
        borders = []
    elif parameters.feature_border_type == "GreedyLogSum":
        borders = compute_greedy_log_sum_borders(values, border_count)
    elif parameters.feature_border_type == "Median":
        borders = compute_median_borders(values, border_count)
    else:
        borders = compute_uniform_borders(values, border_count)
    is_nan_max = has_missing and parameters.nan_mode == "Max"
    if has_missing:
        borders.append(FLOAT32_MAX if is_nan_max else -FLOAT32_MAX)
    thresholds = tuple([compute_inclusive_threshold(border) for border in sorted(set(borders))])
    if is_nan_max:
        return NanMaxCandidate(feature, thresholds)
    return NumericCandidate(feature, thresholds)


def compute_greedy_log_sum_borders(values: Column, border_count: int) -> list[float]:
    """Repeatedly split the bin whose split most increases the sum of the log bin sizes.

    >>> compute_greedy_log_sum_borders([1, 2, 3, 4, 5, 6], border_count=2)
    [3.5, 1.5]
    """
    heap = [find_bin_split(values, 0, len(values))]
    borders: list[float] = []
    while len(borders) < border_count and heap[0].gain > -math.inf:
        best = pop_heap(heap)
        borders.append(compute_border(values, best.split_index))
        push_heap(heap, find_bin_split(values, best.start, best.split_index))
        push_heap(heap, find_bin_split(values, best.split_index, best.stop))
    return borders


def compute_median_borders(values: Column, border_count: int) -> list[float]:
    """Return a border below the value at each of `border_count` evenly spaced ranks."""
    ranks = [step * len(values) // (border_count + 1) for step in range(1, border_count + 1)]
    split_indices = [bisect_left(values, values[rank]) for rank in ranks]
    return [compute_border(values, index) for index in split_indices if index > 0]


def compute_uniform_borders(values: Column, border_count: int) -> list[float]:
    """Divide the range of the sorted `values` into bins of equal width."""
    width = to_float32(values[-1] - values[0])
    steps = range(1, border_count + 1) if width > 0 else ()
    return [
        to_float32(values[0] + to_float32(to_float32(step * width) / (border_count + 1)))
        for step in steps
    ]


def compute_border(values: Column, split_index: int) -> float:
    """Return the float32 midpoint of the value at `split_index` and the previous one."""
    return to_float32(0.5 * values[split_index - 1] + 0.5 * values[split_index])


@dataclass(frozen=True)
class BinSplit:
    """A split of the sorted values from `start` to `stop` into two bins."""

    start: int
    split_index: int
    stop: int
    gain: float


def find_bin_split(values: Column, start: int, stop: int) -> BinSplit:
    """Split a bin at the better end of the run of values that equal its median."""
    median = values[(start + stop) // 2]
    run_ends = bisect_left(values, median, start, stop), bisect_right(values, median, start, stop)
    best = BinSplit(start, start, stop, -math.inf)
    for index in run_ends:
        children_score = compute_log_size(index - start) + compute_log_size(stop - index)
        gain = children_score - compute_log_size(stop - start)
        if start < index < stop and gain > best.gain:
            best = BinSplit(start, index, stop, gain)
    return best


def compute_log_size(size: int) -> float:
    return math.log(size + LOG_SIZE_OFFSET)


# Bins of equal size have equal gains, so the heap's tie-breaking decides which of them get the last
# borders. `heapq` breaks ties differently from the library.


def push_heap(heap: list[BinSplit], item: BinSplit) -> None:
    """Append `item`, and sift it up past parents of strictly lower gain."""
    index = len(heap)
    heap.append(item)
    while index > 0 and heap[parent_index := (index - 1) // 2].gain < item.gain:
        heap[index], heap[parent_index] = heap[parent_index], item
        index = parent_index


def pop_heap(heap: list[BinSplit]) -> BinSplit:
    """Remove the root, and sift the last item down until both children have a lower gain."""
    heap[0], heap[-1] = heap[-1], heap[0]
    root, index = heap.pop(), 0
    while (child_index := 2 * index + 1) < len(heap):
        if child_index + 1 < len(heap) and heap[child_index].gain < heap[child_index + 1].gain:
            child_index += 1
        if heap[child_index].gain < heap[index].gain:
            break
        heap[index], heap[child_index] = heap[child_index], heap[index]
        index = child_index
    return root
