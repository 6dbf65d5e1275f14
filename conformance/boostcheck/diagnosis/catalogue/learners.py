"""Mutants of the component learners."""

from boostcheck.diagnosis.mutant import make_mutant
from boostcheck.diagnosis.patching import make_patch
from boostref.algorithms.learners.logistic import logistic_regression
from boostref.algorithms.learners.naive_bayes import NaiveBayesModel, compute_moments, naive_bayes
from boostref.algorithms.learners.nearest_neighbors import NearestNeighborsModel
from boostref.algorithms.learners.svm import linear_svm

NEIGHBORS = ("k_nearest_neighbours",)
BAYES = ("naive_bayes",)
LOGISTIC = ("logistic_regression",)
SVM = ("linear_svm",)

MUTANTS = (
    make_mutant(
        "neighbours.nearest",
        "neighbors are found by Manhattan distance",
        NEIGHBORS,
        make_patch(
            NearestNeighborsModel.find_neighbors,
            "math.dist(point, other)",
            "math.fsum(abs(a - b) for a, b in zip(point, other))",
        ),
    ),
    make_mutant(
        "neighbours.nearest",
        "a training row is not its own neighbor",
        NEIGHBORS,
        make_patch(
            NearestNeighborsModel.find_neighbors,
            "math.dist(point, other)",
            "math.dist(point, other) or math.inf",
        ),
    ),
    make_mutant(
        "neighbours.answer",
        "the neighbors' weights are ignored",
        NEIGHBORS,
        make_patch(NearestNeighborsModel.average_targets, "self.weights[row]", "1.0"),
    ),
    make_mutant(
        "bayes.estimates",
        "all classes have the same prior",
        BAYES,
        make_patch(
            naive_bayes,
            "math.log(math.fsum(weights)) - math.log(math.fsum(dataset.weights))",
            "0.0",
        ),
    ),
    make_mutant(
        "bayes.estimates",
        "variances are corrected for sample size",
        BAYES,
        make_patch(
            compute_moments,
            "for offset in offsets], weights)",
            "for offset in offsets], weights) * len(offsets) / max(1, len(offsets) - 1)",
        ),
    ),
    make_mutant(
        "bayes.posterior",
        "the normal density lacks its factor 1 / sigma",
        BAYES,
        make_patch(NaiveBayesModel.compute_posterior, "math.log(variance) + ", ""),
    ),
    make_mutant(
        "logistic.objective",
        "C multiplies the penalty, not the log loss",
        LOGISTIC,
        make_patch(logistic_regression, "C * weight", "weight / C"),
    ),
    make_mutant(
        "logistic.objective",
        "C multiplies the mean log loss, not the sum",
        LOGISTIC,
        make_patch(logistic_regression, "C * weight", "C * weight / len(dataset.weights)"),
    ),
    make_mutant(
        "svm.objective",
        "the SVM ignores C",
        SVM,
        make_patch(linear_svm, "C * weight", "weight"),
    ),
    make_mutant(
        "svm.objective",
        "the SVM ignores sample_weight",
        SVM,
        make_patch(linear_svm, "X, y, sample_weight,", "X, y, None,"),
    ),
)
