"""Runs `answering` so that an illegal instruction prints the library that holds it. Linux only."""

import ctypes
import faulthandler
import mmap
import os
import signal

from . import answering

_SA_SIGINFO = 4
_ALIGN_STACK, _LOAD_RAX, _CALL_RAX = b"\x48\x83\xe4\xf0", b"\x48\xb8", b"\xff\xd0"


class _SignalInfo(ctypes.Structure):
    _fields_ = (("numbers", ctypes.c_int * 3), ("address", ctypes.c_void_p))


class _AddressInfo(ctypes.Structure):
    _fields_ = (("file", ctypes.c_char_p), ("others", ctypes.c_void_p * 3))


_Handler = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.POINTER(_SignalInfo), ctypes.c_void_p)


class _Action(ctypes.Structure):
    _fields_ = (
        ("handler", ctypes.c_void_p),
        ("mask", ctypes.c_char * 128),
        ("flags", ctypes.c_int),
        ("restorer", ctypes.c_void_p),
    )


def main() -> None:
    """Set the handler, and then do as `answering` does."""
    libc = ctypes.CDLL(None)

    def report(_number: int, info: "ctypes._Pointer[_SignalInfo]", _context: int) -> None:
        found = _AddressInfo()
        libc.dladdr(ctypes.c_void_p(info.contents.address), ctypes.byref(found))
        os.write(2, b"\nIllegal instruction in %s\n" % (found.file or b"generated code"))
        faulthandler.dump_traceback(2, all_threads=False)
        os._exit(128 + signal.SIGILL)

    faulthandler.enable()  # or a later call would replace the handler
    handler = _Handler(report)
    address = ctypes.cast(handler, ctypes.c_void_p).value or 0
    if os.uname().machine == "x86_64":
        # qemu 7.2 calls a handler with a misaligned stack, and Python crashes.
        code = mmap.mmap(-1, mmap.PAGESIZE, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
        code.write(_ALIGN_STACK + _LOAD_RAX + address.to_bytes(8, "little") + _CALL_RAX)
        address = ctypes.addressof(ctypes.c_char.from_buffer(code))
    action = _Action(handler=address, flags=_SA_SIGINFO)
    libc.sigaction(signal.SIGILL, ctypes.byref(action), None)
    answering.main()
