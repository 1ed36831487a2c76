#!/usr/bin/env bats
# bats file_tags=slow

load common

@test "A custom C++ op compiles, loads and runs" {
  needs_the_libraries
  command -v "${CXX:-c++}" >/dev/null || skip "there is no C++ compiler (${CXX:-c++})"
  cp "$BATS_TEST_DIRNAME/add_one_op.cc" .
  py <<'PY'
import os, subprocess
import tensorflow as tf
from tensorflow.python.framework import op_def_registry
from expect import equal

command = [os.environ.get("CXX", "c++"), "-shared", "-fPIC", "-w", "add_one_op.cc", "-o", "op.so"]
flags = tf.sysconfig.get_compile_flags() + tf.sysconfig.get_link_flags()
subprocess.run(command + flags, check=True)
library = tf.load_op_library("./op.so")
equal([argument.name for argument in op_def_registry.get("AddOne").input_arg], ["numbers"])
equal(library.add_one([[1, 2], [3, 4]]), [[2, 3], [4, 5]])
PY
}
