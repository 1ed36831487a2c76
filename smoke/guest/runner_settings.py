"""Django's settings, for a project whose test runner passes them to `settings.configure`.

Importing this module runs that script, as far as that call.
"""

from __future__ import annotations

import os
import runpy
import sys
from unittest import mock


class _Configured(BaseException):
    """Ends the script. Its argument is the settings."""


def _stop(*defaults: object, **settings: object) -> None:
    raise _Configured(settings)


def _settings_of(script: str) -> dict[str, object]:
    stop = mock.patch("django.conf.LazySettings.configure", _stop)
    try:
        with stop, mock.patch.object(sys, "argv", [script]):
            runpy.run_path(script, run_name="__main__")
    except _Configured as stopped:
        return dict(stopped.args[0])
    return {}


if "TFTOOL_DJANGO_RUNNER" in os.environ:
    globals().update(_settings_of(os.environ["TFTOOL_DJANGO_RUNNER"]))
