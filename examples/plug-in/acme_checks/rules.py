from tftool.extend import Finding, audit_rule


@audit_rule("acme.logs")
def logs(scan):
    """The wheel holds no log files.

    A log is left over from the build machine, and may show its paths.

    Fix: Delete the file, and build again from a clean tree.
    """
    for path in scan.wheel.installed_paths:
        if path.endswith(".log"):
            yield Finding(path, "It is a log file.")
