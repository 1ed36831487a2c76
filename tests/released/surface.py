"""Describes what programs can rely on in the installed tftool.

To record a release, run this file with that release's Python and save the output as surface.json.
"""

import inspect
import json
from dataclasses import fields
from importlib import import_module

import typer.main

from tftool import results
from tftool.cli.app import app

API = [
    "tftool.config.load_config",
    "tftool.gate.merge.merge_reports",
    "tftool.gate.run.gate",
    "tftool.reports.load_report",
    "tftool.smoke.run.smoke",
    "tftool.wheels.audit.run.audit",
    "tftool.wheels.compare.run.diff",
    "tftool.wheels.targets.parse_target",
]
CLASSES = [
    "tftool.errors.MachineError",
    "tftool.errors.TftoolError",
    "tftool.errors.UsageError",
    "tftool.progress.Event",
    "tftool.results.Report",
    "tftool.results.Status",
]
RECORDS = ["Artifact", "Attachment", "Environment", "Report", "Result", "Run", "Step"]


def load(path):
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


def commands(command, name):
    words = []
    for each in command.params:
        if each.param_type_name == "argument":
            words.append(f"argument {len([w for w in words if w.startswith('argument')]) + 1}")
        else:
            words += [*each.opts, *each.secondary_opts]
    yield name, sorted(words)
    for child, each in getattr(command, "commands", {}).items():
        yield from commands(each, f"{name} {child}")


def parameters(function):
    return [
        each.name if each.kind is each.KEYWORD_ONLY else f"{position}: {each.name}"
        for position, each in enumerate(inspect.signature(function).parameters.values(), 1)
    ]


def surface():
    return {
        **dict(commands(typer.main.get_command(app), "tftool")),
        **{path: parameters(load(path)) for path in API},
        **{path: [base.__name__ for base in load(path).__mro__[1:2]] for path in CLASSES},
        **{name: [each.name for each in fields(getattr(results, name))] for name in RECORDS},
        "statuses": [str(each) for each in results.Status],
    }


if __name__ == "__main__":
    print("{")
    print(",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in surface().items()))
    print("}")
