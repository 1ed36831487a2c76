import sys

# `make test-windows` runs these under Wine.
collect_ignore_glob = [] if sys.platform == "win32" else ["test_*.py"]
