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

@test "tf.__version__ is the wheel's version" {
  py <<'PY'
import os, re
import tensorflow as tf

def release(version):
    """2.21.0-rc0 is 2.21.0rc0, and a post-release or a local build has the same code."""
    return re.sub(r"[-.]?(?=rc|dev|a|b)|\.post\d+|\+.*", "", version)

wheel = os.environ["TFTOOL_VERSION"]
assert release(tf.__version__) == release(wheel), f"it is {tf.__version__}, not {wheel}"
PY
}
