"""Install a wheel in a new venv and run suites of tests against it."""
