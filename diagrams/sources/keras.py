"""Make the graphs of `diagram model` for a `.keras` file.

Only the file's JSON is read, so none of the model's code runs.
"""

import json
import zipfile
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

from tftool.diagrams.graph import Appearance, Edge, Graph, Node
from tftool.diagrams.sources.tensors import INPUT, OUTPUT, describe_tensor
from tftool.errors import UsageError
from tftool.text import shorten
from tftool.wheels.archive.wheel import ZIP_ERRORS

MAX_CONFIG_SIZE = 128 * 1024**2

_LAYER = Appearance("blue", meaning="layer")
_NESTED = Appearance("purple", meaning="nested model")
_SHOWN_KEYS = ("units", "filters", "kernel_size", "output_dim", "num_heads", "rate", "activation")


def keras_graphs(path: Path) -> list[Graph]:
    """Return a graph of the model, and then one for each model that is nested in it."""
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.getinfo("config.json").file_size > MAX_CONFIG_SIZE:
                raise ValueError("its config.json is too large")
            model = json.loads(archive.read("config.json"))
        # JSON can spell half of a surrogate pair, which no file can hold.
        model = json.loads(json.dumps(model, ensure_ascii=False).encode(errors="replace"))
        if "layers" not in model["config"]:
            raise UsageError(
                f"{path} holds a subclassed model, whose layers are only in its code.",
                "Draw its SavedModel instead: model.export(FOLDER).",
            )
        return list(_graphs(model, id="model"))
    except (*ZIP_ERRORS, LookupError, TypeError, AttributeError) as error:
        raise UsageError(f"Cannot read {path} as a Keras model: {error}.") from error


def _graphs(model: Any, id: str) -> Iterator[Graph]:
    config = model["config"]
    layers = {str(each.get("name") or each["config"]["name"]): each for each in config["layers"]}
    graph = Graph(id, title=f"Model {config.get('name', '')}".strip(), direction="down")
    is_sequential = "input_layers" not in config
    outputs = {name for name, _, _ in _tensors(config.get("output_layers"))}
    if is_sequential and layers:
        outputs.add(list(layers)[-1])

    previous = None
    for name, layer in layers.items():
        graph.nodes.append(_node(name, layer, graph_id=id, is_output=name in outputs))

        # This shape is for the incoming tensors that do not give their own.
        input_shape = _built_shape(layer) or None
        if not input_shape and previous:
            input_shape = _declared_shape(layers[previous])
        if is_sequential and previous:
            incoming = [(previous, None, None)]
        else:
            incoming = _incoming_tensors(layer, known_layers=layers)
        for source, shape, dtype in incoming:
            label = describe_tensor(dtype or _dtype(layers[source]), shape or input_shape)
            graph.edges.append(Edge(source, name, label=label))
        previous = name
    yield graph

    for node in graph.nodes:
        if node.page:
            yield from _graphs(layers[node.id], id=node.page)


def _node(name: str, layer: Any, *, graph_id: str, is_output: bool) -> Node:
    is_nested = isinstance(layer["config"].get("layers"), list)
    if layer["class_name"] == "InputLayer":
        look = INPUT
    elif is_output:
        look = OUTPUT
    else:
        look = _NESTED if is_nested else _LAYER
    page = f"{graph_id}/{name}" if is_nested else ""
    return Node(id=name, label=name, detail=_summary(layer), look=look, page=page)


def _incoming_tensors(layer: Any, known_layers: Container[str]) -> list[tuple[str, Any, Any]]:
    """Return the source, shape and dtype of each distinct tensor that the layer is called with."""
    tensors = (
        (source, None if shape is None else tuple(shape), dtype)
        for source, shape, dtype in _tensors(layer.get("inbound_nodes"))
        if source in known_layers
    )
    return list(dict.fromkeys(tensors))


def _tensors(value: Any) -> Iterator[tuple[str, Any, Any]]:
    """Yield the source layer, shape and dtype of each tensor in a piece of the JSON.

    The shape and the dtype are None where the JSON does not give them.
    """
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
    """Return the input shape that the layer was built with, or None if it has no single one."""
    shape = (layer.get("build_config") or {}).get("input_shape")
    if isinstance(shape, list) and all(isinstance(size, int | None) for size in shape):
        return shape
    return None


def _declared_shape(layer: Any) -> Any:
    return layer["config"].get("batch_shape") or layer["config"].get("batch_input_shape")


def _dtype(layer: Any) -> str:
    dtype = layer["config"].get("dtype") or ""
    if isinstance(dtype, dict):  # a dtype policy
        dtype = dtype["config"].get("name", "")
    return str(dtype).removeprefix("mixed_")


def _summary(layer: Any) -> str:
    """Return the layer's class with its main settings, such as `Conv2D(32, 3×3, relu)`."""
    settings = []
    for key in _SHOWN_KEYS:
        value = layer["config"].get(key)
        if isinstance(value, list):
            settings.append("×".join(map(str, value)))
        elif isinstance(value, int | float | str) and value != "linear":
            settings.append(str(value))
    summary = str(layer["class_name"])
    if settings:
        summary += f"({', '.join(settings)})"
    return shorten(summary, 60)
