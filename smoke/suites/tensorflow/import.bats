#!/usr/bin/env bats
# bats file_tags=core,import

@test "TensorFlow is importable" {
  # The file proves that Python got this far: an import may also exit with status 0.
  py <<'PY'
import tensorflow as tf

assert tf.__file__, "tensorflow is an empty namespace"
open("imported", "w").close()
PY
  [ -e imported ]
}
