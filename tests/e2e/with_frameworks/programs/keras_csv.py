import json
import sys

import keras
import numpy as np

x = np.random.default_rng(0).normal(size=(64, 8))
model = keras.Sequential([keras.layers.Dense(1)])
model.compile(keras.optimizers.SGD(float(sys.argv[1])), "mse", metrics=["mae"])
logger = keras.callbacks.CSVLogger(f"training_{sys.argv[1]}.log")
history = model.fit(x, x.sum(1), epochs=5, validation_split=0.25, callbacks=[logger]).history
print("run:", json.dumps(history))
