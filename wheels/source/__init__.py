"""Reading Python source without running it: imports, and the role of each module."""
