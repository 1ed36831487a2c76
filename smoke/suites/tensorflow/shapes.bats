#!/usr/bin/env bats
# bats file_tags=shapes

load common

@test "An unknown dimension passes through matmul" {
  py <<'PY'
import tensorflow as tf
from expect import equal

product = tf.function(lambda x: tf.matmul(x, tf.ones([2, 4])))
equal(product.get_concrete_function(tf.TensorSpec([None, 2])).output_shapes, [None, 4])
PY
}

@test "An unknown rank stays unknown" {
  py <<'PY'
import tensorflow as tf
from expect import equal

traced = tf.function(lambda x: tf.identity(x)).get_concrete_function(tf.TensorSpec(None))
equal(traced.output_shapes.rank, None)
equal(traced(tf.ones([1, 2, 3])).shape, [1, 2, 3])
PY
}

@test "A scalar has no dimensions and one element" {
  py <<'PY'
import tensorflow as tf
from expect import equal

scalar = tf.constant(7.5)
equal([scalar, tf.shape(scalar), tf.rank(scalar), tf.size(scalar)], [7.5, [], 0, 1])
PY
}

@test "A tensor may have 254 dimensions but not 255" {
  py <<'PY'
import tensorflow as tf
from expect import equal, raises

equal(tf.rank(tf.fill([1] * 254, 1.0)), 254)
with raises(tf.errors.InvalidArgumentError):
    tf.fill([1] * 255, 1.0)
PY
}

@test "A placeholder records its dtype and shape" {
  py <<'PY'
import tensorflow as tf
from expect import equal

with tf.Graph().as_default():
    node = tf.compat.v1.placeholder(tf.int32, [None, 3]).op.node_def
equal(sorted(node.attr), ["dtype", "shape"])
equal(node.attr["dtype"].type, tf.int32.as_datatype_enum)
equal(tf.TensorShape(node.attr["shape"].shape), [None, 3])
PY
}

@test "Variable handles share a value by container and name" {
  py <<'PY'
import tensorflow as tf
from expect import equal

def handle(container):
    return tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[2], container=container, shared_name="v")

first = handle("one")
equal([first.shape, first.dtype], [[], tf.resource])
tf.raw_ops.AssignVariableOp(resource=first, value=[1.0, 2.0])
equal(tf.raw_ops.ReadVariableOp(resource=handle("one"), dtype=tf.float32), [1.0, 2.0])
equal(tf.raw_ops.VarIsInitializedOp(resource=handle("other")), False)
PY
}

@test "String tensors keep their shape and bytes" {
  py <<'PY'
import tensorflow as tf
from expect import equal

strings = tf.constant([["a", ""], ["n\0l", "é" * 50]])
equal(strings.shape, [2, 2])
equal(tf.strings.length(strings), [[1, 0], [3, 100]])
equal(tf.identity(strings)[1, 0], b"n\0l")
PY
}

@test "Matmul, identity and shape ops agree" {
  py <<'PY'
import tensorflow as tf
from expect import equal, raises

product = tf.matmul([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]], [[1.0], [10.0]])
equal(tf.identity(product), [[21.0], [43.0], [65.0]])
equal(tf.shape_n([product, tf.transpose(product)]), [[3, 1], [1, 3]])
with raises(tf.errors.InvalidArgumentError):
    tf.matmul(product, product)
PY
}

@test "Grappler infers static properties" {
  py <<'PY'
import tensorflow as tf
from tensorflow.python.grappler.item import Item
from expect import equal

with tf.Graph().as_default() as graph:
    fed = tf.compat.v1.placeholder(tf.float32, [3, 2])
    graph.add_to_collection("train_op", tf.matmul(fed, tf.ones([2, 4]), name="product"))
    item = Item(tf.compat.v1.train.export_meta_graph())
[product] = item.GetOpProperties()["product"]
rows, columns = (dimension.size for dimension in product.shape.dim)
equal([product.dtype, columns], [tf.float32.as_datatype_enum, 4])
assert rows < -1, f"a fed placeholder's size should be symbolic, and is {rows}"
PY
}
