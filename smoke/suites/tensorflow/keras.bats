#!/usr/bin/env bats
# bats file_tags=keras

load common

@test "A tiny model trains, saves and reloads" {
  py <<'PY'
import numpy as np
import tensorflow as tf
from expect import equal

tf.keras.utils.set_random_seed(0)
x = np.linspace(-1, 1, 16, dtype="float32").reshape(8, 2)
model = tf.keras.Sequential([tf.keras.Input([2]), tf.keras.layers.Dense(1)])
model.compile(tf.keras.optimizers.SGD(0.2), "mse")
losses = [float(model.train_on_batch(x, x @ [[2.0], [-1.0]] + 0.5)) for _ in range(20)]
assert losses[-1] < losses[0] / 2, f"the loss went from {losses[0]} to {losses[-1]}"
model.save("model.keras")
equal(tf.keras.models.load_model("model.keras")(x), model(x))
PY
}

@test "CategoryEncoding takes num_tokens" {
  py <<'PY'
import tensorflow as tf
from expect import equal

encode = tf.keras.layers.CategoryEncoding(num_tokens=4, output_mode="multi_hot")
equal(encode(tf.constant([[0, 1], [3, 3]])), [[1, 1, 0, 0], [0, 0, 0, 1]])
PY
}

@test "Discretization takes bin_boundaries" {
  py <<'PY'
import tensorflow as tf
from expect import equal

bins = tf.keras.layers.Discretization(bin_boundaries=[0.0, 1.0, 2.0])
equal(bins(tf.constant([[-1.5, 1.0, 3.4, 0.5]])), [[0, 2, 3, 1]])
PY
}

@test "Discretization adapts to num_bins" {
  py <<'PY'
import numpy as np
import tensorflow as tf
from expect import equal

bins = tf.keras.layers.Discretization(num_bins=4)
bins.adapt(np.arange(100, dtype="float32").reshape(25, 4))
equal(bins(tf.constant([[10.0, 37.0, 62.0, 90.0]])), [[0, 1, 2, 3]])
PY
}
