#!/usr/bin/env bats
# bats file_tags=interop

load common

@test "NumPy arrays make the round trip" {
  py <<'PY'
import numpy as np
import tensorflow as tf
from expect import equal

for dtype in ("bool", "uint8", "int64", "float16", "float64", "complex64"):
    array = np.arange(24).reshape(2, 3, 4).astype(dtype).transpose()
    back = tf.identity(array).numpy()
    equal([back, back.dtype.name], [array, dtype])
PY
}

@test "DLPack keeps the shape and the values" {
  py <<'PY'
import tensorflow as tf
from expect import equal

tensor = tf.reshape(tf.range(24.0), [2, 3, 4])
back = tf.experimental.dlpack.from_dlpack(tf.experimental.dlpack.to_dlpack(tensor))
equal([back.shape, back], [[2, 3, 4], tensor])
PY
}

@test "DLPack's strides are row-major" {
  py <<'PY'
import numpy as np
import tensorflow as tf
from expect import equal

class Exported:
    """Offers NumPy a capsule, since older tensors have no __dlpack__ of their own."""

    def __dlpack__(self, **options):
        return tf.experimental.dlpack.to_dlpack(tf.reshape(tf.range(24.0), [2, 3, 4]))

array = np.from_dlpack(Exported())
equal([array.shape, array.strides, array[1, 2, 3]], [[2, 3, 4], [48, 16, 4], 23.0])
PY
}
