#!/usr/bin/env bats
# bats file_tags=core

@test "Adding two vectors gives shape (4,) and the right values" {
  py <<'PY'
import tensorflow as tf

total = tf.add(tf.constant([1, 2, 3, 4]), tf.constant([5, 6, 7, 8]))
assert tuple(total.shape) == (4,), f"the shape is {total.shape}"
assert list(total.numpy()) == [6, 8, 10, 12], f"the values are {total.numpy()}"
PY
}

@test "Keras is present" {
  py <<'PY'
import tensorflow as tf

assert "keras" in tf.keras.__name__, f"tf.keras is {tf.keras.__name__}"
PY
}
