"""Code that runs in the sandbox, copied there as the package `_tftool`.

It uses only the standard library and works on Python 3.8 and newer.
"""
