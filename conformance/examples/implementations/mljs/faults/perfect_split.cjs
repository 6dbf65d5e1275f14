// One split separates the targets. The error that remains, 0, is compared with gainThreshold.

const { DecisionTreeRegression } = require("ml-cart");

const [x, y] = [[1, 2], [0, 8]];
const tree = new DecisionTreeRegression({ minNumSamples: 1 });
tree.train(x, y);
console.log("x", ...x);
console.log("y", ...y);
console.log("expected", ...y);
console.log("actual", ...tree.predict(x));
