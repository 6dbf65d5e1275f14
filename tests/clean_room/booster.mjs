// Four boosters, written from the clauses and the protocol alone, with uncommon conventions: the
// base score is zero, scores are float32, trees grow depth first, a row goes left if x < the upper
// adjacent value, ties select the highest threshold, gamma prunes, rows are sampled by Bernoulli
// trials, and early stopping returns the last model.

export class InputRejectedError extends Error {}
export class UnsupportedError extends Error {}

const range = (n) => Array.from({ length: n }, (_, i) => i);
const sum = (items, getValue = (x) => x) =>
  items.reduce((total, item) => total + getValue(item), 0);
const sortUnique = (values) => [...new Set(values)].sort((a, b) => (a < b ? -1 : a > b ? 1 : 0));
const sigmoid = (score) => 1 / (1 + Math.exp(-score));
const clip = (x, bound) => Math.max(-bound, Math.min(bound, x));
const applySoftThreshold = (G, alpha) => Math.sign(G) * Math.max(0, Math.abs(G) - alpha);

function softmax(scores) {
  const maxScore = Math.max(...scores);
  const exponentials = scores.map((score) => Math.exp(score - maxScore));
  const total = sum(exponentials);
  return exponentials.map((exponential) => exponential / total);
}

/** Returns a splitmix32 generator of uniform numbers on (0, 1). */
function makeRng(seed) {
  let state = Math.imul(seed + 1, 0x2c1b3c6d);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let z = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    z = Math.imul(z ^ (z >>> 15), 0x735a2d97);
    return (((z ^ (z >>> 15)) >>> 0) + 0.5) / 2 ** 32;
  };
}

function shuffleItems(items, rng) {
  const keyed = items.map((item) => [rng(), item]);
  return keyed.sort((a, b) => a[0] - b[0]).map(([, item]) => item);
}

function sampleFraction(items, fraction, rng) {
  if (fraction >= 1) return items;
  return sortUnique(shuffleItems(items, rng).slice(0, Math.ceil(fraction * items.length)));
}

/** Returns the upper weighted alpha-quantile of getValue(row). */
function computeQuantile(rows, getValue, w, alpha) {
  const sorted = [...rows].sort((a, b) => getValue(a) - getValue(b));
  const target = alpha * sum(rows, (i) => w[i]) * (1 + 1e-12);
  let cumulativeWeight = 0;
  return getValue(sorted.find((i) => (cumulativeWeight += w[i]) > target) ?? sorted.at(-1));
}

/** Returns the largest float64 below x, to convert `<` to the protocol's `<=`. */
function getPreviousFloat(x) {
  if (x === -Infinity) return x;
  if (x === 0) return -Number.MIN_VALUE;
  const number = new Float64Array([x]);
  new BigInt64Array(number.buffer)[0] += x > 0 ? -1n : 1n;
  return number[0];
}

function dropZeroWeightRows(X, y, weights) {
  const keptRows = range(y.length).filter((i) => !weights || weights[i] > 0);
  if (!keptRows.length) throw new InputRejectedError("sample_weight must have a positive entry");
  return [
    keptRows.map((i) => X[i]),
    keptRows.map((i) => y[i]),
    keptRows.map((i) => weights?.[i] ?? 1),
  ];
}

// Trees are nested: a leaf is {value}, and a split is {feature, upper, missingLeft, left, right}.
// A split with its own `isLeft` tests a category, and cannot be exported.

function isLeft(split, row) {
  if (split.isLeft) return split.isLeft(row);
  const x = row[split.feature];
  return Number.isNaN(x) ? Boolean(split.missingLeft) : x < split.upper;
}

function predictTree(node, row) {
  while (node.left) node = isLeft(node, row) ? node.left : node.right;
  return node.value;
}

function flattenTree(node, nodes = []) {
  if (!node.left) {
    nodes.push({ value: node.value });
    return nodes;
  }
  if (node.isLeft) throw new UnsupportedError("the tree JSON format has no categorical splits");
  const flatNode = { feature: node.feature, threshold: getPreviousFloat(node.upper) };
  flatNode.missing = node.missingLeft ? "left" : "right";
  nodes.push(flatNode);
  for (const side of ["left", "right"]) {
    flatNode[side] = nodes.length;
    flattenTree(node[side], nodes);
  }
  return nodes;
}

function makeModel(rounds, outputCount, kind) {
  const computeStages = (row) => {
    const scores = new Float32Array(outputCount);
    return rounds.map((trees) => {
      trees.forEach((tree, k) => (scores[k] += predictTree(tree, row)));
      return outputCount > 1 ? [...scores] : scores[0];
    });
  };
  const predictRaw = (row) =>
    computeStages(row).at(-1) ?? (outputCount > 1 ? Array(outputCount).fill(0) : 0);
  const predictProbabilities = (row) =>
    softmax(outputCount > 1 ? predictRaw(row) : [0, predictRaw(row)]);
  const predictLabel = (row) => {
    const scores = outputCount > 1 ? predictRaw(row) : [0, predictRaw(row)];
    return scores.lastIndexOf(Math.max(...scores));
  };
  const predictRow = {
    values: predictRaw,
    classes: predictLabel,
    signs: (row) => (predictRaw(row) < 0 ? -1 : 1),
  }[kind];
  return {
    predict_raw: (X) => X.map(predictRaw),
    predict: (X) => X.map(predictRow),
    ...(kind === "classes" && { predict_proba: (X) => X.map(predictProbabilities) }),
    staged_predict_raw(X) {
      const stagesByRow = X.map(computeStages);
      return rounds.map((_, m) => stagesByRow.map((scores) => scores[m]));
    },
    export_trees: () => ({
      start: Array(outputCount).fill(0),
      rounds: rounds.map((trees) => trees.map((tree) => flattenTree(tree))),
    }),
  };
}

export function fitAdaBoost(allX, allY, params) {
  let [X, y, w] = dropZeroWeightRows(allX, allY, params.sample_weight);
  if (X.flat().some(Number.isNaN)) throw new InputRejectedError("X must not contain NaN");
  const rows = range(y.length);
  const rounds = [];
  while (rounds.length < params.n_estimators) {
    const total = sum(w);
    w = w.map((weight) => weight / total);
    let best = null;
    for (const feature of range(X[0].length)) {
      const sorted = [...rows].sort((a, b) => X[a][feature] - X[b][feature] || 0);
      // The error of the stump that predicts -1 on the left and +1 on the right.
      let leftNegativeError = sum(rows, (i) => (y[i] < 0 ? w[i] : 0));
      for (let index = 1; index < sorted.length; index++) {
        leftNegativeError += y[sorted[index - 1]] * w[sorted[index - 1]];
        const upper = X[sorted[index]][feature];
        if (upper === X[sorted[index - 1]][feature]) continue;
        const error = Math.min(leftNegativeError, 1 - leftNegativeError);
        if (!best || error <= best.error)
          best = { error, feature, upper, vote: leftNegativeError < 0.5 ? 1 : -1 };
      }
    }
    if (!best) break;
    const predictVote = (i) => (isLeft(best, X[i]) ? -best.vote : best.vote);
    const error = sum(rows, (i) => (predictVote(i) === y[i] ? 0 : w[i]));
    if (error >= 0.5) break;
    const alpha = (params.learning_rate * Math.log((1 - error) / (error || 1e-10))) / 2;
    rounds.push([
      { ...best, left: { value: -alpha * best.vote }, right: { value: alpha * best.vote } },
    ]);
    if (error === 0) break;
    w = rows.map((i) => w[i] * Math.exp(-alpha * y[i] * predictVote(i)));
  }
  return makeModel(rounds, 1, "signs");
}

/** Returns the unweighted gradients g[k] and hessians h[k] of each output k at the scores F[k]. */
function computeDerivatives(params, y, w, F) {
  const rows = range(y.length);
  const getResidual = (i) => y[i] - F[0][i];
  const g = F.map(() => new Float32Array(y.length));
  const h = F.map(() => new Float32Array(y.length).fill(1));
  const delta =
    params.loss === "huber" &&
    computeQuantile(rows, (i) => Math.abs(getResidual(i)), w, params.alpha);
  for (const i of rows) {
    const r = getResidual(i);
    if (params.loss === "log_loss") {
      const p = F.length > 1 ? softmax(F.map((scores) => scores[i])) : [sigmoid(F[0][i])];
      p.forEach((probability, k) => {
        g[k][i] = probability - (y[i] === (F.length > 1 ? k : 1));
        h[k][i] = probability * (1 - probability);
      });
    } else if (params.loss === "absolute_error") g[0][i] = -Math.sign(r);
    else if (params.loss === "quantile")
      g[0][i] = r > 0 ? -params.alpha : r < 0 ? 1 - params.alpha : 0;
    else g[0][i] = params.loss === "huber" ? -clip(r, delta) : -r;
  }
  return { g, h, delta, getResidual };
}

function computeValidationLoss(params, F, delta) {
  return sum(range(params.y_val.length), (i) => {
    const y = params.y_val[i];
    const r = y - F[0][i];
    const losses = {
      squared_error: () => (r * r) / 2,
      absolute_error: () => Math.abs(r),
      quantile: () => (r > 0 ? params.alpha : params.alpha - 1) * r,
      huber: () => clip(r, delta) * (r - clip(r, delta) / 2),
      log_loss: () => -Math.log(softmax(F.length > 1 ? F.map((f) => f[i]) : [0, F[0][i]])[y]),
    };
    return (params.sample_weight_val?.[i] ?? 1) * losses[params.loss]();
  });
}

const countOutputs = (params, y) =>
  params.loss === "log_loss" && Math.max(...y) > 1 ? Math.max(...y) + 1 : 1;

/** `fitRound(rows, derivatives, F)` returns a tree for each output, and adds its values to F. */
function runRounds(y, w, outputCount, params, rng, fitRound) {
  const makeZeroScores = (n) => range(outputCount).map(() => new Float32Array(n));
  const F = makeZeroScores(y.length);
  const validationScores =
    params.n_iter_no_change && params.X_val && makeZeroScores(params.y_val.length);
  const rounds = [];
  let bestLoss = Infinity;
  let noChangeCount = 0;
  while (rounds.length < params.n_estimators) {
    const sampledRows = range(y.length).filter(
      () => params.subsample >= 1 || rng() < params.subsample,
    );
    const roundDerivatives = computeDerivatives(params, y, w, F);
    const trees = fitRound(sampledRows, roundDerivatives, F);
    rounds.push(trees);
    if (!validationScores) continue;
    trees.forEach((tree, k) =>
      params.X_val.forEach((row, i) => (validationScores[k][i] += predictTree(tree, row))),
    );
    const loss = computeValidationLoss(params, validationScores, roundDerivatives.delta);
    noChangeCount = loss < bestLoss ? 0 : noChangeCount + 1;
    bestLoss = Math.min(bestLoss, loss);
    if (noChangeCount >= params.n_iter_no_change) break;
  }
  return makeModel(rounds, outputCount, params.loss === "log_loss" ? "classes" : "values");
}

function computeNewtonStep(G, H, params) {
  const denominator = H + (params.reg_lambda ?? 0);
  const step = denominator > 0 ? -applySoftThreshold(G, params.reg_alpha ?? 0) / denominator : 0;
  return params.max_delta_step > 0 ? clip(step, params.max_delta_step) : step;
}

function computeObjective(G, H, params) {
  const step = computeNewtonStep(G, H, params);
  return (
    G * step +
    ((H + (params.reg_lambda ?? 0)) * step * step) / 2 +
    (params.reg_alpha ?? 0) * Math.abs(step)
  );
}

/** Returns the lower bound of each bin but the first, for at most `maxBins` bins of similar weight. */
function proposeThresholds(rows, getValue, weights, maxBins) {
  const presentRows = rows.filter((i) => !Number.isNaN(getValue(i)));
  const values = sortUnique(presentRows.map(getValue));
  if (values.length <= maxBins) return values.slice(1);
  const thresholds = range(maxBins - 1).map((j) =>
    computeQuantile(presentRows, getValue, weights, (j + 1) / maxBins),
  );
  return sortUnique(thresholds).filter((threshold) => threshold > values[0]);
}

/** Fits a tree to the weighted gradients g and hessians h, with leaves computeLeafValue(rows). */
function growTree(X, allRows, g, h, params, rng, computeLeafValue) {
  const proposeForFeature = (rows, f) =>
    proposeThresholds(rows, (i) => X[i][f], h, params.max_bins);
  const features = sampleFraction(range(X[0].length), params.colsample_bytree ?? 1, rng);
  const treeThresholds =
    params.split_search === "per_tree" &&
    range(X[0].length).map((f) => proposeForFeature(allRows, f));
  const levelFeatures = [];

  function findBestSplit(rows, depth) {
    if (depth >= params.max_depth) return null;
    levelFeatures[depth] ??= sampleFraction(features, params.colsample_bylevel ?? 1, rng);
    const [G, H] = [sum(rows, (i) => g[i]), sum(rows, (i) => h[i])];
    let best = null;
    for (const feature of sampleFraction(levelFeatures[depth], params.colsample_bynode ?? 1, rng)) {
      const getValue = (i) => X[i][feature];
      const missingRows = rows.filter((i) => Number.isNaN(getValue(i)));
      const sorted = rows
        .filter((i) => !Number.isNaN(getValue(i)))
        .sort((a, b) => getValue(a) - getValue(b) || 0);
      const [GM, HM] = [sum(missingRows, (i) => g[i]), sum(missingRows, (i) => h[i])];
      let thresholds = treeThresholds
        ? treeThresholds[feature]
        : sortUnique(sorted.map(getValue)).slice(1);
      if (params.split_search === "per_node") thresholds = proposeForFeature(rows, feature);
      let [GP, HP, count] = [0, 0, 0];
      for (const upper of thresholds) {
        for (; count < sorted.length && getValue(sorted[count]) < upper; count++) {
          GP += g[sorted[count]];
          HP += h[sorted[count]];
        }
        if (count === 0 || count === sorted.length) continue;
        for (const missingLeft of [true, false]) {
          const [GL, HL] = missingLeft ? [GP + GM, HP + HM] : [GP, HP];
          const leftCount = count + (missingLeft ? missingRows.length : 0);
          if (Math.min(leftCount, rows.length - leftCount) < params.min_samples_leaf) continue;
          if (Math.min(HL, H - HL) < (params.min_child_weight || -Infinity)) continue;
          const gain =
            computeObjective(G, H, params) -
            computeObjective(GL, HL, params) -
            computeObjective(G - GL, H - HL, params);
          if (!best || gain >= best.gain) best = { gain, feature, upper, missingLeft };
        }
      }
    }
    return best?.gain > 0 ? best : null;
  }

  const makeNode = (rows, depth) => ({ rows, depth, split: findBestSplit(rows, depth) });
  function splitNode(node) {
    Object.assign(node, node.split);
    node.left = makeNode(
      node.rows.filter((i) => isLeft(node, X[i])),
      node.depth + 1,
    );
    node.right = makeNode(
      node.rows.filter((i) => !isLeft(node, X[i])),
      node.depth + 1,
    );
    return [node.left, node.right];
  }
  const growDepthFirst = (node) => node.split && splitNode(node).forEach(growDepthFirst);
  function pruneNode(node) {
    if (node.left) [node.left, node.right].forEach(pruneNode);
    if (node.left && !node.left.left && !node.right.left && node.gain < params.gamma)
      node.left = null;
    if (!node.left)
      node.value = node.rows.length ? params.learning_rate * computeLeafValue(node.rows) : 0;
  }

  const root = makeNode(allRows, 0);
  if (params.max_leaf_nodes >= allRows.length) growDepthFirst(root);
  else {
    const leaves = [root];
    while (leaves.length < params.max_leaf_nodes && leaves.some((leaf) => leaf.split)) {
      leaves.sort((a, b) => (a.split?.gain ?? 0) - (b.split?.gain ?? 0));
      leaves.push(...splitNode(leaves.pop()));
    }
  }
  pruneNode(root);
  return root;
}

function fitTreeBooster(allX, allY, params, isNewton) {
  const [X, y, w] = dropZeroWeightRows(allX, allY, params.sample_weight);
  const K = countOutputs(params, allY);
  const rng = makeRng(params.random_state);
  return runRounds(
    y,
    w,
    K,
    params,
    rng,
    (sampledRows, { getResidual, delta, ...roundDerivatives }, F) => {
      const trees = range(K).map((k) => {
        const g = w.map((weight, i) => weight * roundDerivatives.g[k][i]);
        const h = w.map((weight, i) => weight * roundDerivatives.h[k][i]);
        return growTree(X, sampledRows, g, isNewton ? h : w, params, rng, (rows) => {
          if (params.loss === "quantile")
            return computeQuantile(rows, getResidual, w, params.alpha);
          if (params.loss === "absolute_error") return computeQuantile(rows, getResidual, w, 0.5);
          if (params.loss === "huber") {
            const median = computeQuantile(rows, getResidual, w, 0.5);
            const deviationSum = sum(rows, (i) => w[i] * clip(getResidual(i) - median, delta));
            return median + deviationSum / sum(rows, (i) => w[i]);
          }
          const step = computeNewtonStep(
            sum(rows, (i) => g[i]),
            sum(rows, (i) => h[i]),
            params,
          );
          return !isNewton && K > 1 ? ((K - 1) / K) * step : step;
        });
      });
      trees.forEach((tree, k) => X.forEach((row, i) => (F[k][i] += predictTree(tree, row))));
      return trees;
    },
  );
}

export const fitGradientBoosting = (X, y, params) => fitTreeBooster(X, y, params, false);
export const fitNewtonBoosting = (X, y, params) => fitTreeBooster(X, y, params, true);

const PRIOR_WEIGHT = 2;

/** Returns the ordered statistics of `targets` by `keys`, and a lookup function for prediction. */
function computeOrderedStatistics(keys, targets, w, prior) {
  const sumsByKey = new Map();
  const getStatistic = (key) => {
    const [S, N] = sumsByKey.get(key) ?? [0, 0];
    return (S + PRIOR_WEIGHT * prior) / (N + PRIOR_WEIGHT);
  };
  const ordered = keys.map((key, i) => {
    const statistic = getStatistic(key);
    const [S, N] = sumsByKey.get(key) ?? [0, 0];
    sumsByKey.set(key, [S + w[i] * targets[i], N + w[i]]);
    return statistic;
  });
  return { ordered, getStatistic };
}

export function fitOrderedBoosting(allX, allY, params) {
  const rng = makeRng(params.random_state);
  const dataset = dropZeroWeightRows(allX, allY, params.sample_weight);
  const order = params.shuffle
    ? shuffleItems(range(dataset[1].length), rng)
    : range(dataset[1].length);
  const [X, y, w] = dataset.map((values) => order.map((i) => values[i]));
  const n = y.length;
  const rows = range(n);
  const K = countOutputs(params, allY);

  // A column is {values, thresholds, makeSplit(threshold)}. Row i goes left if values[i] < threshold.
  const listThresholds = (values) => proposeThresholds(rows, (i) => values[i], w, params.max_bins);
  const inputColumns = [];
  const statisticFeatures = [];
  for (const feature of range(X[0].length)) {
    const values = X.map((row) => row[feature]);
    if (!params.categorical.includes(feature)) {
      const thresholds = listThresholds(values); // NaN is never below a threshold.
      if (values.some(Number.isNaN) && !values.includes(Infinity)) thresholds.push(Infinity);
      inputColumns.push({ values, thresholds, makeSplit: (upper) => ({ feature, upper }) });
    } else if (new Set(values).size > params.max_one_hot) statisticFeatures.push(feature);
    else {
      for (const code of new Set(values)) {
        const makeSplit = () => ({ isLeft: (row) => !Object.is(row[feature], code) });
        inputColumns.push({
          values: values.map((x) => +Object.is(x, code)),
          thresholds: [1],
          makeSplit,
        });
      }
    }
  }

  function makeStatisticColumn(k, features, conditions = []) {
    const getKey = (row) =>
      [
        ...features.map((f) => row[f]),
        ...conditions.map((condition) => isLeft(condition, row)),
      ].join();
    const targets = K > 1 ? y.map((label) => +(label === k)) : y;
    const prior = sum(rows, (i) => w[i] * targets[i]) / sum(w);
    const { ordered, getStatistic } = computeOrderedStatistics(X.map(getKey), targets, w, prior);
    const makeSplit = (upper) => ({
      isLeft: (row) => getStatistic(getKey(row)) < upper,
      combination: { features, conditions },
    });
    return { values: ordered, thresholds: listThresholds(ordered), makeSplit };
  }

  function listCandidateColumns(splits, k) {
    const combinations = splits
      .filter((split) => split.combination)
      .map((split) => split.combination);
    const conditions = splits.filter((split) => !split.combination);
    if (conditions.length) combinations.push({ features: [], conditions });
    const combinedColumns = combinations
      .filter(
        (combination) =>
          combination.features.length + Math.min(1, combination.conditions.length) <
          params.max_combination,
      )
      .flatMap((combination) =>
        statisticFeatures
          .filter((f) => !combination.features.includes(f))
          .map((f) => makeStatisticColumn(k, [...combination.features, f], combination.conditions)),
      );
    return [
      ...inputColumns,
      ...statisticFeatures.map((f) => makeStatisticColumn(k, [f])),
      ...combinedColumns,
    ];
  }

  // A supporting model has the body [0, bodyEnd) and the tail [tailStart, tailEnd).
  const supportingModels = [];
  for (
    let bodyEnd = 1;
    params.mode !== "plain" && bodyEnd < n;
    bodyEnd = supportingModels.at(-1).tailEnd
  ) {
    const tailEnd = Math.min(n, params.mode === "prefix" ? bodyEnd + 1 : 2 * bodyEnd);
    supportingModels.push({
      bodyEnd,
      tailStart: bodyEnd,
      tailEnd,
      F: range(K).map(() => new Float32Array(tailEnd)),
    });
  }

  /** Returns the score of each of a column's thresholds, given each row's current leaf index. */
  function scoreThresholds({ values, thresholds }, leafIndices, scoringModels, weights) {
    const [dotProducts, squaredNorms] = [thresholds.map(() => 0), thresholds.map(() => 0)];
    const binIndices = values.map((x) => thresholds.filter((threshold) => !(x < threshold)).length);
    for (const { bodyEnd, tailStart, tailEnd, g } of scoringModels) {
      const leaves = new Map();
      for (let i = 0; i < tailEnd; i++) {
        if (!leaves.has(leafIndices[i]))
          leaves.set(leafIndices[i], new Float64Array(4 * (thresholds.length + 1)));
        const [sums, offset] = [leaves.get(leafIndices[i]), 4 * binIndices[i]];
        if (i < bodyEnd) {
          sums[offset] += weights[i] * g[i];
          sums[offset + 1] += weights[i];
        }
        if (i >= tailStart) {
          sums[offset + 2] += weights[i] * g[i];
          sums[offset + 3] += weights[i];
        }
      }
      for (const sums of leaves.values()) {
        for (const isLeftChild of [true, false]) {
          let [G, W, tailG, tailW] = [0, 0, 0, 0];
          for (let step = 0; step < thresholds.length; step++) {
            const thresholdIndex = isLeftChild ? step : thresholds.length - 1 - step;
            const offset = 4 * (isLeftChild ? thresholdIndex : thresholdIndex + 1);
            G += sums[offset];
            W += sums[offset + 1];
            tailG += sums[offset + 2];
            tailW += sums[offset + 3];
            const v = computeNewtonStep(G, W, params);
            dotProducts[thresholdIndex] += -v * tailG - params.reg_alpha * Math.abs(v);
            squaredNorms[thresholdIndex] += v * v * tailW;
          }
        }
      }
    }
    if (params.split_score === "l2") return dotProducts;
    return dotProducts.map((score, thresholdIndex) =>
      squaredNorms[thresholdIndex] > 0 ? score / Math.sqrt(squaredNorms[thresholdIndex]) : 0,
    );
  }

  /** Returns a function from a leaf index to its value, fitted to `trainingRows` and shrunk. */
  function fitLeaves(trainingRows, leafIndices, g, h) {
    const sums = new Map();
    for (const i of trainingRows) {
      const [G, H] = sums.get(leafIndices[i]) ?? [0, 0];
      sums.set(leafIndices[i], [G + w[i] * g[i], H + w[i] * h[i]]);
    }
    return (leaf) =>
      params.learning_rate * computeNewtonStep(...(sums.get(leaf) ?? [0, 0]), params);
  }

  return runRounds(y, w, K, params, rng, (sampledRows, roundDerivatives, F) => {
    const supportDerivatives = supportingModels.map((model) =>
      computeDerivatives(params, y.slice(0, model.tailEnd), w, model.F),
    );
    const sampledRowSet = new Set(sampledRows);
    return range(K).map((k) => {
      const weights = rows.map(
        (i) => sampledRowSet.has(i) * w[i] * (-Math.log(rng())) ** params.bagging_temperature,
      );
      const scoringModels = supportingModels.map((model, j) => ({
        ...model,
        g: supportDerivatives[j].g[k],
      }));
      if (params.mode === "plain")
        scoringModels.push({ bodyEnd: n, tailStart: 0, tailEnd: n, g: roundDerivatives.g[k] });
      const meanSquare = sum(rows, (i) => w[i] * roundDerivatives.g[k][i] ** 2) / sum(w);
      const noise =
        params.random_strength * (params.split_score === "l2" ? meanSquare : Math.sqrt(meanSquare));
      const splits = [];
      let leafIndices = rows.map(() => 0);
      while (splits.length < Math.min(params.max_depth, 16)) {
        let best = null;
        for (const column of listCandidateColumns(splits, k)) {
          scoreThresholds(column, leafIndices, scoringModels, weights).forEach(
            (exactScore, index) => {
              const score = exactScore + noise * Math.sqrt(12) * (rng() - 0.5);
              if (!best || score >= best.score)
                best = { score, column, upper: column.thresholds[index] };
            },
          );
        }
        if (!best) break;
        const nextLeafIndices = rows.map(
          (i) => 2 * leafIndices[i] + !(best.column.values[i] < best.upper),
        );
        if (new Set(nextLeafIndices).size === new Set(leafIndices).size) break;
        splits.push(best.column.makeSplit(best.upper));
        leafIndices = nextLeafIndices;
      }
      supportingModels.forEach((model, j) => {
        const getLeafValue = fitLeaves(
          sampledRows.filter((i) => i < model.bodyEnd),
          leafIndices,
          supportDerivatives[j].g[k],
          supportDerivatives[j].h[k],
        );
        for (let i = 0; i < model.tailEnd; i++) model.F[k][i] += getLeafValue(leafIndices[i]);
      });
      const getLeafValue = fitLeaves(
        sampledRows,
        leafIndices,
        roundDerivatives.g[k],
        roundDerivatives.h[k],
      );
      for (const i of rows) F[k][i] += getLeafValue(leafIndices[i]);
      const buildNode = (depth, leaf) =>
        depth === splits.length
          ? { value: getLeafValue(leaf) }
          : {
              ...splits[depth],
              left: buildNode(depth + 1, 2 * leaf),
              right: buildNode(depth + 1, 2 * leaf + 1),
            };
      return buildNode(0, 0);
    });
  });
}
