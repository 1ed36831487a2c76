#!/usr/bin/env bats
# bats file_tags=gradients

load common

@test "Matmul's analytic gradient matches the numeric one" {
  py <<'PY'
import tensorflow as tf
from expect import close

a = tf.constant([[1.0, 2.0], [3.0, 4.0]], tf.float64)
b = tf.constant([[0.5], [-1.0]], tf.float64)
analytic, numeric = tf.test.compute_gradient(tf.matmul, [a, b])
close(analytic[0], numeric[0])
close(analytic[1], numeric[1])
close(analytic[1], a)
PY
}

@test "ReLU passes the gradient of positive inputs only" {
  py <<'PY'
import tensorflow as tf
from expect import equal

x = tf.constant([1.0, 2, 3, -5, -4, -3, 2, 10, -1])
with tf.GradientTape() as tape:
    tape.watch(x)
    y = tf.nn.relu(x)
equal(tape.gradient(y, x), [1, 1, 1, 0, 0, 0, 1, 1, 0])
PY
}

@test "The upstream gradient is ones by default" {
  py <<'PY'
import tensorflow as tf
from expect import equal

x = tf.Variable([1.0, 2.0, 3.0])
with tf.GradientTape(persistent=True) as tape:
    y = x * x
equal(tape.gradient(y, x), [2, 4, 6])
equal(tape.gradient(y, x, output_gradients=tf.constant([1.0, 0.0, 10.0])), [2, 0, 60])
PY
}
