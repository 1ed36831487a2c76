"""`diagram model` for a SavedModel: the ops behind each signature. TensorFlow is not needed.

The numbers are those of the fields in TensorFlow's `.proto` files.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tftool.diagrams.graph import Edge, Graph, Look, Node
from tftool.diagrams.sources.protobuf import Message
from tftool.diagrams.sources.tensors import INPUT, OUTPUT, describe_tensor
from tftool.errors import UsageError
from tftool.files import read_bytes

MAX_SIZE = 2 * 1024**3
"""Protocol buffers' own limit."""

_MOST_PAGES = 20
_DTYPE_NAMES = (
    "float32 float64 int32 uint8 int16 int8 string complex64 int64 bool qint8 quint8 qint32 "
    "bfloat16 qint16 quint16 uint16 complex128 float16 resource variant uint32 uint64"
)
_DTYPES = dict(enumerate(_DTYPE_NAMES.split(), 1))
_CALLS = ("StatefulPartitionedCall", "PartitionedCall")
_OP, _CALL = Look("blue", meaning="op"), Look("purple", meaning="calls a function")
_VALUE, _CONTROL = (
    Look("white", meaning="variable or constant"),
    Look("grey", "dashed", "control edge"),
)
_LOOKS = {"Placeholder": INPUT, **dict.fromkeys(["Const", "ReadVariableOp", "VariableV2"], _VALUE)}


@dataclass(frozen=True)
class _Op:
    type: str
    inputs: list[str] = field(default_factory=list)
    attributes: dict[str, Message] = field(default_factory=dict)
    tensor: str = ""
    """For a function's argument: its dtype and shape."""

    @property
    def function(self) -> str:
        names = (
            self.attributes[key].message(10).text(1)
            for key in ("f", "body", "then_branch")
            if key in self.attributes
        )
        return next(names, "")


def saved_model_graphs(path: Path) -> list[Graph]:
    """A page for each signature, and then for each function that they call."""
    file = path / "saved_model.pb" if path.is_dir() else path
    try:
        graphs = list(_Model(Message(read_bytes(file, MAX_SIZE)).message(2)).graphs())
    except (ValueError, LookupError) as error:
        raise UsageError(f"Cannot read {file} as a SavedModel: {error}.") from error
    if not graphs:
        raise UsageError(
            f"{file} has no signature.", "Save the model with one, as model.export() does."
        )
    return graphs


class _Model:
    def __init__(self, meta_graph: Message) -> None:
        graph = meta_graph.message(2)
        self._signatures = meta_graph.map(5)
        self._definitions = {
            each.text(1): each for each in meta_graph.message(1).message(2).messages(1)
        }
        self._ops = _read_ops(graph.messages(1))
        self._functions = {each.message(1).text(1): each for each in graph.message(2).messages(1)}

    def graphs(self) -> Iterator[Graph]:
        called: list[str] = []
        for name in sorted(self._signatures, key=lambda name: (name != "serving_default", name)):
            if not name.startswith("__"):
                outputs = [
                    each.text(1) for _, each in sorted(self._signatures[name].map(2).items())
                ]
                yield self._graph(
                    "model" if not called else f"signature {name}",
                    f"Signature {name}",
                    self._ops,
                    outputs,
                    called,
                )
                called += [""] * (not called)
        for name in (name for number, name in enumerate(called) if name and number <= _MOST_PAGES):
            yield self._graph(name, f"Function {name}", *self._body(name), called)

    def _graph(
        self, id: str, title: str, ops: dict[str, _Op], outputs: list[str], called: list[str]
    ) -> Graph:
        needed = _needed(ops, outputs)
        for _ in self._functions:  # past the wrappers, which do nothing but call the next function
            working = [
                ops[name]
                for name in needed
                if ops[name].inputs and ops[name].type not in ("Identity", "NoOp")
            ]
            if len(working) != 1 or working[0].type not in _CALLS:
                break
            ops, outputs = self._body(working[0].function)
            needed = _needed(ops, outputs)
        # A variable is shown once, as the op that reads it.
        handles = {_producer(ops[n].inputs[0]) for n in needed if ops[n].type == "ReadVariableOp"}
        handles -= {
            _producer(i) for n in needed if ops[n].type != "ReadVariableOp" for i in ops[n].inputs
        }
        graph, ends = Graph(id, title, direction="down"), set(map(_producer, outputs))
        for name in (name for name in ops if name in needed and name not in handles):
            op = ops[name]
            look = OUTPUT if name in ends else _CALL if op.function else _LOOKS.get(op.type, _OP)
            scope = "/".join(name.removesuffix(f"/{op.type}").split("/")[-2:])
            graph.nodes.append(
                Node(
                    name, op.type, scope * (scope != op.type), look, tooltip=name, page=op.function
                )
            )
            called += [op.function] * (op.function in self._functions and op.function not in called)
            for each in dict.fromkeys(op.inputs):
                if (source := _producer(each)) in ops and source not in handles:
                    is_control = each.startswith("^")
                    graph.edges.append(
                        Edge(source, name, look=_CONTROL)
                        if is_control
                        else Edge(source, name, self._tensor(ops[source], each))
                    )
        return graph

    def _body(self, name: str) -> tuple[dict[str, _Op], list[str]]:
        function = self._functions[name]
        shapes = {entry.number(1): entry.message(2).map(1) for entry in function.messages(7)}
        ops = {}
        for index, argument in enumerate(function.message(1).messages(2)):
            tensor = describe_tensor(
                _DTYPES.get(argument.number(3), ""), _shape(shapes.get(index, {}), 0)
            )
            ops[argument.text(1)] = _Op("Placeholder", tensor=tensor)
        return ops | _read_ops(function.messages(3)), [
            entry.text(2) for entry in function.messages(4)
        ]

    def _tensor(self, op: _Op, reference: str) -> str:
        """`reference` is `op:index` in a graph, and `op:output:index` in a function."""
        if op.tensor:
            return op.tensor
        _, *rest = reference.split(":")
        dtypes: list[int] = []
        starts = {}
        definition = self._definitions.get(op.type, Message())
        attributes = {
            each.text(1): each.message(3) for each in definition.messages(4)
        } | op.attributes
        for output in definition.messages(3):
            starts[output.text(1)] = len(dtypes)
            dtype, count, listed = (
                attributes.get(output.text(key), Message()) for key in (4, 5, 6)
            )
            dtypes += listed.message(1).numbers(6) or [output.number(3) or dtype.number(6)] * min(
                count.number(3) or 1, 10_000
            )
        index = (starts.get(rest[0], 0) if rest[1:] else 0) + (int(rest[-1]) if rest else 0)
        return describe_tensor(
            _DTYPES.get(dtypes[index], "") if dtypes[index:] else "", _shape(op.attributes, index)
        )


def _read_ops(nodes: list[Message]) -> dict[str, _Op]:
    return {node.text(1): _Op(node.text(2), node.texts(3), node.map(5)) for node in nodes}


def _producer(reference: str) -> str:
    return reference.removeprefix("^").partition(":")[0]


def _needed(ops: dict[str, _Op], outputs: list[str]) -> set[str]:
    needed, pending = set(), list(map(_producer, outputs))
    while pending:
        if (name := pending.pop()) in ops and name not in needed:
            needed.add(name)
            pending += map(_producer, ops[name].inputs)
    return needed


def _shape(attributes: dict[str, Message], index: int) -> list[int] | None:
    shapes = attributes.get("_output_shapes", Message()).message(1).messages(7)[index:]
    return (
        [size.number(1) for size in shapes[0].messages(2)]
        if shapes and not shapes[0].number(3)
        else None
    )
