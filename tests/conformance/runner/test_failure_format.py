"""The text of one failure."""

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from boostcheck.implementation.failures import Call
from boostcheck.reports.failure import format_input


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.lists(st.floats(), min_size=1, max_size=8))
@example([1024.0, float(np.nextafter(1024.0, 2000))])
def test_printed_input_reads_back_as_the_same_floats(values):
    call = Call("adaboost", {"X": np.array(values)[:, np.newaxis]}, {"learning_rate": 1 / 3})
    data_line, parameter_line = format_input(call)
    np.testing.assert_array_equal(list(map(float, data_line.split()[2:])), values)
    assert float(parameter_line.split()[-1]) == 1 / 3
