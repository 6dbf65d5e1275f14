// Serves booster.mjs over the protocol: boostcheck run --command "node worker.mjs"
import { createInterface } from "node:readline";
import * as booster from "./booster.mjs";

const splitNames = (text) => text.split(" ");
const ROUND_PARAMS = splitNames("n_estimators learning_rate sample_weight");
const STOPPING_PARAMS = splitNames("X_val y_val sample_weight_val n_iter_no_change");
const BOOSTING_PARAMS = [
  ...ROUND_PARAMS,
  ...STOPPING_PARAMS,
  ...splitNames("loss max_depth subsample random_state"),
];
const TREE_PARAMS = [...BOOSTING_PARAMS, ...splitNames("max_leaf_nodes min_samples_leaf")];
const SECOND_ORDER_PARAMS = splitNames("reg_lambda reg_alpha max_bins");
const SMOOTH_LOSSES = { loss: ["squared_error", "log_loss"] };

const FUNCTIONS = {
  adaboost: { fit: booster.fitAdaBoost, settings: ROUND_PARAMS },
  gradient_boosting: { fit: booster.fitGradientBoosting, settings: [...TREE_PARAMS, "alpha"] },
  newton_boosting: {
    fit: booster.fitNewtonBoosting,
    settings: [
      ...TREE_PARAMS,
      ...SECOND_ORDER_PARAMS,
      ...splitNames("gamma min_child_weight max_delta_step split_search"),
      ...splitNames("colsample_bytree colsample_bylevel colsample_bynode"),
    ],
    limited: SMOOTH_LOSSES,
  },
  ordered_boosting: {
    fit: booster.fitOrderedBoosting,
    settings: [
      ...BOOSTING_PARAMS,
      ...SECOND_ORDER_PARAMS,
      ...splitNames("categorical mode split_score shuffle max_one_hot max_combination"),
      ...splitNames("random_strength bagging_temperature"),
    ],
    limited: { ...SMOOTH_LOSSES, max_depth: { min: 1, max: 16 } },
  },
};

const models = new Map();
const OPERATIONS = {
  hello: () => ({ protocol: 1, functions: FUNCTIONS }), // JSON.stringify omits each `fit`.
  fit({ id, function: name, arguments: { X, y }, settings }) {
    models.set(id, FUNCTIONS[name].fit(X, y, settings));
    return { methods: Object.keys(models.get(id)) };
  },
  ask({ model, method, rows }) {
    if (!models.get(model)[method])
      throw new booster.UnsupportedError(`model ${model} has no method ${method}`);
    return models.get(model)[method](rows);
  },
  release(request) {
    request.models.forEach((id) => models.delete(id));
    return null;
  },
};

const decodeNumber = (_, x) => (["NaN", "Infinity", "-Infinity"].includes(x) ? Number(x) : x);
const encodeNumber = (_, x) => (typeof x === "number" && !Number.isFinite(x) ? String(x) : x);

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line, decodeNumber);
  const response = { id: request.id };
  try {
    response.result = OPERATIONS[request.op](request);
  } catch (error) {
    let kind = "crash";
    if (error instanceof booster.InputRejectedError) kind = "refused";
    if (error instanceof booster.UnsupportedError) kind = "unsupported";
    response.error = { kind, message: error.message, trace: error.stack };
  }
  console.log(JSON.stringify(response, encodeNumber));
}
