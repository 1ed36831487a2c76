"""pytest suites on the installed wheel: the project's, the last release's and the dependents'."""
