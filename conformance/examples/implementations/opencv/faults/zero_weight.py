"""One stump classifies every row, and OpenCV finds it without the last row, whose weight is 0."""

import cv2
import numpy as np

x, y, weights = np.float32([1, 2, 3, 4]), np.int32([-1, 1, 1, 1]), np.float32([1, 1, 1, 0])
model = cv2.ml.Boost_create()
model.setBoostType(cv2.ml.BOOST_DISCRETE)
model.setWeakCount(1)
model.setWeightTrimRate(0)
model.setMinSampleCount(1)
model.train(cv2.ml.TrainData_create(x[:, None], cv2.ml.ROW_SAMPLE, y, sampleWeights=weights))
print("x", *x)
print("y", *y)
print("weights", *weights)
print("expected", *y)
print("actual", *model.predict(x[:, None])[1].ravel())
