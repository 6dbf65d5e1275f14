// A complete worker for booster.mjs (Node.js 26 or later):
//
//     boostcheck run --command "node worker.mjs"
//
// It reads one request from each line of standard input, and writes one reply line for it.

import { createInterface } from "node:readline";
import * as booster from "./booster.mjs";

const COMMON_PARAMS = ["n_estimators", "learning_rate", "sample_weight"];
const TREE_PARAMS = [...COMMON_PARAMS, "loss", "init", "max_depth", "min_samples_leaf"];
const REGULARIZATION_PARAMS = ["reg_lambda", "reg_alpha", "gamma", "min_child_weight"];
const limited = { loss: ["squared_error", "log_loss"] };

const CAPABILITIES = {
  adaboost: { settings: COMMON_PARAMS },
  gradient_boosting: { settings: TREE_PARAMS, limited },
  newton_boosting: { settings: [...TREE_PARAMS, ...REGULARIZATION_PARAMS], limited },
};
const TRAINERS = {
  adaboost: booster.trainAdaBoost,
  gradient_boosting: booster.trainGradientBoosting,
  newton_boosting: booster.trainNewtonBoosting,
};

class UnsupportedError extends Error {}

/** Wrap a model in the methods of the contract. One output is a number, and not a list of one. */
function createModelMethods(model, params) {
  const predictRaw = (rows, rounds) =>
    rows
      .map((row) => booster.predictScores(model, row, rounds))
      .map((outputs) => (outputs.length > 1 ? outputs : outputs[0]));
  const methods = {
    predict_raw: (rows) => predictRaw(rows),
    staged_predict_raw: (rows) => model.rounds.map((_, index) => predictRaw(rows, index + 1)),
    export_trees: () => model,
  };
  if (params.loss === "log_loss") {
    methods.predict_proba = (rows) =>
      rows.map((row) => booster.computeProbabilities(booster.predictScores(model, row)));
  }
  return methods;
}

const models = new Map();

const OPERATIONS = {
  hello: () => ({ protocol: 1, version: "1.0", functions: CAPABILITIES }),
  fit({ id, function: name, arguments: { X, y }, settings: params }) {
    if (X.some((row) => row.some(Number.isNaN))) {
      throw new UnsupportedError("X contains NaN; missing values are not supported");
    }
    models.set(id, createModelMethods(TRAINERS[name](X, y, params), params));
    return { methods: Object.keys(models.get(id)) };
  },
  ask({ model, method, rows }) {
    if (!Object.hasOwn(models.get(model), method)) {
      throw new UnsupportedError(`the model has no method ${method}`);
    }
    return models.get(model)[method](rows);
  },
  release({ models: ids }) {
    ids.forEach((id) => models.delete(id));
    return null;
  },
};

function handleRequest(request) {
  try {
    return { id: request.id, result: OPERATIONS[request.op](request) };
  } catch (error) {
    let kind = "crash";
    if (error instanceof UnsupportedError) kind = "unsupported";
    if (error instanceof RangeError) kind = "refused";
    return { id: request.id, error: { kind, message: error.message, trace: error.stack } };
  }
}

// JSON has no NaN or infinity, so the protocol encodes them as strings.
const NON_FINITE = ["NaN", "Infinity", "-Infinity"];
const decodeValue = (_, value) => (NON_FINITE.includes(value) ? Number(value) : value);
const encodeValue = (_, value) =>
  typeof value === "number" && !Number.isFinite(value) ? String(value) : value;

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(handleRequest(JSON.parse(line, decodeValue)), encodeValue));
}
