#!/usr/bin/env bats
# bats file_tags=capi

load common

setup() {
  needs_the_libraries
  enter_own_folder
}

@test "C API: the version is TensorFlow's" {
  py <<'PY'
import tensorflow as tf
from capi import c
from expect import equal

equal(c.TF_Version().decode(), tf.__version__)
PY
}

@test "C API: eager add and matmul" {
  py <<'PY'
from capi import execute, new_op, read, tensor
from expect import equal

matrix = tensor([2, 2], [1, 2, 3, 4])
equal(read(execute(new_op("AddV2", matrix, matrix))), [2, 4, 6, 8])
equal(read(execute(new_op("MatMul", matrix, matrix))), [7, 10, 15, 22])
PY
}

@test "C API: a handle's rank, dimensions and element count" {
  py <<'PY'
from capi import c, checked, tensor
from expect import equal

handle = tensor([3, 2], range(6))
equal(checked(c.TFE_TensorHandleNumDims, handle), 2)
equal([checked(c.TFE_TensorHandleDim, handle, axis) for axis in (0, 1)], [3, 2])
equal(checked(c.TFE_TensorHandleNumElements, handle), 6)
PY
}

@test "C API: a null handle gives -1 and a status" {
  py <<'PY'
from capi import INVALID_ARGUMENT, c
from expect import equal

for query in (c.TFE_TensorHandleNumDims, c.TFE_TensorHandleNumElements):
    status = c.TF_NewStatus()
    equal(query(None, status), -1)
    equal([c.TF_GetCode(status), c.TF_Message(status)], [INVALID_ARGUMENT, b"Invalid handle"])
PY
}

@test "C API: a shape attribute takes effect" {
  py <<'PY'
from capi import StatusError, c, checked, execute, int64s, new_op, read, tensor
from expect import equal, raises

def ensure_shape(shape):
    op = new_op("EnsureShape", tensor([3, 1], [1, 2, 3]))
    checked(c.TFE_OpSetAttrShape, op, b"shape", int64s(shape), len(shape))
    return execute(op)

equal(read(ensure_shape([-1, 1])), [1, 2, 3])
with raises(StatusError, "not compatible with expected shape [2,1]"):
    ensure_shape([2, 1])
PY
}

@test "C API: TFE_InferShapes" {
  py <<'PY'
from capi import infer_matmul_shape
from expect import equal

equal(infer_matmul_shape([3, 2], [2, 4]), [3, 4])
equal(infer_matmul_shape([-1, 2], [2, 4]), [-1, 4])
PY
}

@test "C API: debug info has the on-device dimensions" {
  py <<'PY'
from capi import c, checked, tensor
from expect import equal

info = checked(c.TFE_TensorHandleTensorDebugInfo, tensor([3, 2], range(6)))
equal(c.TFE_TensorDebugInfoOnDeviceNumDims(info), 2)
equal([c.TFE_TensorDebugInfoOnDeviceDim(info, axis) for axis in (0, 1)], [3, 2])
PY
}

@test "C API: an allocated string tensor holds its text" {
  py <<'PY'
from capi import INT32, STRING, STRING_SIZE, c, checked, execute, new_op, read
from expect import equal

text = b"too long to be stored inline in the tensor"
strings = c.TF_AllocateTensor(STRING, None, 0, STRING_SIZE)
c.TF_StringInit(c.TF_TensorData(strings))
c.TF_StringCopy(c.TF_TensorData(strings), text, len(text))
equal(c.TF_TensorByteSize(strings), STRING_SIZE)
handle = checked(c.TFE_NewTensorHandle, strings)
equal(read(execute(new_op("StringLength", handle)), INT32), [len(text)])
PY
}

@test "C API: a monitoring counter adds up" {
  py <<'PY'
from capi import c
from expect import equal

counter = c.TFE_MonitoringNewCounter0(b"tftool/counter", c.TF_NewStatus(), b"For a test.")
cell = c.TFE_MonitoringGetCellCounter0(counter)
c.TFE_MonitoringCounterCellIncrementBy(cell, 1)
c.TFE_MonitoringCounterCellIncrementBy(cell, 5)
equal(c.TFE_MonitoringCounterCellValue(cell), 6)
PY
}

@test "C API: the device list has the CPU" {
  py <<'PY'
from capi import c, checked, context
from expect import equal

devices = checked(c.TFE_ContextListDevices, context())
names = [checked(c.TF_DeviceListName, devices, i) for i in range(c.TF_DeviceListCount(devices))]
cpu = names.index(b"/job:localhost/replica:0/task:0/device:CPU:0")
equal(checked(c.TF_DeviceListType, devices, cpu), b"CPU")
PY
}

@test "C API: a custom device is given its ops" {
  py <<'PY'
from capi import StatusError, c, checked, execute, new_op, register_refusing_device, tensor
from expect import raises

name = b"/job:localhost/replica:0/task:0/device:CUSTOM:0"
register_refusing_device(name)
op = new_op("Neg", tensor([1], [1]))
checked(c.TFE_OpSetDevice, op, name)
with raises(StatusError, "the custom device was given Neg"):
    execute(op)
with raises(StatusError, "already registered"):
    register_refusing_device(name)
PY
}

@test "C API: the library exports what the headers declare" {
  py <<'PY'
from capi import declared_functions, library

missing = [name for name in declared_functions() if not hasattr(library(), name)]
assert not missing, f"not exported: {', '.join(missing)}"
PY
}
