#!/usr/bin/env bats
# bats file_tags=devices

load common

@test "Added logical CPUs run ops" {
  py <<'PY'
import tensorflow as tf
from devices import two_cpus
from expect import equal

equal(two_cpus(), ["/device:CPU:0", "/device:CPU:1"])
with tf.device("CPU:1"):
    total = tf.add(1, 2)
equal([total, tf.DeviceSpec.from_string(total.device).device_index], [3, 1])
PY
}

@test "A parallel device combines its components' shapes" {
  py <<'PY'
import tensorflow as tf
from devices import parallel_device
from expect import equal

device = parallel_device()
equal(device.pack([tf.ones([2]), tf.ones([2])]).shape, [2])
unequal = device.pack([tf.ones([2]), tf.ones([3])])
equal(unequal.shape, [None])
with device:
    doubled = unequal * 2.0
equal(device.unpack(doubled), [[2, 2], [2, 2, 2]])
PY
}

@test "A parallel device refuses components of unequal rank" {
  py <<'PY'
import tensorflow as tf
from devices import parallel_device
from expect import raises

device = parallel_device()
with raises(tf.errors.UnimplementedError, "rank"):
    device.pack([tf.ones([2]), tf.ones([2, 2])]).shape.as_list()
PY
}

@test "An error in one component ends the other's all-reduce" {
  py <<'PY'
import tensorflow as tf
from devices import all_reduce, parallel_device
from expect import raises

@tf.function
def checked_sum(x):
    with tf.control_dependencies([tf.debugging.Assert(x > 0, ["not positive"])]):
        return all_reduce(x)

device = parallel_device()
values = device.pack([tf.constant(1.0), tf.constant(-1.0)])
with raises(tf.errors.InvalidArgumentError, "not positive"), device:
    checked_sum(values)
PY
}

@test "All-reduce gives every component the sum" {
  py <<'PY'
import tensorflow as tf
from devices import all_reduce, parallel_device
from expect import equal

device = parallel_device()
values = device.pack([tf.constant([1.0, 2.0]), tf.constant([10.0, 20.0])])
with device:
    total = all_reduce(values)
equal(device.unpack(total), [[11, 22], [11, 22]])
PY
}

@test "Two workers list each other's devices and share a variable" {
  py <<'PY'
import tensorflow as tf
from devices import two_workers
from expect import equal

servers = two_workers()
with tf.Graph().as_default():
    with tf.device("/job:worker/task:1/device:CPU:0"):
        variable = tf.Variable(1.0)
    write, read = variable.assign(42.0), variable.read_value()
    sessions = [tf.compat.v1.Session(server.target) for server in servers]
for session in sessions:
    cpus = [device.name for device in session.list_devices() if device.device_type == "CPU"]
    equal(sorted(cpus), [f"/job:worker/replica:0/task:{task}/device:CPU:0" for task in (0, 1)])
sessions[0].run(write)
equal(sessions[1].run(read), 42.0)
PY
}
