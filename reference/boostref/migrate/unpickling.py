"""Read a pickle into inert records. No name in it is imported, and no constructor is called."""

import io
import pickle
import pickletools
import reprlib
from typing import Any, ClassVar, Self

MODEL_NAMES = {
    "boostref.boosting.adaboost_model": ["AdaBoostModel", "AdaBoostRound"],
    "boostref.boosting.model": ["Booster", "Round"],
    "boostref.boosting.ordered.combinations": ["CategoryFeature", "Combination"],
    "boostref.data": ["Schema"],
    "boostref.ecosystem.estimators": ["Classifier", "Regressor"],
    "boostref.ensembles.bagging": ["Bag"],
    "boostref.ensembles.members": ["Member", "OneClass"],
    "boostref.ensembles.stacking": ["Stack"],
    "boostref.ensembles.voting": ["Committee"],
    "boostref.learners.cart": ["TreeModel"],
    "boostref.learners.linear": ["LinearModel"],
    "boostref.learners.logistic": ["LogisticModel"],
    "boostref.learners.naive_bayes": ["NaiveBayes"],
    "boostref.learners.neighbours": ["Neighbours"],
    "boostref.trees.cut_table": ["Candidate"],
    "boostref.trees.tree": ["Branch", "CategorySet", "Leaf", "Threshold", "Tree"],
}

# A Classifier or Regressor refers to these in its parameters, which the conversion omits.
ALGORITHM_NAMES = {
    "boostref.boosting.adaboost": ["adaboost"],
    "boostref.boosting.gradient": ["gradient_boosting"],
    "boostref.boosting.histogram.training": ["histogram_boosting"],
    "boostref.boosting.newton": ["newton_boosting"],
    "boostref.boosting.ordered.training": ["ordered_boosting"],
    "boostref.ensembles.bagging": ["bagging"],
    "boostref.ensembles.forest": ["random_forest"],
    "boostref.ensembles.stacking": ["blending", "stacking"],
    "boostref.ensembles.voting": ["voting"],
    "boostref.learners.cart": ["decision_tree"],
    "boostref.learners.least_squares": ["linear_regression"],
    "boostref.learners.logistic": ["logistic_regression"],
    "boostref.learners.naive_bayes": ["naive_bayes"],
    "boostref.learners.neighbours": ["k_nearest_neighbours"],
    "boostref.learners.stump": ["grid_stump", "stump"],
    "boostref.learners.svm": ["linear_svm"],
    "functools": ["partial"],
}

VALUE_NAMES = {
    "_codecs": ["encode"],
    "builtins": ["bytes", "frozenset", "getattr", "object", "range", "set", "xrange"],
    "copyreg": ["_reconstructor"],
    "datetime": ["date", "datetime", "time", "timedelta", "timezone"],
    "decimal": ["Decimal"],
    "fractions": ["Fraction"],
    "numpy": ["dtype", "ndarray"],
    "numpy._core.multiarray": ["_reconstruct", "scalar"],
    "numpy._core.numeric": ["_frombuffer"],
    "pandas._libs.tslibs.timedeltas": ["_timedelta_unpickle"],
    "pandas._libs.tslibs.timestamps": ["_unpickle_timestamp"],
    "uuid": ["UUID"],
    "zoneinfo": ["ZoneInfo"],
}

# The spellings of pickle protocols 0 to 2, and of numpy 1.
MODULE_ALIASES = {
    "__builtin__": "builtins",
    "copy_reg": "copyreg",
    "numpy.core.multiarray": "numpy._core.multiarray",
    "numpy.core.numeric": "numpy._core.numeric",
}


class Record:
    """What a pickle requested: the name of a class or function, its arguments and its state."""

    name: ClassVar[str]
    arguments: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *arguments: Any) -> Self:
        record = super().__new__(cls)
        record.arguments = arguments
        return record

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __repr__(self) -> str:
        return self.name


def is_record_class(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, Record)


def create_instance(record_class: Any, *_: Any) -> Any:
    """Replace copyreg._reconstructor, with which protocols 0 and 1 create an instance."""
    if not is_record_class(record_class):
        raise pickle.UnpicklingError(
            f"copyreg._reconstructor requires a class, not {reprlib.repr(record_class)}"
        )
    return record_class()


def get_zone_constructor(record_class: Any, attribute: Any) -> Any:
    """Replace getattr, with which a pickle refers to the method ZoneInfo._unpickle."""
    if is_record_class(record_class) and (record_class.name, attribute) == (
        "ZoneInfo",
        "_unpickle",
    ):
        return record_class
    raise pickle.UnpicklingError(
        "getattr is allowed only for ZoneInfo._unpickle, not for attribute "
        f"{reprlib.repr(attribute)} of {reprlib.repr(record_class)}"
    )


class ForbiddenNameError(ValueError):
    """The pickle refers to something other than the release's models and allowed value types."""


class RestrictedUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str, /) -> Any:
        module = MODULE_ALIASES.get(module, module)
        tables = (MODEL_NAMES, ALGORITHM_NAMES, VALUE_NAMES)
        if not any(name in table.get(module, ()) for table in tables):
            raise ForbiddenNameError(
                f"the pickle refers to {f'{module}.{name}'!r}, which is neither a model class of "
                "release 0.1.0 nor an allowed value type"
            )
        # A pickle can set attributes on what this returns, so each result is a new object.
        if name == "_reconstructor":
            return lambda *arguments: create_instance(*arguments)
        if name == "getattr":
            return lambda *arguments: get_zone_constructor(*arguments)
        return type(name, (Record,), {"name": name})


def read_records(content: bytes) -> Any:
    """Return the pickled object, with a Record for every instance of a class."""
    try:
        validate_opcodes(content)
        return RestrictedUnpickler(io.BytesIO(content)).load()
    except ForbiddenNameError:
        raise
    except Exception as error:  # The pickle module documents no closed list of exceptions.
        raise ValueError(f"not a valid pickle: {error}") from None


def validate_opcodes(content: bytes) -> None:
    """Reject corrupt lengths and memo indices, for which the unpickler would allocate memory."""
    stream = io.BytesIO(content)
    for opcode, argument, offset in pickletools.genops(stream):
        if opcode.name in ("PUT", "LONG_BINPUT", "FRAME") and int(argument or 0) > len(content):
            raise ValueError(
                f"{opcode.name} at byte {offset} exceeds the size of the file: its argument is "
                f"{argument}, and the file has {len(content)} bytes"
            )
    if stream.read().strip():
        raise ValueError(
            f"the pickle has trailing data after its STOP opcode at byte {offset}; expected 1 "
            "model per file"
        )
