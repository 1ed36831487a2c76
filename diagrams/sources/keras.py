"""`diagram model` for a `.keras` file. Only its JSON is read, so none of its code runs."""

import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tftool.diagrams.graph import Edge, Graph, Look, Node
from tftool.diagrams.sources.tensors import INPUT, OUTPUT, describe_tensor
from tftool.errors import UsageError
from tftool.text import shorten
from tftool.wheels.archive.wheel import ZIP_ERRORS

MAX_CONFIG_SIZE = 128 * 1024**2

_LAYER, _NESTED = Look("blue", meaning="layer"), Look("purple", meaning="nested model")
_SETTINGS = ("units", "filters", "kernel_size", "output_dim", "num_heads", "rate", "activation")


def keras_graphs(path: Path) -> list[Graph]:
    """The model, and a page for each model in it."""
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.getinfo("config.json").file_size > MAX_CONFIG_SIZE:
                raise ValueError("its config.json is too large")
            model = json.loads(archive.read("config.json"))
        if "layers" not in model["config"]:
            raise UsageError(
                f"{path} holds a subclassed model, whose layers are only in its code.",
                "Draw its SavedModel instead: model.export(FOLDER).",
            )
        return list(_graphs(model, "model"))
    except (*ZIP_ERRORS, LookupError, TypeError, AttributeError) as error:
        raise UsageError(f"Cannot read {path} as a Keras model: {error}.") from error


def _graphs(model: Any, id: str) -> Iterator[Graph]:
    config = model["config"]
    layers = {str(each.get("name") or each["config"]["name"]): each for each in config["layers"]}
    graph = Graph(id, f"Model {config.get('name', '')}".strip(), direction="down")
    is_sequential = "input_layers" not in config
    ends = {name for name, *_ in _tensors(config.get("output_layers"))} | {
        *list(layers)[-1:] * is_sequential
    }
    previous = None
    for name, layer in layers.items():
        is_nested = isinstance(layer["config"].get("layers"), list)
        look = INPUT if layer["class_name"] == "InputLayer" else OUTPUT if name in ends else _LAYER
        graph.nodes.append(
            Node(
                name,
                name,
                _summary(layer),
                _NESTED if is_nested and look is _LAYER else look,
                page=f"{id}/{name}" * is_nested,
            )
        )
        built = _built_shape(layer) or (_declared_shape(layers[previous]) if previous else None)
        incoming = (
            [(previous, None, None)]
            if is_sequential and previous
            else _tensors(layer.get("inbound_nodes"))
        )
        for source, shape, dtype in dict.fromkeys(
            (s, sh and tuple(sh), d) for s, sh, d in incoming if s in layers
        ):
            label = describe_tensor(dtype or _dtype(layers[source]), shape or built)
            graph.edges.append(Edge(source, name, label))
        previous = name
    yield graph
    for node in graph.nodes:
        if node.page:
            yield from _graphs(layers[node.id], node.page)


def _tensors(value: Any) -> Iterator[tuple[str, Any, Any]]:
    """The layer that made each tensor in some arguments, with its shape and dtype if given."""
    match value:
        case {"class_name": "__keras_tensor__", "config": tensor}:
            yield tensor["keras_history"][0], tensor["shape"], tensor["dtype"]
        case [str(layer), int(), int(), *arguments]:  # Keras 2, and the lists of inputs and outputs
            yield layer, None, None
            yield from _tensors(arguments)
        case list() | dict():
            for each in value.values() if isinstance(value, dict) else value:
                yield from _tensors(each)


def _built_shape(layer: Any) -> Any:
    shape = (layer.get("build_config") or {}).get("input_shape")
    return (
        shape if isinstance(shape, list) and all(isinstance(n, int | None) for n in shape) else None
    )


def _declared_shape(layer: Any) -> Any:
    return layer["config"].get("batch_shape") or layer["config"].get("batch_input_shape")


def _dtype(layer: Any) -> str:
    dtype = layer["config"].get("dtype") or ""
    return str(dtype["config"].get("name", "") if isinstance(dtype, dict) else dtype).removeprefix(
        "mixed_"
    )


def _summary(layer: Any) -> str:
    values = [layer["config"].get(key) for key in _SETTINGS]
    shown = [
        "×".join(map(str, v)) if isinstance(v, list) else str(v)
        for v in values
        if isinstance(v, int | float | str | list) and v != "linear"
    ]
    return shorten(
        f"{layer['class_name']}({', '.join(shown)})" if shown else str(layer["class_name"]), 60
    )
