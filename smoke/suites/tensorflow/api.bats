#!/usr/bin/env bats
# bats file_tags=api

load common

@test "Every package in api_packages.txt imports" {
  py <<'PY'
import importlib, pathlib
import tensorflow as tf

listing = pathlib.Path(tf.__file__).parent / "_api/v2/api_packages.txt"
packages = listing.read_text().split()
assert any(name.endswith(".linalg") for name in packages), "tf.linalg is not listed"
for name in packages:
    importlib.import_module(name)
PY
}

@test "tf.estimator trains and predicts" {
  if release_is_at_least 2 16; then skip "tf.estimator was removed in 2.16"; fi
  py <<'PY'
import tensorflow as tf
from expect import equal

def model(features, labels, mode):
    weight = tf.compat.v1.get_variable("weight", initializer=0.0)
    step = tf.group(weight.assign_add(1.0), tf.compat.v1.train.get_global_step().assign_add(1))
    return tf.estimator.EstimatorSpec(mode, features * weight, tf.identity(weight), step)

def inputs():
    return tf.data.Dataset.from_tensors([2.0]).repeat()

estimator = tf.estimator.Estimator(model, "model").train(inputs, steps=3)
equal(next(estimator.predict(inputs)), 6.0)
PY
}
