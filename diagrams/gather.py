"""From a diagram's settings to its graphs, fetching or building a wheel where one is needed."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tftool.config import Config, DiagramConfig, load_config
from tftool.diagrams.graph import Graph, Kept
from tftool.errors import UsageError
from tftool.progress import Progress, silent
from tftool.results import CheckFailedError, Status

if TYPE_CHECKING:
    from tftool.diagrams.sources.modules import Imports
    from tftool.wheels.archive.wheel import Wheel
    from tftool.wheels.stock import Stock


@dataclass
class Gatherer:
    """Each source's modules are imported when it is used, since most diagrams need few of them."""

    config: Config
    home: Path
    """The project's folder, from which the settings' paths count."""
    progress: Progress = silent
    own_wheel: "Wheel | None" = None
    """The project's, if it has been built already."""
    resources: ExitStack = field(default_factory=ExitStack)
    _stock: "Stock | None" = None

    def graphs(
        self, diagram: DiagramConfig, all_pages: bool = True, kept: Kept | None = None
    ) -> list[Graph]:
        sources: dict[str, Callable[[DiagramConfig], Iterable[Graph]]] = {
            "imports": partial(self._imports, kept=kept or {}),
            "deps": self._deps,
            "libs": self._libs,
            "model": self._model,
            "pipeline": self._pipeline,
            "spec": self._spec,
        }
        graphs = list(islice(sources[diagram.source](diagram), None if all_pages else 1))
        graphs[0].title = diagram.title or graphs[0].title
        graphs[0].direction = diagram.direction or graphs[0].direction
        return graphs

    def _imports(self, diagram: DiagramConfig, kept: Kept) -> Iterator[Graph]:
        from tftool.diagrams.sources.imports import import_graphs

        old = self._modules(diagram.previous, diagram) if diagram.previous else None
        return import_graphs(
            self._modules(diagram.input or ".", diagram),
            old,
            diagram.focus,
            diagram.depth,
            diagram.exclude,
            kept,
        )

    def _deps(self, diagram: DiagramConfig) -> list[Graph]:
        from tftool.diagrams.sources.deps import dependency_graph
        from tftool.wheels.archive.wheel import open_wheel
        from tftool.wheels.envs.install import install
        from tftool.wheels.envs.interpreters import find_interpreter
        from tftool.wheels.store.snapshots import snapshot
        from tftool.wheels.targets import parse_target

        text, stock = self._located(diagram.input or "."), self._open_stock()
        wheel = open_wheel(
            snapshot(self._wheel(diagram.input or ".", diagram).path, stock.tools.cache)[0]
        )
        extras, interpreter = (
            diagram.extras or parse_target(text).extras,
            find_interpreter(diagram.python),
        )
        root = Path(tempfile.mkdtemp(dir=stock.scratch), "venv")
        venv = install(
            wheel,
            interpreter,
            root,
            replace(self.config.smoke, extras=extras, with_=()),
            stock.tools,
        )
        return [
            dependency_graph(
                wheel.name, extras, venv.site_packages.glob("*.dist-info"), interpreter
            )
        ]

    def _libs(self, diagram: DiagramConfig) -> list[Graph]:
        from tftool.diagrams.sources.libs import library_graph

        return [library_graph(self._wheel(diagram.input or ".", diagram))]

    def _model(self, diagram: DiagramConfig) -> list[Graph]:
        from tftool.diagrams.sources.keras import keras_graphs
        from tftool.diagrams.sources.saved_model import saved_model_graphs

        path = self.home / diagram.input
        if path.suffix.lower() in (".h5", ".hdf5", ".tflite", ".onnx"):
            raise UsageError(
                f"tftool cannot read {path.suffix} files.",
                "Give a .keras file or a SavedModel's folder.",
            )
        return (saved_model_graphs if path.is_dir() or path.suffix == ".pb" else keras_graphs)(path)

    def _pipeline(self, diagram: DiagramConfig) -> list[Graph]:
        from tftool.diagrams.sources.pipeline import pipeline_graph
        from tftool.reports import load_report
        from tftool.wheels.acquire.build import declared_name

        report = load_report(self.home / diagram.input) if diagram.input else None
        name = declared_name(self.home) or (
            report.artifacts[0].name if report and report.artifacts else "this project"
        )
        # As the file has it: the flags of one run must not make the picture stale.
        return [pipeline_graph(name, load_config(self.home), report)]

    def _spec(self, diagram: DiagramConfig) -> list[Graph]:
        from tftool.diagrams.sources.spec import spec_graph

        return [spec_graph(self.home / diagram.input)]

    def _modules(self, target: str, diagram: DiagramConfig) -> "Imports":
        from tftool.diagrams.sources.modules import imports_of_tree, imports_of_wheel

        if os.path.isdir(folder := self.home / target):
            from tftool.wheels.acquire.build import declared_name

            if found := imports_of_tree(folder, declared_name(folder) or folder.resolve().name):
                return found
        return imports_of_wheel(self._wheel(target, diagram))

    def _wheel(self, text: str, diagram: DiagramConfig) -> "Wheel":
        from tftool.wheels.archive.wheel import open_wheel

        if text == "." and self.own_wheel:
            return self.own_wheel
        if text.endswith(".whl") and os.path.isfile(self.home / text):
            return open_wheel(self.home / text)
        from tftool.wheels.envs.interpreters import find_interpreter
        from tftool.wheels.targets import parse_target

        target = parse_target(self._located(text))
        stock, interpreter = self._open_stock(), find_interpreter(diagram.python)
        if not (wheels := stock.add(target, interpreter)):
            failure = [each for each in stock.results if each.status is Status.FAIL][-1]
            raise CheckFailedError(
                failure.id, failure.subject, failure.message, failure.hint, failure.detail
            )
        wheel = min(wheels, key=lambda each: bool(interpreter.misfit(each)))
        self.own_wheel = wheel if text == "." else self.own_wheel
        return wheel

    def _located(self, target: str) -> str:
        return str(self.home / target) if os.path.exists(self.home / target) else target

    def _open_stock(self) -> "Stock":
        from tftool.wheels.stock import open_stock

        self._stock = self._stock or self.resources.enter_context(
            open_stock(self.config, self.progress, for_install=False)
        )
        return self._stock
