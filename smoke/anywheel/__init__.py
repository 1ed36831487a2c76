"""The suite that every wheel gets. Its subjects come from the wheel, so it is Python, not bats."""
