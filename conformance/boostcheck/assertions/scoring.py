"""Compare an inference engine with the scores that a library gave for the same model file."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

import boostref
from boostcheck.adapters.probabilities import to_probability_matrix
from boostcheck.contract import Array, tolerances
from boostcheck.errors import Unsupported
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.evidence import is_informative
from boostcheck.implementation.failures import MethodOutput, MismatchError
from boostcheck.scoring import localization
from boostcheck.scoring.corpus import CorpusModel, RecordedRows
from boostcheck.scoring.probing_rows import RowGroup, is_float32
from boostref.formats.model import ImportedBooster

LARGE_BATCH_ROW_COUNT = 2100
"""More than twice 1,024, and not a multiple of any usual block size."""

FOREST_CLAUSE = "scoring.lightgbm-forest"
CONSTANT_OFFSET_CLAUSES = {
    "lightgbm_text": "scoring.lightgbm-leaves",
    "xgboost_json": "scoring.xgboost-base-score",
    "catboost_json": "scoring.catboost-scale-and-bias",
}


@dataclass(frozen=True)
class Comparison:
    """One output of the engine and the library's, each with a row for every row of `recorded`."""

    method: str
    recorded: RecordedRows
    expected: Array
    actual: Array
    tolerance: float

    @property
    def incorrect_indices(self) -> list[int]:
        is_incorrect = (np.abs(self.actual - self.expected) > self.tolerance).any(axis=1)
        return list(np.flatnonzero(is_incorrect).tolist())


class EngineRun:
    """A model of the corpus, loaded by the engine under test."""

    def __init__(self, estimator: Estimator, corpus_model: CorpusModel) -> None:
        self.estimator, self.corpus_model = estimator, corpus_model
        self.model = estimator.import_model(corpus_model.path, corpus_model.format)
        self.has_float32_input = estimator.get_declared_option("feature_precision") == "float32"
        default_precision = "float32" if self.has_float32_input else "float64"
        self.precision = estimator.get_declared_option("precision") or default_precision
        if corpus_model.format == "xgboost_json":  # The library itself adds in float32.
            self.precision = "float32"

    @cached_property
    def reference(self) -> ImportedBooster:
        """The reference's reading of the file. It explains failures, and decides no verdict."""
        return boostref.import_model(self.corpus_model.path)

    def get_rows(self, *groups: RowGroup) -> RecordedRows:
        """Return the recorded rows that the engine's input type represents exactly."""
        recorded = self.corpus_model.get_rows(*groups)
        if self.has_float32_input:
            return recorded.select_rows(is_float32(recorded.rows).all(axis=1))
        return recorded

    def assert_scores(self, recorded: RecordedRows) -> None:
        """Assert that every output of the engine equals the library's."""
        is_raw_correct = False
        for comparison in self._iterate_comparisons(recorded):
            if comparison.incorrect_indices:
                raise self._make_mismatch_error(comparison, is_raw_correct)
            is_raw_correct |= comparison.method == "raw"
            self.estimator.has_evidence |= is_informative(comparison.expected, comparison.tolerance)

    def assert_batch_invariance(self, recorded: RecordedRows) -> None:
        """Assert that each row gets the same output alone, and anywhere in a large batch."""
        first = next(self._iterate_comparisons(recorded))
        rows, row_count = recorded.rows, len(recorded.rows)
        large_batch = np.arange(LARGE_BATCH_ROW_COUNT) % row_count
        for indices in (large_batch, *np.arange(row_count)[:, None]):
            actual = self.model.compute_matrix(first.method, rows[indices], first.actual.shape[1])
            batch = Comparison(
                first.method,
                recorded.select_rows(indices),
                first.actual[indices],
                actual,
                first.tolerance,
            )
            if batch.incorrect_indices:
                index = batch.incorrect_indices[0]
                summary = (
                    f"row {index} of a call with {len(indices)} rows has another output than in a "
                    f"call with {row_count}"
                )
                step = self._find_step(batch, index)
                lines = [] if step is None else [self._format_step(step, batch, index)]
                raise self._make_error(summary, lines, batch, index, "scoring.batch")

    def _iterate_comparisons(self, recorded: RecordedRows) -> Iterator[Comparison]:
        """Yield a comparison for each method that the engine supports for this file."""
        is_classifier = self.corpus_model.is_classifier
        is_compared = False
        for method in ("raw", "proba", "labels") if is_classifier else ("raw", "labels"):
            with contextlib.suppress(Unsupported):
                comparison = self._compare_output(method, recorded)
                is_compared = True
                yield comparison
        if not is_compared:
            raise Unsupported("the model has no supported method of prediction")

    def _compare_output(self, method: str, recorded: RecordedRows) -> Comparison:
        expected = self._convert_output(method, recorded.raw_scores, recorded.outputs)
        actual = self.model.compute_matrix(method, recorded.rows, expected.shape[1])
        # Engines with float64 scores, such as Treelite, may still compute the softmax in float32.
        precision = "float32" if method == "proba" else self.precision
        tolerance = tolerances.compute_absolute_tolerance(precision, recorded.raw_scores, expected)
        if method == "raw" and FOREST_CLAUSE in self.corpus_model.clauses:
            # The library's raw score is the sum. The mean is the score before the link.
            means = expected * self.reference.link.scale
            expected = means if tolerances.is_close(actual[0], means[0], tolerance) else expected
        return Comparison(method, recorded, expected, actual, tolerance)

    def _convert_output(self, method: str, raw_scores: Array, outputs: Array) -> Array:
        """Return the output of `method`, given the scores before and after the link."""
        if method == "raw" or not self.corpus_model.is_classifier:
            return raw_scores if method == "raw" else outputs
        probabilities = to_probability_matrix(outputs[:, 0] if outputs.shape[1] == 1 else outputs)
        if method == "proba":
            return probabilities
        return np.array(probabilities.argmax(axis=1)[:, None], dtype=np.float64)

    def _make_mismatch_error(self, comparison: Comparison, is_raw_correct: bool) -> MismatchError:
        indices, rows = comparison.incorrect_indices, comparison.recorded.rows
        summary = (
            f"{self.model.get_method_name(comparison.method)} differs from "
            f"{self.corpus_model.library} in {len(indices)} of {len(rows)} rows"
        )
        clause, lines = self._explain_mismatch(comparison, is_raw_correct)
        # The other incorrect rows may have other causes, which no single mutant would reproduce.
        rows, actual = (
            np.delete(array, indices[1:], axis=0) for array in (rows, comparison.actual)
        )
        value = actual[:, 0] if actual.shape[1] == 1 else actual
        self.model.call.outputs[:] = [MethodOutput(comparison.method, rows, value.tolist())]
        return self._make_error(summary, lines, comparison, indices[0], clause)

    def _explain_mismatch(
        self, comparison: Comparison, is_raw_correct: bool
    ) -> tuple[str, list[str]]:
        """Return the clause that the first incorrect row violates, and lines that show why."""
        indices, recorded = comparison.incorrect_indices, comparison.recorded
        index, differences = indices[0], comparison.actual - comparison.expected
        reference, row, clause = self.reference, recorded.rows[index], self.corpus_model.clauses[0]
        if is_raw_correct:
            if clause != FOREST_CLAUSE:
                clause = f"scoring.{reference.format.partition('_')[0]}-link"
            return clause, [f"the raw scores are correct; the objective is {reference.objective}"]
        float32_tolerance = tolerances.compute_absolute_tolerance("float32", comparison.expected)
        if np.abs(differences[index]).max() <= float32_tolerance:
            return clause, ['the error is that of float32; if it is intended, declare "precision"']
        is_constant_offset = np.ptp(differences, axis=0).max() <= 2 * comparison.tolerance
        if is_constant_offset and len(np.unique(comparison.expected, axis=0)) > 1:
            offsets = " ".join(f"{offset:.7g}" for offset in differences[0])
            line = f"every row differs by the same amount: {offsets}"
            return CONSTANT_OFFSET_CLAUSES[reference.format], [line]
        if (step := self._find_step(comparison, index)) is None:
            trace = localization.trace_row(reference, localization.read_row(reference, row))
            return clause, [f"the row's leaves: {localization.format_leaves(trace)}"]
        lines = [self._format_step(step, comparison, index)]
        if recorded.targets[index, 0] >= 0:  # An ordinary row may reveal any clause of the model.
            clause = localization.get_routing_clause(reference, step, row)
        if clause == "scoring.lightgbm-comparison" and not is_float32(row).all():
            lines.append('if the engine takes float32 input, declare "feature_precision"')
        return clause, lines

    def _find_step(self, comparison: Comparison, index: int) -> localization.Step | None:
        """Return the split that explains the engine's output, or else the one that is probed."""
        reference, row = self.reference, comparison.recorded.rows[index]

        def is_engine_output(raw_scores: Array) -> bool:
            outputs = np.array([reference.link.compute_outputs(raw_scores.tolist())])
            (output,) = self._convert_output(comparison.method, raw_scores[None], outputs)
            return tolerances.is_close(output, comparison.actual[index], comparison.tolerance)

        is_label = comparison.method == "labels" and self.corpus_model.is_classifier
        if not is_label and (
            step := localization.find_misrouted_step(reference, row, is_engine_output)
        ):
            return step
        target = tuple(comparison.recorded.targets[index].tolist())
        steps = localization.trace_row(reference, localization.read_row(reference, row)).steps
        return next((step for step in steps if step.location == target), None)

    def _format_step(self, step: localization.Step, comparison: Comparison, index: int) -> str:
        return localization.format_step(self.reference, step, comparison.recorded.rows[index])

    def _make_error(
        self, summary: str, lines: list[str], comparison: Comparison, index: int, clause: str
    ) -> MismatchError:
        column = 0 if comparison.expected.shape[1] == 1 else slice(None)
        return MismatchError(
            summary,
            model=self.model,
            lines=lines,
            method=comparison.method,
            query=comparison.recorded.rows[[index]],
            expected=comparison.expected[[index], column],
            actual=comparison.actual[[index], column],
            tolerance=comparison.tolerance,
            clause=clause,
        )
