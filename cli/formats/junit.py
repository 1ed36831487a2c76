"""JUnit XML, with a test suite for each wheel and Python."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from tftool.cli.formats import summary
from tftool.results import Report, Result, Status


def render(report: Report) -> str:
    """Return the report as JUnit XML."""
    suites: dict[str, list[Result]] = {}
    for result in report.results:
        python = f" on Python {result.python}" if result.python else ""
        suites.setdefault((result.artifact or "tftool") + python, []).append(result)
    root = Element("testsuites", _totals(report, list(report.results)), name="tftool")
    for name, results in suites.items():
        suite = SubElement(root, "testsuite", _totals(report, results), name=name)
        suite.extend([_case(report, result) for result in results])
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _totals(report: Report, results: list[Result]) -> dict[str, str]:
    return {
        "tests": str(len(results)),
        "failures": str(len([r for r in results if report.blocks(r)])),
        "errors": "0",
        "skipped": str(len([r for r in results if r.status in (Status.SKIP, Status.WAIVED)])),
        "time": f"{sum(result.seconds for result in results):.3f}",
    }


def _case(report: Report, result: Result) -> Element:
    time = f"{result.seconds:.3f}"
    case = Element("testcase", classname=result.id, name=result.subject, time=time)
    remarks = [f"{label}: {text}" for label, text in summary.remarks(result)]
    body = "\n".join(filter(None, [result.message, result.detail, *remarks]))
    if report.blocks(result):
        SubElement(case, "failure", message=result.message, type=result.status).text = body
    elif result.status is Status.WAIVED:
        SubElement(case, "skipped", message=f"Waived: {result.waiver}").text = body
    elif result.status is Status.SKIP:
        SubElement(case, "skipped", message=result.message)
    elif result.status is Status.WARN:
        SubElement(case, "system-out").text = f"Warning: {body}"
    return case
