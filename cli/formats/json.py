"""The report for programs."""

import json
from dataclasses import asdict

from tftool.reports import SCHEMA
from tftool.results import Report


def render(report: Report) -> str:
    """Return the report as JSON."""
    document = {
        "schema": SCHEMA,
        "status": report.status,
        "strict": report.strict,
        "artifacts": [asdict(artifact) for artifact in report.artifacts],
        "results": [],
        "runs": list(map(asdict, report.runs)),
        "attachments": list(map(asdict, report.attachments)),
        "records": None if report.records is None else list(map(asdict, report.records)),
    }
    # One line for each result keeps the report of a large suite small, and quick to write.
    lines = (json.dumps(vars(r) | {"seconds": round(r.seconds, 3)}) for r in report.results)
    results = ",".join(f"\n    {line}" for line in lines)
    text = json.dumps(document, indent=2)
    return text.replace('\n  "results": []', f'\n  "results": [{results}\n  ]', 1) + "\n"
