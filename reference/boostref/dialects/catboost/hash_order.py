"""The order in which CatBoost extends a tree's combinations: the iteration order of a hash table.

Clause ordered.combinations specifies no order. Here it determines which noise stream and which
`rsm` draw each new combination gets.
"""

from collections.abc import Mapping, Sequence

from boostref.dialects.catboost.generator import MASK_32, MASK_64

INITIAL_BUCKET_COUNT, RESIZED_BUCKET_COUNT = 7, 17
"""The size of the library's table, before and after a resize. No tree is deep enough for two."""

LIST_HASH_SEED, LIST_HASH_MULTIPLIER = 1988712, 984121
"""The constants of the library's polynomial hash."""

WANG_HASH_STEPS = ((1 - 2**32, -1, 22), (1 - 2**13, -1, 8), (9, 0, 15), (1 - 2**27, -1, 31))
"""The multiplier, addend and shift of each step of the library's integer hash."""


def sort_by_bucket[Item](items: Sequence[Item], hashes: Mapping[Item, int]) -> list[Item]:
    """Return the distinct items by bucket index, and within a bucket the last inserted first.

    >>> sort_by_bucket([8, 3, 1, 3, 7], hashes={1: 1, 3: 3, 7: 7, 8: 8})
    [7, 1, 8, 3]
    """
    order: list[Item] = []
    bucket_count = INITIAL_BUCKET_COUNT
    for item in items:
        if len(order) == bucket_count:
            bucket_count, order = RESIZED_BUCKET_COUNT, order[::-1]
        if item not in order:
            order.insert(0, item)
        bucket_indices = {stored: hashes[stored] % bucket_count for stored in order}
        order.sort(key=bucket_indices.__getitem__)
    return order


def hash_projection(
    categorical_features: Sequence[int],
    numeric_splits: Sequence[tuple[int, int]],
    one_hot_splits: Sequence[tuple[int, int]],
) -> int:
    """Hash a combination, which the library calls a projection.

    A split is a feature index with a border or value index. Numeric and categorical features are
    indexed separately, each from 0.
    """
    hashes = [
        hash_list(categorical_features),
        hash_list([hash_tuple(split) for split in numeric_splits]),
    ]
    if one_hot_splits:
        hashes.append(hash_list([hash_tuple(split) for split in one_hot_splits]))
    return hash_tuple(hashes)


def hash_list(values: Sequence[int]) -> int:
    """Return a polynomial hash of `values`, as a signed 32-bit integer."""
    digest = LIST_HASH_SEED
    for value in values:
        digest = (LIST_HASH_MULTIPLIER * digest + value) & MASK_32
    return digest - 2**32 if digest >= 2**31 else digest


def hash_tuple(values: Sequence[int]) -> int:
    """Fold `values` from last to first: hash the digest, then XOR it with the next value."""
    digest = values[-1] & MASK_64
    for value in reversed(values[:-1]):
        digest = (hash_integer(digest) ^ value) & MASK_64
    return digest


def hash_integer(key: int) -> int:
    """Return Thomas Wang's 64-bit integer hash."""
    for multiplier, addend, shift in WANG_HASH_STEPS:
        key = (key * multiplier + addend) & MASK_64
        key ^= key >> shift
    return key
