"""One split separates the targets, as it does for x = 1, 2, 3."""

import cv2
import numpy as np

x, y = np.float32([1e38, 2e38, 3e38]), np.float32([0, 0, 1])
tree = cv2.ml.DTrees_create()
tree.setMaxDepth(1)
tree.setMinSampleCount(1)
tree.setCVFolds(0)
tree.train(x[:, None], cv2.ml.ROW_SAMPLE, y)
print("x", *x)
print("y", *y)
print("expected", *y)
print("actual", *tree.predict(x[:, None])[1].ravel())
