"""What `record=True` keeps of a split search. No fit depends on it."""

from collections.abc import Sequence

from boostref.algorithms.xgboost.column_sampling import ColumnSampler
from boostref.algorithms.xgboost.monotonic import MonotonicConstraints
from boostref.algorithms.xgboost.objective import (
    compute_structure_score,
    sum_derivatives,
)
from boostref.algorithms.xgboost.split_finding import (
    TreeParameters,
    find_constrained_split,
    find_split,
    propose_thresholds,
)
from boostref.core.dataset import SortedColumns
from boostref.core.losses.base import Derivatives
from boostref.core.tree import Branch, ThresholdCondition, Tree
from boostref.models.records import CandidateRecord, ProposalRecord
from boostref.training.history import TrainingHistory


def record_search(
    history: TrainingHistory,
    tree: Tree[float],
    root: SortedColumns,
    derivatives: Derivatives,
    column_sampler: ColumnSampler,
    parameters: TreeParameters,
) -> None:
    """Store the root's candidates and the proposed thresholds of `tree`."""
    candidates = list_root_candidates(root, derivatives, parameters)
    history.record_tree_detail("candidates", tuple(candidates))
    if parameters.split_search != "exact":
        features, is_local = column_sampler.tree_features, parameters.split_search == "per_node"
        proposals = list_proposals(tree, root, features, derivatives, parameters.max_bins, is_local)
        history.record_tree_detail("proposals", proposals)


def list_root_candidates(
    root: SortedColumns, derivatives: Derivatives, parameters: TreeParameters
) -> list[CandidateRecord]:
    """List each feature's best split of the root, and the objective after it."""
    total = sum_derivatives(root.rows, derivatives)
    root_score = compute_structure_score(total.gradient, total.hessian, parameters.regularization)
    candidates = []
    for feature in range(len(root.columns)):
        if feature in parameters.directions:
            constraints = MonotonicConstraints(parameters.directions, parameters.regularization)
            objectives = constraints.restrict_objectives(0, [feature])
            split = find_constrained_split(root, objectives, derivatives, total, parameters, None)
        else:
            split = find_split(root, [feature], derivatives, total, parameters)
        if split is not None and isinstance(split.condition, ThresholdCondition):
            threshold = split.condition.threshold
            candidates.append(CandidateRecord(feature, threshold, root_score - split.gain))
    return candidates


def list_proposals(
    tree: Tree[float],
    root: SortedColumns,
    features: Sequence[int],
    derivatives: Derivatives,
    max_bins: int,
    is_local: bool,
) -> ProposalRecord:
    """Repeat the proposals of `tree`: those of the root and, if `is_local`, of every branch."""
    proposals = {}
    stack = [(0, root)]
    while stack:
        node_index, sample = stack.pop()
        thresholds = propose_thresholds(sample, features, derivatives, max_bins)
        proposals[node_index] = {feature: tuple(thresholds[feature]) for feature in features}
        node = tree.nodes[node_index]
        if is_local and isinstance(node, Branch):
            child_rows = node.condition.partition_rows(root.columns, sample.rows)
            for child_index, rows in zip((node.left, node.right), child_rows):
                if isinstance(tree.nodes[child_index], Branch):
                    stack.append((child_index, sample.select_rows(rows)))
    return dict(sorted(proposals.items()))
