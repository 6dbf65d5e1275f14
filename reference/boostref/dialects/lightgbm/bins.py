"""The library's bin thresholds. Unlike the reference's, they ignore sample weights."""

import math
from collections import Counter
from collections.abc import Sequence

from boostref.core.types import Column
from boostref.dialects.float32 import to_float32
from boostref.dialects.lightgbm.arithmetic import round_half_up

LIBRARY_ZERO_THRESHOLD = to_float32(1e-35)
"""The library's `kZeroThreshold`: a value of at most this magnitude counts as zero."""

LIBRARY_CATEGORY_COVERAGE = to_float32(0.99)
"""The library adds category bins beyond `max_bin` until they hold this fraction of the rows."""


def compute_bin_thresholds(values: Column, bin_count: int, min_data_in_bin: int) -> list[float]:
    """Return the ascending thresholds of a numeric feature.

    Unlike histogram.bins, zero has a bin even if no row is in it. The other bins are divided
    between the negative and the positive values, in proportion to their counts.

    >>> thresholds = compute_bin_thresholds([-2, -1, 0, 1, 2, 3, 4], 255, min_data_in_bin=2)
    >>> [round(threshold, 9) for threshold in thresholds]
    [-0.0, 0.0, 2.5]
    """
    negatives = [value for value in values if value < -LIBRARY_ZERO_THRESHOLD]
    positives = [value for value in values if value > LIBRARY_ZERO_THRESHOLD]
    thresholds = []
    if negatives and bin_count > 1:
        negative_fraction = len(negatives) / (len(negatives) + len(positives))
        negative_bin_count = max(1, int(negative_fraction * (bin_count - 1)))
        thresholds += compute_same_sign_thresholds(negatives, negative_bin_count, min_data_in_bin)
        thresholds.append(math.nextafter(-LIBRARY_ZERO_THRESHOLD, -math.inf))
    positive_bin_count = bin_count - 1 - len(thresholds)
    if positives and positive_bin_count > 0:
        thresholds.append(LIBRARY_ZERO_THRESHOLD)
        thresholds += compute_same_sign_thresholds(positives, positive_bin_count, min_data_in_bin)
    return thresholds


def compute_same_sign_thresholds(
    values: Column, bin_count: int, min_data_in_bin: int
) -> list[float]:
    """Bin values of one sign. Each threshold is one float above a midpoint."""
    distinct_values, counts = count_distinct_values(values)
    if len(distinct_values) <= bin_count:
        end_indices = find_min_count_bin_ends(counts, min_data_in_bin)
    else:
        bin_count = max(1, min(bin_count, len(values) // min_data_in_bin))
        end_indices = find_equal_frequency_bin_ends(counts, bin_count)
    midpoints = [(distinct_values[end] + distinct_values[end + 1]) / 2 for end in end_indices]
    return [math.nextafter(midpoint, math.inf) for midpoint in midpoints]


def count_distinct_values(values: Column) -> tuple[list[float], list[int]]:
    """Return the sorted values and their counts. Unlike tree.threshold, adjacent floats merge."""
    distinct_values: list[float] = []
    counts: list[int] = []
    for value in sorted(values):
        if distinct_values and value <= math.nextafter(distinct_values[-1], math.inf):
            distinct_values[-1] = value
            counts[-1] += 1
        else:
            distinct_values.append(value)
            counts.append(1)
    return distinct_values, counts


def find_min_count_bin_ends(counts: Sequence[int], min_data_in_bin: int) -> list[int]:
    """Return the index of each bin's last value, where every value could have its own bin.

    Unlike histogram.bins, values share a bin until it has `min_data_in_bin` rows.
    """
    end_indices = []
    bin_size = 0
    for index, count in enumerate(counts[:-1]):
        bin_size += count
        if bin_size >= min_data_in_bin:
            end_indices.append(index)
            bin_size = 0
    return end_indices


def find_equal_frequency_bin_ends(counts: Sequence[int], bin_count: int) -> list[int]:
    """Return the index of each bin's last value, where values outnumber the bins.

    A frequent value, whose count reaches the mean bin size, ends its bin. The rows of the other
    values are divided evenly among the remaining bins.
    """
    mean_bin_size = sum(counts) / bin_count
    is_frequent = [count >= mean_bin_size for count in counts]
    remaining_rows = sum([count for count in counts if count < mean_bin_size])
    remaining_bins = bin_count - is_frequent.count(True)
    target_size = remaining_rows / remaining_bins if remaining_bins else math.inf
    end_indices: list[int] = []
    bin_size = 0
    for index, count in enumerate(counts[:-1]):
        bin_size += count
        remaining_rows -= 0 if is_frequent[index] else count
        min_size = max(1, target_size / 2) if is_frequent[index + 1] else target_size
        if len(end_indices) < bin_count - 1 and (is_frequent[index] or bin_size >= min_size):
            end_indices.append(index)
            bin_size = 0
            if not is_frequent[index]:
                remaining_bins -= 1
                target_size = remaining_rows / remaining_bins if remaining_bins else math.inf
    return end_indices


def select_binned_categories(values: Column, max_bin: int, min_data_in_bin: int) -> list[float]:
    """Return the category ids that get a bin, the most frequent first. Negative ids are missing.

    Unlike histogram.category-split, the other categories count as missing too. `min_data_in_bin`
    does not apply to the first two.

    >>> select_binned_categories([5, 5, 5, 3, 3, 9, -1], max_bin=255, min_data_in_bin=2)
    [5, 3]
    """
    counts = Counter([value for value in values if value >= 0])
    uncovered_count = round_half_up(to_float32(LIBRARY_CATEGORY_COVERAGE * counts.total()))
    target_bin_count = min(max_bin, len(counts) + (counts.total() < len(values)))
    category_ids: list[float] = []
    # The sort is stable, so the lower id is first among equal counts.
    for category_id in sorted(sorted(counts), key=counts.__getitem__, reverse=True):
        is_complete = uncovered_count <= 0 and 1 + len(category_ids) >= target_bin_count
        if is_complete or (counts[category_id] < min_data_in_bin and len(category_ids) >= 2):
            break
        category_ids.append(category_id)
        uncovered_count -= counts[category_id]
    return category_ids
