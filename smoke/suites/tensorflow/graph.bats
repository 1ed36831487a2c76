#!/usr/bin/env bats
# bats file_tags=graph

load common

@test "A traced function has its data and control edges" {
  py <<'PY'
import tensorflow as tf
from expect import equal

@tf.function
def function(x):
    doubled = tf.add(x, x, name="doubled")
    with tf.control_dependencies([tf.no_op(name="first")]):
        return tf.negative(doubled, name="negated")

traced = function.get_concrete_function(tf.TensorSpec([], name="x"))
inputs = {node.name: list(node.input) for node in traced.graph.as_graph_def().node}
equal([inputs["doubled"], inputs["negated"]], [["x", "x"], ["doubled", "^first"]])
equal(traced(tf.constant(2.0)), -4.0)
PY
}

@test "XLA compiles a function" {
  py <<'PY'
import tensorflow as tf
from expect import equal

compiled = tf.function(lambda x: tf.reduce_sum(tf.matmul(x, x)), jit_compile=True)
x = tf.constant([[1.0, 2.0], [3.0, 4.0]])
equal(compiled(x), 54.0)
equal(compiled.experimental_get_compiler_ir(x)("hlo").split()[0], "HloModule")
PY
}

@test "A SavedModel reloads with its variables" {
  py <<'PY'
import tensorflow as tf
from expect import equal

module = tf.Module()
module.scale = tf.Variable(3.0)
module.apply = tf.function(lambda x: x * module.scale, input_signature=[tf.TensorSpec([None])])
tf.saved_model.save(module, "saved")
reloaded = tf.saved_model.load("saved")
equal([reloaded.scale, reloaded.apply([1.0, 2.0])], [3.0, [3.0, 6.0]])
PY
}

@test "A tf.data pipeline yields its batches in order" {
  py <<'PY'
import tensorflow as tf
from expect import equal

squares = tf.data.Dataset.range(10).map(tf.square, num_parallel_calls=2)
even = squares.filter(lambda x: x % 2 == 0)
equal(list(even.batch(2).prefetch(1)), [[0, 4], [16, 36], [64]])
PY
}

@test "A function converts to Lite and runs there" {
  py <<'PY'
import numpy as np
import tensorflow as tf
from expect import equal

double = tf.function(lambda x: x * 2.0).get_concrete_function(tf.TensorSpec([2]))
model = tf.lite.TFLiteConverter.from_concrete_functions([double], tf.Module()).convert()
equal(model[4:8], b"TFL3")
interpreter = tf.lite.Interpreter(model_content=model)
interpreter.allocate_tensors()
interpreter.set_tensor(interpreter.get_input_details()[0]["index"], np.float32([1, 2]))
interpreter.invoke()
equal(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]), [2, 4])
PY
}
