"""The function that an inference engine defines: it reads a library's model file."""

from boostcheck.contract.types import FunctionSpec, Parameter

IMPORT_MODEL = FunctionSpec(
    "import_model",
    (Parameter("format", "", '"lightgbm_text", "xgboost_json" or "catboost_json"'),),
    arguments=("path",),
)

FUNCTIONS = (IMPORT_MODEL,)
