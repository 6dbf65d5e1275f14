"""The function that an adapter defines in order to be compared with a library's dialect."""

from boostcheck.contract import parameters as shared
from boostcheck.contract.types import FunctionSpec, Parameter

TRAIN = FunctionSpec(
    "train",
    (
        Parameter("rounds", 1, "the number of boosting rounds"),
        shared.SAMPLE_WEIGHT,
        shared.CATEGORICAL,
    ),
    arguments=("params", "X", "y"),
    returns="a model trained with the library's own parameters; requested only under --profile",
)

FUNCTIONS = (TRAIN,)
