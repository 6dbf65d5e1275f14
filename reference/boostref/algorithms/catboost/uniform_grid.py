"""Equal-width bins for target statistics, at a cost bounded by the rows and not by `max_bins`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from boostref.core.dataset import BinnedColumn

MAX_DENSE_BINS = 1024
"""Up to this many bins, every threshold is stored and scored."""


@dataclass(frozen=True)
class UniformGrid(Sequence[float]):
    """The thresholds between `bin_count` bins of equal width, computed on access."""

    low: float
    high: float
    bin_count: int

    def __len__(self) -> int:
        return self.bin_count - 1

    def __getitem__(self, index: Any) -> Any:
        step = range(1, self.bin_count)[index]
        return self.low + (self.high - self.low) * step / self.bin_count


def compute_uniform_thresholds(values: Sequence[float], bin_count: int) -> Sequence[float]:
    """Divide the range of some values into bins of equal width.

    >>> compute_uniform_thresholds([0, 1], bin_count=4)
    (0.25, 0.5, 0.75)
    """
    grid = UniformGrid(min(values), max(values), bin_count)
    return tuple(grid) if bin_count <= MAX_DENSE_BINS else grid


def drop_empty_bins(column: BinnedColumn) -> tuple[BinnedColumn, Sequence[int]]:
    """Renumber the bins without the empty ones. Also return their original indices.

    The threshold above an empty bin partitions the rows as the previous threshold does, which
    wins the tie. The first and last bins stay, for the splits that leave one side empty.

    >>> drop_empty_bins(BinnedColumn([7000, 5, 7000], bin_count=10_000))[1]
    [0, 5, 7000, 9999]
    """
    original_indices = sorted({0, *column.bins, column.bin_count - 1})
    new_indices = {original: new for new, original in enumerate(original_indices)}
    bins = [new_indices[original] for original in column.bins]
    return BinnedColumn(bins, len(original_indices)), original_indices
