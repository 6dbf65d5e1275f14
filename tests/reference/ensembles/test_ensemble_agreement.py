"""A small seeded sample of the comparisons with scikit-learn."""

import numpy as np
import pytest

pytest.importorskip("sklearn")

from tests.reference.ensembles.agreement import COMPARISONS, DATASET_TASKS, compute_test_scores


@pytest.mark.parametrize("name", COMPARISONS)
@pytest.mark.slow
def test_predictions_match_sklearn(name):
    compare, tolerance = COMPARISONS[name]
    assert max(map(compare, range(2))) <= tolerance


@pytest.mark.slow
@pytest.mark.parametrize("dataset_name", DATASET_TASKS)
@pytest.mark.parametrize("name", ["bagging", "random_forest"])
def test_accuracy_on_real_data_is_not_significantly_lower(name, dataset_name):
    differences = np.diff(compute_test_scores(name, dataset_name, seed_count=8, n_estimators=8))
    assert differences.mean() <= 3 * differences.std(ddof=1) / len(differences) ** 0.5
