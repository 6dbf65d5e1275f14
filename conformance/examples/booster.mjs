// A small, complete booster with no dependencies, written from the clauses: AdaBoost, gradient
// boosting and Newton boosting. It does not depend on boostcheck; worker.mjs connects the two.
//
// A model is {start, rounds}, where each round holds one tree for each output, and a tree is a flat
// list of nodes with the root first.

const sumBy = (items, term) => items.reduce((total, item) => total + term(item), 0);
const makeRange = (length) => Array.from({ length }, (_, index) => index);

export function predictTree(tree, row) {
  let node = tree[0];
  while ("feature" in node) {
    node = tree[row[node.feature] <= node.threshold ? node.left : node.right];
  }
  return node.value;
}

/** Return one array of scores, with an entry for each output, from the first `rounds` rounds. */
export function predictScores(model, row, rounds = model.rounds.length) {
  const usedRounds = model.rounds.slice(0, rounds);
  return model.start.map(
    (baseScore, k) => baseScore + sumBy(usedRounds, (trees) => predictTree(trees[k], row)),
  );
}

export function computeProbabilities(raw) {
  const logits = raw.length === 1 ? [0, raw[0]] : raw;
  const maxLogit = Math.max(...logits);
  const exponentials = logits.map((logit) => Math.exp(logit - maxLogit));
  const total = sumBy(exponentials, (value) => value);
  return exponentials.map((value) => value / total);
}

/** Return the weights and the indices of the rows with positive weight. X must be finite. */
function prepareRows(X, sampleWeight) {
  if (!X.every((row) => row.every(Number.isFinite))) {
    throw new RangeError("X must be finite");
  }
  const weights = sampleWeight ?? X.map(() => 1);
  return { weights, rows: makeRange(X.length).filter((i) => weights[i] > 0) };
}

/** Yield every split between two distinct values, with the sums of `a` and `b` on each side. */
function* iterateSplits(X, rows, a, b) {
  for (const feature of makeRange(X[0].length)) {
    const sorted = rows.toSorted((i, j) => X[i][feature] - X[j][feature]);
    const suffixSums = [{ a: 0, b: 0, count: 0 }];
    const addRow = (side, i) => ({ a: side.a + a[i], b: side.b + b[i], count: side.count + 1 });
    for (const i of sorted.toReversed()) suffixSums.push(addRow(suffixSums.at(-1), i));
    let left = suffixSums[0];
    for (let index = 0; index + 1 < sorted.length; index++) {
      left = addRow(left, sorted[index]);
      const [low, high] = [X[sorted[index]][feature], X[sorted[index + 1]][feature]];
      if (low < high) {
        const midpoint = low / 2 + high / 2; // Between adjacent floats this may round up to `high`.
        const threshold = midpoint < high ? midpoint : low;
        yield { feature, threshold, left, right: suffixSums[sorted.length - left.count] };
      }
    }
  }
}

/** Grow a tree level by level. `computeGain` returns -Infinity for an invalid split. */
function growTree(X, rows, a, b, { maxDepth, computeGain, computeLeafValue }) {
  const tree = [];
  const queue = [{ rows, depth: 0 }];
  for (const node of queue) {
    let best = { gain: 0 };
    if (node.depth < maxDepth) {
      for (const split of iterateSplits(X, node.rows, a, b)) {
        const gain = computeGain(split.left, split.right);
        if (gain > best.gain) best = { ...split, gain };
      }
    }
    if (best.gain > 0) {
      const { feature, threshold } = best;
      tree.push({ feature, threshold, left: queue.length, right: queue.length + 1 });
      for (const goesLeft of [true, false]) {
        const side = node.rows.filter((i) => X[i][feature] <= threshold === goesLeft);
        queue.push({ rows: side, depth: node.depth + 1 });
      }
    } else {
      tree.push({ value: computeLeafValue(node.rows) });
    }
  }
  return tree;
}

// Each loss computes its base scores, and the gradient and hessian of one output for one row.
const LOSSES = {
  squared_error: {
    computeBaseScores: (y, rows, w) => [sumBy(rows, (i) => w[i] * y[i]) / sumBy(rows, (i) => w[i])],
    computeDerivatives: (target, raw) => [raw[0] - target, 1],
  },
  log_loss: {
    computeBaseScores(y, rows, w) {
      const classes = makeRange(1 + y.reduce((max, label) => Math.max(max, label), 1));
      const logs = classes.map((k) => Math.log(sumBy(rows, (i) => (y[i] === k ? w[i] : 0))));
      if (!logs.every(Number.isFinite)) throw new RangeError("y must contain every class");
      return classes.length === 2 ? [logs[1] - logs[0]] : logs;
    },
    computeDerivatives(target, raw, output) {
      const probabilities = computeProbabilities(raw);
      const label = raw.length === 1 ? 1 : output;
      const probability = probabilities[label];
      const complement = sumBy(probabilities.toSpliced(label, 1), (other) => other);
      return [target === label ? -complement : probability, probability * complement];
    },
  },
};

/** The boosting loop. `fitTree` gets the rows and their weighted gradients and hessians. */
function runBoosting(X, y, params, fitTree) {
  const { rows, weights } = prepareRows(X, params.sample_weight);
  const loss = LOSSES[params.loss];
  const baseScores = loss.computeBaseScores(y, rows, weights);
  const start = params.init === "zero" ? baseScores.map(() => 0) : baseScores;
  const model = { start, rounds: [] };
  let currentScores = X.map(() => model.start);
  for (let round = 0; round < params.n_estimators; round++) {
    const trees = makeRange(baseScores.length).map((output) => {
      const pairs = y.map((target, i) => loss.computeDerivatives(target, currentScores[i], output));
      const [g, h] = [0, 1].map((part) => pairs.map((pair, i) => weights[i] * pair[part]));
      return fitTree({ rows, weights, g, h, outputs: baseScores.length });
    });
    model.rounds.push(trees);
    currentScores = currentScores.map((raw, i) =>
      raw.map((score, k) => score + predictTree(trees[k], X[i])),
    );
  }
  return model;
}

const safeDivide = (dividend, divisor) => (divisor > 0 ? dividend / divisor : 0);

export function trainGradientBoosting(X, y, params) {
  return runBoosting(X, y, params, ({ rows, weights, g, h, outputs }) =>
    growTree(X, rows, g, weights, {
      maxDepth: params.max_depth,
      computeGain(left, right) {
        if (Math.min(left.count, right.count) < params.min_samples_leaf) return -Infinity;
        const meanDifference = left.a / left.b - right.a / right.b;
        return ((left.b * right.b) / (left.b + right.b)) * meanDifference * meanDifference;
      },
      computeLeafValue(leaf) {
        const damping = outputs > 1 ? (outputs - 1) / outputs : 1;
        const step = safeDivide(-sumBy(leaf, (i) => g[i]), sumBy(leaf, (i) => h[i]));
        return params.learning_rate * damping * step;
      },
    }),
  );
}

export function trainNewtonBoosting(X, y, params) {
  const softThreshold = (G) => Math.sign(G) * Math.max(Math.abs(G) - params.reg_alpha, 0);
  const computeWeight = (G, H) => safeDivide(-softThreshold(G), H + params.reg_lambda);
  const computeLossReduction = (G, H) => (-softThreshold(G) * computeWeight(G, H)) / 2;
  return runBoosting(X, y, params, ({ rows, g, h }) =>
    growTree(X, rows, g, h, {
      maxDepth: params.max_depth,
      computeGain(left, right) {
        if (Math.min(left.count, right.count) < params.min_samples_leaf) return -Infinity;
        if (Math.min(left.b, right.b) < params.min_child_weight) return -Infinity;
        const parentReduction = computeLossReduction(left.a + right.a, left.b + right.b);
        const childReduction =
          computeLossReduction(left.a, left.b) + computeLossReduction(right.a, right.b);
        return childReduction - parentReduction - params.gamma;
      },
      computeLeafValue: (leaf) =>
        params.learning_rate * computeWeight(sumBy(leaf, (i) => g[i]), sumBy(leaf, (i) => h[i])),
    }),
  );
}

/** Return the minimum-error stump, as a function from its estimator weight to a tree. */
function findBestStump(X, y, rows, weights) {
  const getClassWeights = (label) => y.map((target, i) => (target === label ? weights[i] : 0));
  let best = { error: Infinity };
  const splits = iterateSplits(X, rows, getClassWeights(1), getClassWeights(-1));
  for (const { feature, threshold, left, right } of splits) {
    for (const [vote, error] of [[1, left.b + right.a], [-1, left.a + right.b]]) {
      if (error < best.error) best = { feature, threshold, vote, error };
    }
  }
  const { feature, threshold, vote } = best;
  if (vote === undefined) {
    const majority = sumBy(rows, (i) => weights[i] * y[i]) > 0 ? 1 : -1;
    return (estimatorWeight) => [{ value: estimatorWeight * majority }];
  }
  const root = { feature, threshold, left: 1, right: 2 };
  return (estimatorWeight) => [
    root,
    { value: estimatorWeight * vote },
    { value: -estimatorWeight * vote },
  ];
}

export function trainAdaBoost(X, y, params) {
  let { rows, weights } = prepareRows(X, params.sample_weight);
  const model = { start: [0], rounds: [] };
  let estimatorWeightSum = 0;
  for (let round = 0; round < params.n_estimators; round++) {
    const total = sumBy(rows, (i) => weights[i]);
    weights = weights.map((weight) => weight / total);
    const stump = findBestStump(X, y, rows, weights);
    const margins = X.map((row, i) => y[i] * predictTree(stump(1), row));
    const error = sumBy(rows, (i) => (margins[i] < 0 ? weights[i] : 0));
    if (error >= 0.5) break;
    const estimatorWeight =
      error === 0
        ? estimatorWeightSum + 1
        : (params.learning_rate * Math.log((1 - error) / error)) / 2;
    model.rounds.push([stump(estimatorWeight)]);
    if (error === 0) break;
    estimatorWeightSum += estimatorWeight;
    weights = weights.map((weight, i) => weight * Math.exp(-estimatorWeight * margins[i]));
  }
  return model;
}
