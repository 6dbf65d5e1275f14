// A worker for ml-cart, the decision trees of ml.js. See ../../worker.mjs for the protocol.

import { createRequire } from "node:module";
import { createInterface } from "node:readline";

// require, unlike import, searches NODE_PATH.
const require = createRequire(import.meta.url);
const { DecisionTreeClassifier, DecisionTreeRegression } = require("ml-cart");

const models = new Map();

const OPERATIONS = {
  hello: () => ({
    protocol: 1,
    version: require("ml-cart/package.json").version,
    functions: { decision_tree: { settings: ["task", "max_depth"] } },
  }),
  fit({ id, arguments: { X, y }, settings: { task, max_depth: maxDepth } }) {
    const Tree = task === "classification" ? DecisionTreeClassifier : DecisionTreeRegression;
    const tree = new Tree({ maxDepth, minNumSamples: 1, gainThreshold: 0 });
    tree.train(X, y);
    models.set(id, tree);
    return { methods: ["predict"] };
  },
  ask: ({ model, rows }) => models.get(model).predict(rows),
  release({ models: ids }) {
    ids.forEach((id) => models.delete(id));
    return null;
  },
};

function handleRequest(request) {
  const { id, op, rows, arguments: data } = request;
  if ((rows ?? data?.X)?.flat().some(Number.isNaN)) {
    return { id, error: { kind: "unsupported", message: "ml-cart has no missing values" } };
  }
  try {
    return { id, result: OPERATIONS[op](request) };
  } catch (error) {
    return { id, error: { kind: "crash", message: error.message, trace: error.stack } };
  }
}

const NON_FINITE = ["NaN", "Infinity", "-Infinity"];
const decodeValue = (_, value) => (NON_FINITE.includes(value) ? Number(value) : value);
const encodeValue = (_, value) =>
  typeof value === "number" && !Number.isFinite(value) ? String(value) : value;

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(handleRequest(JSON.parse(line, decodeValue)), encodeValue));
}
