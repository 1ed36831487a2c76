#!/usr/bin/env bats
# bats file_tags=gpu

load common

setup_file() {
  py - "$BATS_FILE_TMPDIR/gpus" <<'PY'
import pathlib, sys
import tensorflow as tf

pathlib.Path(sys.argv[1]).write_text(str(len(tf.config.list_physical_devices("GPU"))))
PY
}

need_gpu() {
  [ "$(<"$BATS_FILE_TMPDIR/gpus")" = 0 ] || return 0
  [ -n "${TFTOOL_REQUIRE_GPU-}" ] || skip "TensorFlow sees no GPU"
  py -c 'raise RuntimeError("TensorFlow sees no GPU, and one is required")'
}

@test "Add on a GPU agrees with the CPU" {
  need_gpu
  py <<'PY'
import tensorflow as tf
from devices import on_gpu_and_cpu
from expect import equal

equal(*on_gpu_and_cpu(tf.add, [1.0, 2.0, 3.0], [10.0, 20.0, 30.0]))
PY
}

@test "Matmul on a GPU agrees with the CPU" {
  need_gpu
  py <<'PY'
import tensorflow as tf
from devices import on_gpu_and_cpu
from expect import equal

# Small integers are exact even in TensorFloat-32.
equal(*on_gpu_and_cpu(tf.matmul, [[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, 8.0]]))
PY
}

@test "The shape op on a GPU agrees with the CPU" {
  need_gpu
  py <<'PY'
import tensorflow as tf
from devices import on_gpu_and_cpu
from expect import equal

equal(*on_gpu_and_cpu(lambda x: tf.raw_ops.Shape(input=x), [[1.0, 2.0, 3.0]]))
PY
}
