"""Cases that cross the sizes at which implementations overflow or take another code path.

Those sizes are 32, 256, 4,096 and 65,536. A case is `<clause>/scale-<dimension>-<size>`, with the
name of its data variant unless that is plain. It starts from a small size, and ends as unsupported
if the measured time predicts a timeout. A documented limit may be enforced by rejecting the input.
The cases on samples have a false positive probability below 1e-6.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pytest

from boostcheck.assertions.scale import invariance, separable
from boostcheck.assertions.scale.problems import Variant
from boostcheck.assertions.scale.sizes import verify_sizes
from boostcheck.contract.algorithms import (
    ADABOOST,
    BAGGED,
    BINNED,
    BOOSTERS,
    CART,
    FOREST,
    GRADIENT,
    HISTOGRAM,
    NEWTON,
    NODE_WISE,
    ORDERED,
    REGULARIZED,
    SECOND_ORDER,
    TREES,
    TREES_AND_STUMPS,
)
from boostcheck.contract.cases import define_case_param
from boostcheck.implementation.estimator import Estimator

type Algorithms = tuple[str, ...]

TREE_MODELS = (*TREES_AND_STUMPS, *FOREST)
OTHER_MODELS = ("bagging", "voting", "stacking", "blending", "k_nearest_neighbours", "naive_bayes")
CLASSIFIERS = (*CART, *FOREST, "voting", "k_nearest_neighbours", "naive_bayes")
DATA_VARIANTS: dict[Variant, Algorithms] = {
    "plain": TREE_MODELS,
    "weighted-classes": TREE_MODELS,
    "missing-values": (*TREES, *FOREST),
    "categories": BINNED,
}


@dataclass(frozen=True)
class Dimension:
    """One way to enlarge a problem.

    Attributes:
        clause: The clause of its cases.
        name: The dimension, as in a case id.
        verify: The check, which takes an estimator, a size and a variant.
        exponent: The time of a naive implementation grows at most as this power of the size.
        description: The defects that its cases detect.
        cases: For each boundary, the sizes to verify, and the algorithms of each variant.
    """

    clause: str
    name: str
    verify: Callable[..., None]
    exponent: int
    description: str
    cases: Mapping[int, tuple[tuple[int, ...], Mapping[Variant, Algorithms]]]


DIMENSIONS = (
    Dimension(
        "tree.prediction",
        "batch",
        invariance.assert_batch_size_invariance,
        2,
        "A code path for large batches that loses a block, a default direction or a category.",
        {
            256: ((32, 256, 301), DATA_VARIANTS | {"plain": (*TREE_MODELS, *OTHER_MODELS)}),
            4096: ((500, 4201), DATA_VARIANTS),
            65536: ((500, 4000, 65601), {"plain": REGULARIZED}),
        },
    ),
    Dimension(
        "data.weights",
        "rows",
        invariance.assert_row_count_invariance,
        2,
        "A row index or count that overflows, or a code path for large nodes that differs.",
        {
            4096: ((300, 4400), DATA_VARIANTS),
            65536: ((300, 4000, 70000), {"plain": (*CART, *BOOSTERS)}),
        },
    ),
    Dimension(
        "boosting.seed",
        "threads",
        invariance.assert_thread_count_invariance,
        2,
        "A block of rows or features that is lost or counted twice when threads divide the work.",
        {4096: ((300, 4400), {"weighted-classes": (*REGULARIZED, *FOREST), "plain": GRADIENT})},
    ),
    Dimension(
        "boosting.subsample",
        "rows",
        separable.assert_sample_covers_rows,
        2,
        "A row sample that never reaches the last rows.",
        {4096: ((300, 6000), {"plain": BOOSTERS})},
    ),
    Dimension(
        "bagging.bootstrap",
        "rows",
        separable.assert_sample_covers_rows,
        2,
        "A bootstrap sample from a random number generator with a small range, such as 15 bits.",
        {32768: ((300, 4000, 44000), {"plain": FOREST})},
    ),
    Dimension(
        "data.feature-order",
        "features",
        invariance.assert_feature_count_invariance,
        2,
        "A feature index or mask that overflows, or a search that omits the last features.",
        {
            256: ((35, 261), DATA_VARIANTS),
            4096: ((300, 4101), {"plain": (*CART, *NEWTON, *ORDERED)}),
        },
    ),
    Dimension(
        "tree.keeps-splitting",
        "leaves",
        separable.assert_leaves_fit_targets,
        2,
        "A leaf or node index that overflows, or an undeclared limit on the number of leaves.",
        {
            32: ((64,), {"plain": (*TREES, *FOREST)}),
            256: ((32, 512), {"plain": (*TREES, *FOREST)}),
            4096: ((256, 4097), {"plain": (*CART, *SECOND_ORDER)}),
        },
    ),
    Dimension(
        "tree.max-depth",
        "depth",
        separable.assert_deep_tree_fits_targets,
        3,
        "A traversal stack or path mask of fixed size, or an undeclared limit on depth.",
        {
            32: ((35, 69), {"plain": (*NODE_WISE, *FOREST)}),
            256: ((69, 259), {"plain": (*NODE_WISE, *FOREST)}),
        },
    ),
    Dimension(
        "loss.multiclass-log-loss",
        "classes",
        separable.assert_classes_are_separated,
        3,
        "Classes that are sorted as strings, or a class index or buffer that overflows.",
        {32: ((12, 35), {"plain": BOOSTERS}), 256: ((35, 259), {"plain": HISTOGRAM})},
    ),
    Dimension(
        "tree.class-shares",
        "classes",
        separable.assert_classes_are_separated,
        3,
        "Classes that are sorted as strings, or a class index or buffer that overflows.",
        {32: ((12, 35), {"plain": CLASSIFIERS}), 256: ((35, 259), {"plain": (*CART, *FOREST)})},
    ),
    *(
        dimension
        for clause, algorithms in [
            ("histogram.category-split", HISTOGRAM),
            ("ordered.statistic", ORDERED),
        ]
        for dimension in (
            Dimension(
                clause,
                "category-codes",
                invariance.assert_category_code_invariance,
                2,
                "Category codes that are stored in a small integer or a bit set of fixed size.",
                {
                    32: ((32, 64), {"categories": algorithms}),
                    256: ((256,), {"categories": algorithms}),
                    65536: ((256, 4096, 65536), {"categories": algorithms}),
                },
            ),
            Dimension(
                clause,
                "category-count",
                separable.assert_categories_fit_targets,
                3,
                "Categories that are merged or dropped beyond an undeclared number.",
                {
                    32: ((36, 70), {"plain": algorithms}),
                    256: ((70, 300), {"plain": algorithms}),
                    4096: ((300, 4200), {"plain": algorithms}),
                },
            ),
        )
    ),
    *(
        Dimension(
            clause,
            "rounds",
            separable.assert_every_round_counts,
            2,
            "A round index that overflows, or a block of trees that prediction omits.",
            {256: ((9, 261), {"plain": algorithms})},
        )
        for clause, algorithms in [("boosting.rounds", BOOSTERS), ("adaboost.score", ADABOOST)]
    ),
    Dimension(
        "bagging.combine",
        "estimators",
        separable.assert_every_estimator_votes,
        2,
        "A vote count that overflows 8 bits.",
        {32: ((8, 33), {"plain": BAGGED}), 256: ((8, 256), {"plain": FOREST})},
    ),
)


def iterate_case_params() -> Iterator[Any]:
    for dimension in DIMENSIONS:
        for boundary, (sizes, variants) in dimension.cases.items():
            for variant, algorithms in variants.items():
                suffix = "" if variant == "plain" or len(variants) == 1 else f"-{variant}"
                yield define_case_param(
                    f"{dimension.clause}/scale-{dimension.name}-{boundary}{suffix}",
                    (dimension, sizes, variant),
                    algorithms=algorithms,
                    description=dimension.description,
                    allows_rejection=True,
                )


@pytest.mark.parametrize("inputs", list(iterate_case_params()))
def test_outputs_are_correct_at_scale(
    estimator: Estimator, inputs: tuple[Dimension, tuple[int, ...], Variant]
) -> None:
    dimension, sizes, variant = inputs
    requested_sizes: list[int] = []

    def verify_size(size: int) -> None:
        # The listed sizes share one small model. Any other size is requested only to be timed, and
        # may repeat a whole problem.
        requested_sizes.append(size)
        estimator.reuses_results = tuple(requested_sizes) == sizes[: len(requested_sizes)]
        dimension.verify(estimator, size, variant)

    verify_sizes(verify_size, sizes, dimension.exponent, estimator.implementation.client.timeout)
