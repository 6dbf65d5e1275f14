"""The stored vectors are self-consistent, and agree with the table of conventions."""

import numpy as np

from boostcheck.contract.conventions import CONVENTIONS
from boostcheck.probing.probe_functions import PROBE_FUNCTIONS
from boostcheck.trees.traversal import predict_raw_scores
from boostcheck.vectors.loading import load_vectors
from docs.generators.conventions_page import PAGE_PATH, render_page

VECTOR_OUTPUTS = [
    (vector, output)
    for vector in load_vectors()
    for variant in vector.variants
    for output in variant.outputs
]


def test_ids_are_unique():
    assert len({vector.id for vector in load_vectors()}) == len(load_vectors())


def test_expected_outputs_are_keyed_by_known_options():
    for vector, output in VECTOR_OUTPUTS:
        for name, options in output.conventions.items():
            assert set(options) <= set(CONVENTIONS[name].options), vector.id


def test_every_option_has_a_source_and_a_distinguishing_probe():
    for name, convention in CONVENTIONS.items():
        assert all(option.attested_by for option in convention.options.values())
        if name not in PROBE_FUNCTIONS:
            option_sets = [
                set(output.conventions[name])
                for vector, output in VECTOR_OUTPUTS
                if name in vector.probes and name in output.conventions
            ]
            probed_options = {
                key for key, option in convention.options.items() if not option.is_fallback
            }
            for option in probed_options:
                matching_sets = [options for options in option_sets if option in options]
                assert probed_options.intersection(*matching_sets) == {option}


def test_stored_trees_predict_stored_scores():
    for vector, output in VECTOR_OUTPUTS:
        if output.raw:
            predicted = predict_raw_scores(
                output.export_trees(), vector.queries[output.get_query_mask()]
            )
            # Both are stored to at least 8 significant digits.
            magnitude = max(np.abs(vector.y).max(), np.abs(predicted).max())
            assert np.abs(predicted - output.get_scores()).max() <= 1e-6 * magnitude, vector.id


def test_inputs_are_exact_in_float32():
    for vector in load_vectors():
        if "precision" not in vector.probes:
            for array in (vector.X, vector.y, vector.queries):
                assert np.array_equal(array.astype(np.float32), array, equal_nan=True), vector.id


def test_conventions_page_is_up_to_date():
    assert PAGE_PATH.read_text(encoding="utf-8") == render_page()
