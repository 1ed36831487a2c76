"""The report for programs. Fields are only ever added to schema 1."""

import json
from dataclasses import asdict

from tftool.results import Report

SCHEMA = 1


def render(report: Report) -> str:
    document = {
        "schema": SCHEMA,
        "status": report.status,
        "strict": report.strict,
        "artifacts": [asdict(artifact) for artifact in report.artifacts],
        "results": [asdict(r) | {"seconds": round(r.seconds, 3)} for r in report.results],
    }
    return json.dumps(document, indent=2) + "\n"
