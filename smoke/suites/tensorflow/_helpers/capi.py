"""The wheel's C API through ctypes, for `capi.bats`. Nothing is freed: each test is a process."""

from __future__ import annotations

import ctypes
import importlib.util
import re
from ctypes import CFUNCTYPE, POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from functools import lru_cache
from pathlib import Path
from typing import Any, Iterable, Iterator, Sequence

FLOAT, INT32, STRING = 1, 3, 7
INVALID_ARGUMENT, UNIMPLEMENTED = 3, 12
STRING_SIZE = 24

# Left out: dlpack.h, whose functions have C++ names, and the interfaces for plug-ins.
HEADERS = (
    *("c_api.h", "c_api_experimental.h", "env.h", "kernels.h", "ops.h"),
    *("tf_buffer.h", "tf_datatype.h", "tf_status.h", "tf_tensor.h", "tf_tstring.h"),
    *("eager/c_api.h", "eager/c_api_experimental.h", "experimental/grappler/grappler.h"),
)

_DECLARATION = re.compile(r"TF_CAPI_EXPORT\b[\w\s*]+?(\w+)\s*\(")


class StatusError(Exception):
    """A call left an error in its TF_Status."""


def _package() -> Path:
    spec = importlib.util.find_spec("tensorflow")
    assert spec and spec.origin
    return Path(spec.origin).parent


@lru_cache(None)
def library() -> ctypes.CDLL:
    """Load libtensorflow_cc. That also gives the symbols of libtensorflow_framework."""
    found = sorted(_package().glob("libtensorflow_cc.*"))
    assert found, "the wheel has no libtensorflow_cc"
    return ctypes.CDLL(str(found[0]))


def declared_functions() -> Iterator[str]:
    """Yield the name of each function that the wheel's C headers declare."""
    for header in HEADERS:
        text = (_package() / "include/tensorflow/c" / header).read_text(encoding="utf-8")
        names = _DECLARATION.findall(re.sub(r"//.*", "", text))
        assert names, f"{header} declares no function"
        yield from names


class _Functions:
    """The library's functions, with the types that `_SIGNATURES` gives them."""

    def __getattr__(self, name: str) -> Any:
        if name not in _SIGNATURES:
            raise AttributeError(name)
        function = getattr(library(), name)
        function.restype, function.argtypes = _SIGNATURES[name]
        return function


c = _Functions()


class _Shape(ctypes.Structure):
    _fields_ = (("rank", c_int), ("dimensions", POINTER(c_int64)), ("dtype", c_int))


class _Shapes(ctypes.Structure):
    _fields_ = (("count", c_int), ("items", POINTER(_Shape)))


_Execute = CFUNCTYPE(None, *[c_void_p] * 5)
_Delete = CFUNCTYPE(None, c_void_p)


class _CustomDevice(ctypes.Structure):
    _fields_ = (
        ("version", c_int),
        ("copy_to", c_void_p),
        ("copy_from", c_void_p),
        ("execute", _Execute),
        ("delete", _Delete),
        ("pack", c_void_p),
        ("shall_pin", c_void_p),
    )


Pointer = c_void_p

_SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "TF_AllocateTensor": (Pointer, [c_int, Pointer, c_int, c_size_t]),
    "TF_DeviceListCount": (c_int, [Pointer]),
    "TF_DeviceListName": (c_char_p, [Pointer, c_int, Pointer]),
    "TF_DeviceListType": (c_char_p, [Pointer, c_int, Pointer]),
    "TF_GetCode": (c_int, [Pointer]),
    "TF_Message": (c_char_p, [Pointer]),
    "TF_NewShapeAndTypeList": (Pointer, [c_int]),
    "TF_NewStatus": (Pointer, []),
    "TF_SetStatus": (None, [Pointer, c_int, c_char_p]),
    "TF_ShapeAndTypeListSetShape": (None, [Pointer, c_int, Pointer, c_int]),
    "TF_StringCopy": (None, [Pointer, c_char_p, c_size_t]),
    "TF_StringInit": (None, [Pointer]),
    "TF_TensorByteSize": (c_size_t, [Pointer]),
    "TF_TensorData": (Pointer, [Pointer]),
    "TF_TensorElementCount": (c_int64, [Pointer]),
    "TF_TensorType": (c_int, [Pointer]),
    "TF_Version": (c_char_p, []),
    "TFE_ContextListDevices": (Pointer, [Pointer, Pointer]),
    "TFE_Execute": (None, [Pointer, Pointer, Pointer, Pointer]),
    "TFE_InferShapes": (None, [Pointer] * 8),
    "TFE_MonitoringCounterCellIncrementBy": (None, [Pointer, c_int64]),
    "TFE_MonitoringCounterCellValue": (c_int64, [Pointer]),
    "TFE_MonitoringGetCellCounter0": (Pointer, [Pointer]),
    "TFE_MonitoringNewCounter0": (Pointer, [c_char_p, Pointer, c_char_p]),
    "TFE_NewContext": (Pointer, [Pointer, Pointer]),
    "TFE_NewContextOptions": (Pointer, []),
    "TFE_NewOp": (Pointer, [Pointer, c_char_p, Pointer]),
    "TFE_NewTensorHandle": (Pointer, [Pointer, Pointer]),
    "TFE_OpAddInput": (None, [Pointer, Pointer, Pointer]),
    "TFE_OpGetName": (c_char_p, [Pointer, Pointer]),
    "TFE_OpSetAttrShape": (None, [Pointer, c_char_p, Pointer, c_int, Pointer]),
    "TFE_OpSetAttrType": (None, [Pointer, c_char_p, c_int]),
    "TFE_OpSetDevice": (None, [Pointer, c_char_p, Pointer]),
    "TFE_RegisterCustomDevice": (None, [Pointer, _CustomDevice, c_char_p, Pointer, Pointer]),
    "TFE_TensorDebugInfoOnDeviceDim": (c_int64, [Pointer, c_int]),
    "TFE_TensorDebugInfoOnDeviceNumDims": (c_int, [Pointer]),
    "TFE_TensorHandleDim": (c_int64, [Pointer, c_int, Pointer]),
    "TFE_TensorHandleNumDims": (c_int, [Pointer, Pointer]),
    "TFE_TensorHandleNumElements": (c_int64, [Pointer, Pointer]),
    "TFE_TensorHandleResolve": (Pointer, [Pointer, Pointer]),
    "TFE_TensorHandleTensorDebugInfo": (Pointer, [Pointer, Pointer]),
}


def checked(function: Any, *arguments: Any) -> Any:
    """Call a function whose last argument is a TF_Status."""
    status = c.TF_NewStatus()
    result = function(*arguments, status)
    if c.TF_GetCode(status):
        raise StatusError(f"{function.__name__}: {c.TF_Message(status).decode()}")
    return result


@lru_cache(None)
def context() -> Any:
    """Return the eager context that all calls share."""
    return checked(c.TFE_NewContext, c.TFE_NewContextOptions())


def int64s(values: Sequence[int]) -> Any:
    """Return the values as a C array."""
    return (c_int64 * len(values))(*values)


def tensor(shape: Sequence[int], values: Iterable[float]) -> Any:
    """Return a handle to a new float tensor."""
    numbers = list(values)
    data = (ctypes.c_float * len(numbers))(*numbers)
    allocated = c.TF_AllocateTensor(FLOAT, int64s(shape), len(shape), ctypes.sizeof(data))
    ctypes.memmove(c.TF_TensorData(allocated), data, ctypes.sizeof(data))
    return checked(c.TFE_NewTensorHandle, allocated)


def read(handle: Any, dtype: int = FLOAT) -> Any:
    """Return the values behind a tensor handle, as a flat list."""
    resolved = checked(c.TFE_TensorHandleResolve, handle)
    assert c.TF_TensorType(resolved) == dtype, f"its dtype is {c.TF_TensorType(resolved)}"
    element = ctypes.c_float if dtype == FLOAT else ctypes.c_int32
    data = ctypes.cast(c.TF_TensorData(resolved), POINTER(element))
    return data[: c.TF_TensorElementCount(resolved)]


def new_op(name: str, *inputs: Any) -> Any:
    """Return a new op with these input handles."""
    op = checked(c.TFE_NewOp, context(), name.encode())
    for handle in inputs:
        checked(c.TFE_OpAddInput, op, handle)
    return op


def execute(op: Any) -> c_void_p:
    """Run an op, and return the handle of its one output."""
    output = c_void_p()
    checked(c.TFE_Execute, op, byref(output), byref(c_int(1)))
    return output


def infer_matmul_shape(*shapes: Sequence[int]) -> Any:
    """Return the output shape that TensorFlow infers for MatMul on these shapes."""
    op = new_op("MatMul")
    c.TFE_OpSetAttrType(op, b"T", FLOAT)
    inputs, outputs = c.TF_NewShapeAndTypeList(len(shapes)), POINTER(_Shapes)()
    for index, shape in enumerate(shapes):
        c.TF_ShapeAndTypeListSetShape(inputs, index, int64s(shape), len(shape))
    checked(c.TFE_InferShapes, op, inputs, None, None, None, byref(outputs), None)
    product = outputs.contents.items[0]
    return product.dimensions[: product.rank]


def _refuse(op: int, count: int, outputs: int, status: int, info: int) -> None:
    name = checked(c.TFE_OpGetName, op)
    c.TF_SetStatus(status, UNIMPLEMENTED, b"the custom device was given " + name)


_REFUSING_DEVICE = _CustomDevice(
    version=4, execute=_Execute(_refuse), delete=_Delete(lambda info: None)
)


def register_refusing_device(name: bytes) -> None:
    """Register a device that answers every op with an error that names the op."""
    checked(c.TFE_RegisterCustomDevice, context(), _REFUSING_DEVICE, name, None)
