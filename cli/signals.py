"""Turning Ctrl-C, SIGTERM and SIGHUP into one `KeyboardInterrupt` in the main thread."""

import os
import signal
import sys
import threading

from tftool.interrupts import STOP_SIGNALS

_unwinding = threading.Lock()


def interrupt_on_signals() -> None:
    """Install the signal handlers. Call this once, at the start."""
    for signum in STOP_SIGNALS:
        if signum != signal.SIGHUP or signal.getsignal(signum) != signal.SIG_IGN:  # nohup
            signal.signal(signum, _interrupt)
    sys.unraisablehook = _repeat_lost_interrupt
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    threading.Thread(target=_wake_main_thread, args=[reader], daemon=True).start()


def _interrupt(signum: int, frame: object) -> None:
    """Unwind, which stops children and removes files. A second signal must not cut that short."""
    if _unwinding.acquire(blocking=False):
        raise KeyboardInterrupt


def _repeat_lost_interrupt(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops an exception that is raised while it finalises an object."""

    def repeat() -> None:
        _unwinding.release()
        _signal_main_thread(signal.SIGINT)

    if lost.exc_type is KeyboardInterrupt:
        threading.Timer(0.05, repeat).start()
    else:
        sys.__unraisablehook__(lost)


def _wake_main_thread(reader: int) -> None:
    """Any thread may be handed the signal, and the main one would then sleep on in its lock."""
    while (signum := os.read(reader, 1)[0]) not in STOP_SIGNALS:
        pass
    _signal_main_thread(signum)


def _signal_main_thread(signum: int) -> None:
    signal.pthread_kill(threading.main_thread().ident or 0, signum)
