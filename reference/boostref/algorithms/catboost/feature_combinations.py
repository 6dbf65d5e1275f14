"""Feature combinations: Prokhorenkova et al. (2018), section 5, "Feature combinations".

A combination reads several columns as one categorical feature, such as (user, genre). There are
too many to try them all, so each tree builds them greedily from the splits that it already has.
"""

from collections.abc import Sequence

from boostref.core.tree import SplitCondition
from boostref.models.category_features import CategoryFeature, Combination


def list_combinations(
    used_combinations: Sequence[Combination], features: Sequence[int], max_size: int
) -> list[Combination]:
    """Return the combinations whose statistics a level may split, single features first.

    Clause ordered.combinations: the first level of a tree sees single categorical columns. A later
    level also sees each of them joined to a combination whose statistic the tree has already split,
    or joined to the outcomes of all its other splits so far, up to `max_combination` parts.

    Departures from the paper: joining the outcomes of numeric splits is the library's addition, and
    a one-hot feature joins only as such an outcome. `max_combination` is section 6's c_max.

    >>> [found.features for found in list_combinations([Combination((1,))], [0, 1], max_size=2)]
    [(0,), (1,), (0, 1)]
    """
    combinations = [Combination((feature,)) for feature in features]
    for used in used_combinations:
        for feature in features:
            if feature not in used.features and used.size < max_size:
                joined_features = tuple(sorted((*used.features, feature)))
                combinations.append(Combination(joined_features, used.conditions))
    return list(dict.fromkeys(combinations))


def list_used_combinations(
    splits: Sequence[SplitCondition], derived_features: Sequence[CategoryFeature], input_count: int
) -> list[Combination]:
    """Return the combinations that a tree with these splits may extend."""
    input_splits = sorted([split for split in splits if split.feature < input_count], key=repr)
    combinations = [Combination((), tuple(input_splits))] if input_splits else []
    for split in splits:
        if split.feature >= input_count:
            combinations.append(derived_features[split.feature - input_count].combination)
    return list(dict.fromkeys(combinations))
