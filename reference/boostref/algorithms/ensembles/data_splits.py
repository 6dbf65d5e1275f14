"""Select the rows that base estimators predict without training on them: folds, or a holdout set.

A classifier's random folds and holdout set are stratified by class.
"""

from collections.abc import Hashable

from boostref.core.random import Generator, compute_sample_size
from boostref.core.types import RowIndices, Vector
from boostref.validation.ensemble_dataset import EnsembleDataset, read_row_indices
from boostref.validation.labels import read_labels

DEFAULT_FOLD_COUNT = 5


def make_folds(
    dataset: EnsembleDataset, cv: int | None, folds: Vector | None, random_state: int
) -> list[RowIndices]:
    """Return the rows of each fold: from `folds`, or assigned round-robin after shuffling."""
    if folds is not None:
        return read_folds(dataset, cv, folds)
    row_count = len(dataset.rows)
    fold_count = max(2, min(DEFAULT_FOLD_COUNT, row_count)) if cv is None else cv
    if fold_count > row_count:
        raise ValueError(f"cv is {fold_count}, but X has {row_count} rows with positive weight")
    order = shuffle_within_classes(dataset, random_state)
    return [sorted(order[fold_index::fold_count]) for fold_index in range(fold_count)]


def read_folds(dataset: EnsembleDataset, cv: int | None, folds: Vector) -> list[RowIndices]:
    """Group the rows of `dataset` by their ids in `folds`, whose count must agree with `cv`."""
    fold_ids = read_labels(folds, "folds", len(dataset.targets))
    rows_by_fold: dict[Hashable, list[int]] = {}
    for row in dataset.rows:
        rows_by_fold.setdefault(fold_ids[row], []).append(row)
    if len(rows_by_fold) < 2:
        raise ValueError(
            "folds must assign the rows with positive weight to at least 2 folds, not "
            f"{len(rows_by_fold)}"
        )
    if cv is not None and cv != len(set(fold_ids)):
        raise ValueError(f"cv is {cv}, but folds has {len(set(fold_ids))} distinct values")
    return list(rows_by_fold.values())


def select_holdout_rows(
    dataset: EnsembleDataset, fraction: float, holdout: Vector | None, random_state: int
) -> RowIndices:
    """Return the rows in `holdout`, or a `fraction` of the rows, evenly spaced after shuffling."""
    row_count = len(dataset.rows)
    if holdout is not None:
        holdout_rows = sorted(set(read_row_indices(holdout, "holdout", dataset)))
        if len(holdout_rows) == row_count:
            raise ValueError(
                f"holdout contains every row ({row_count} of {row_count}), so the training set is "
                "empty"
            )
        return holdout_rows
    if row_count < 2:
        raise ValueError(f"blending requires 2 rows with positive weight, but X has {row_count}")
    size = min(compute_sample_size(row_count, fraction), row_count - 1)
    order = shuffle_within_classes(dataset, random_state)
    return sorted(order[(2 * index + 1) * row_count // (2 * size)] for index in range(size))


def shuffle_within_classes(dataset: EnsembleDataset, random_state: int) -> list[int]:
    """Shuffle the rows and group them by class, so that evenly spaced rows are stratified."""
    order = Generator(random_state).draw_permutation(dataset.rows)
    return order if dataset.classes is None else sorted(order, key=dataset.targets.__getitem__)
