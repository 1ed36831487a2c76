#!/usr/bin/env bats
# bats file_tags=io

load common

@test "Local files are written, listed, read and removed" {
  py <<'PY'
import pathlib
import tensorflow as tf
from expect import equal, raises

tf.io.write_file("folder/a.bin", b"\0bytes")
tf.io.gfile.copy("folder/a.bin", "folder/b.bin")
equal(sorted(tf.io.gfile.listdir("folder")), ["a.bin", "b.bin"])
equal(pathlib.Path("folder/b.bin").read_bytes(), b"\0bytes")
tf.io.gfile.rmtree("folder")
with raises(tf.errors.NotFoundError):
    tf.io.read_file("folder/a.bin")
PY
}

@test "ram:// files stay in memory" {
  py <<'PY'
import pathlib
import tensorflow as tf
from expect import equal

with tf.io.gfile.GFile("ram://note.txt", "w") as file:
    file.write("kept")
equal([tf.io.read_file("ram://note.txt"), tf.io.gfile.stat("ram://note.txt").length], [b"kept", 4])
equal(list(pathlib.Path().rglob("note.txt")), [])
PY
}

@test "Malformed gs:// paths are refused without the network" {
  # Never add a well-formed path here: it would go to the network.
  py <<'PY'
import tensorflow as tf
from expect import raises

for path in ("gs://", "gs://bucket", "gs://bucket/"):
    with raises(tf.errors.InvalidArgumentError, "GCS path"):
        tf.io.gfile.GFile(path).read()
PY
}
