"""Turning Ctrl-C and the other signals to stop into one `KeyboardInterrupt` in the main thread."""

import os
import signal
import sys
import threading

if sys.platform == "win32":
    STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
else:
    STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

_unwinding = threading.Lock()


def interrupt_on_signals() -> None:
    """Install the signal handlers. Call this once, at the start."""
    for signum in STOP_SIGNALS:
        if signum.name != "SIGHUP" or signal.getsignal(signum) != signal.SIG_IGN:  # nohup
            signal.signal(signum, _interrupt)
    sys.unraisablehook = _repeat_lost_interrupt
    if sys.platform != "win32":  # there, the main thread wakes by itself from each short wait
        reader, writer = os.pipe()
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
        threading.Thread(target=_wake_main_thread, args=[reader], daemon=True).start()


def _interrupt(signum: int, frame: object) -> None:
    """Raise `KeyboardInterrupt`, but only once: a second signal must not stop the clean-up."""
    if _unwinding.acquire(blocking=False):
        raise KeyboardInterrupt


def _repeat_lost_interrupt(lost: "sys.UnraisableHookArgs") -> None:
    """Send the signal again if Python dropped the interrupt, as it does inside `__del__`."""

    def repeat() -> None:
        _unwinding.release()
        _signal_main_thread(signal.SIGINT)

    if lost.exc_type is KeyboardInterrupt:
        threading.Timer(0.05, repeat).start()
    else:
        sys.__unraisablehook__(lost)


def _wake_main_thread(reader: int) -> None:
    """Pass a signal on to the main thread, which would not wake if another thread got it."""
    while (signum := os.read(reader, 1)[0]) not in STOP_SIGNALS:
        pass
    _signal_main_thread(signum)


def _signal_main_thread(signum: int) -> None:
    if sys.platform == "win32":
        signal.raise_signal(signum)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, signum)
