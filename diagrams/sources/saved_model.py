"""Make the graphs of `diagram model` for a SavedModel: the ops behind each signature.

The file is read as a plain protocol buffer, so TensorFlow is not needed.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from tftool.diagrams.graph import Appearance, Edge, Graph, Node, reachable
from tftool.diagrams.sources.protobuf import Map, Message
from tftool.diagrams.sources.tensors import INPUT, OUTPUT, describe_tensor
from tftool.errors import UsageError
from tftool.files import read_bytes

MAX_SIZE = 2 * 1024**3
"""No protocol buffer can be larger than this."""

_MOST_FUNCTION_PAGES = 21
_DTYPE_NAMES = (
    "float32 float64 int32 uint8 int16 int8 string complex64 int64 bool qint8 quint8 qint32 "
    "bfloat16 qint16 quint16 uint16 complex128 float16 resource variant uint32 uint64"
)
_DTYPES = dict(enumerate(_DTYPE_NAMES.split(), 1))
_CALL_TYPES = ("StatefulPartitionedCall", "PartitionedCall")
_OP = Appearance("blue", meaning="op")
_CALL = Appearance("purple", meaning="calls a function")
_VALUE = Appearance("white", meaning="variable or constant")
_CONTROL = Appearance("grey", line="dashed", meaning="control edge")
_LOOKS = {"Placeholder": INPUT, **dict.fromkeys(["Const", "ReadVariableOp", "VariableV2"], _VALUE)}

# The fields that tftool reads. Messages and fields are named as in TensorFlow's `.proto` files.
_DIM = {"size": (1, int)}
_TENSOR_SHAPE = {"dim": (2, [_DIM]), "unknown_rank": (3, int)}
_LIST_VALUE = {"type": (6, [int]), "shape": (7, [_TENSOR_SHAPE])}
_NAME_ATTR_LIST = {"name": (1, str)}
_ATTR_VALUE = {
    "list": (1, _LIST_VALUE),
    "i": (3, int),
    "type": (6, int),
    "func": (10, _NAME_ATTR_LIST),
}
_ARG_DEF = {
    "name": (1, str),
    "type": (3, int),
    # These three name attributes of the op.
    "type_attr": (4, str),
    "number_attr": (5, str),
    "type_list_attr": (6, str),
}
_ATTR_DEF = {"name": (1, str), "default_value": (3, _ATTR_VALUE)}
_OP_DEF = {
    "name": (1, str),
    "input_arg": (2, [_ARG_DEF]),
    "output_arg": (3, [_ARG_DEF]),
    "attr": (4, [_ATTR_DEF]),
}
_NODE_DEF = {
    "name": (1, str),
    "op": (2, str),
    "input": (3, [str]),
    "attr": (5, Map(str, _ATTR_VALUE)),
}
_ARG_ATTRS = {"attr": (1, Map(str, _ATTR_VALUE))}
_FUNCTION_DEF = {
    "signature": (1, _OP_DEF),
    "node_def": (3, [_NODE_DEF]),
    "ret": (4, Map(str, str)),
    "arg_attr": (7, Map(int, _ARG_ATTRS)),
}
_FUNCTION_DEF_LIBRARY = {"function": (1, [_FUNCTION_DEF])}
_GRAPH_DEF = {"node": (1, [_NODE_DEF]), "library": (2, _FUNCTION_DEF_LIBRARY)}
_OP_LIST = {"op": (1, [_OP_DEF])}
_META_INFO_DEF = {"stripped_op_list": (2, _OP_LIST)}
_TENSOR_INFO = {"name": (1, str)}
_SIGNATURE_DEF = {"outputs": (2, Map(str, _TENSOR_INFO))}
_META_GRAPH_DEF = {
    "meta_info_def": (1, _META_INFO_DEF),
    "graph_def": (2, _GRAPH_DEF),
    "signature_def": (5, Map(str, _SIGNATURE_DEF)),
}
_SAVED_MODEL = {"meta_graphs": (2, _META_GRAPH_DEF)}  # it is repeated, but only the first is drawn


@dataclass(frozen=True)
class _Op:
    type: str
    inputs: list[str] = field(default_factory=list)
    attributes: dict[str, Message] = field(default_factory=dict)
    tensor: str = ""
    """The dtype and shape, if this op stands for an argument of a function."""

    @property
    def function(self) -> str:
        """Return the name of the function that this op calls, or an empty string."""
        for key in ("f", "body", "then_branch"):
            if key in self.attributes:
                return str(self.attributes[key].func.name)
        return ""


def saved_model_graphs(path: Path) -> list[Graph]:
    """Return a graph for each signature, and then one for each function that they call."""
    file = path / "saved_model.pb" if path.is_dir() else path
    try:
        meta_graph = Message(_SAVED_MODEL, read_bytes(file, MAX_SIZE)).meta_graphs
        graphs = list(_MetaGraph(meta_graph).graphs())
    except (ValueError, LookupError) as error:
        raise UsageError(f"Cannot read {file} as a SavedModel: {error}.") from error
    if not graphs:
        raise UsageError(
            f"{file} has no signature.", "Save the model with one, as model.export() does."
        )
    return graphs


class _MetaGraph:
    """This has the signatures, ops and functions of a SavedModel, and makes graphs of them."""

    def __init__(self, meta_graph: Message) -> None:
        graph, op_list = meta_graph.graph_def, meta_graph.meta_info_def.stripped_op_list
        self._signatures = meta_graph.signature_def
        self._op_definitions = {definition.name: definition for definition in op_list.op}
        self._ops = _read_ops(graph.node)
        self._functions = {function.signature.name: function for function in graph.library.function}
        self._called: list[str] = []
        """The functions that the graphs made so far call."""

    def graphs(self) -> Iterator[Graph]:
        """Yield the graphs of the signatures, with the default one first, and of the functions."""
        names = [name for name in self._signatures if not name.startswith("__")]
        names.sort(key=lambda name: (name != "serving_default", name))
        most_functions = _MOST_FUNCTION_PAGES
        for name in names:
            is_first = name == names[0]
            tensors = self._signatures[name].outputs
            yield self._graph(
                id="model" if is_first else f"signature {name}",
                title=f"Signature {name}",
                ops=self._ops,
                outputs=[tensors[key].name for key in sorted(tensors)],
            )
            if is_first and not self._called:
                most_functions -= 1  # one more page would make such a model's stored diagram stale

        # The list grows during this loop, since a function may call others.
        for name in islice(self._called, most_functions):
            ops, outputs = self._function_body(name)
            yield self._graph(id=name, title=f"Function {name}", ops=ops, outputs=outputs)

    def _graph(self, *, id: str, title: str, ops: dict[str, _Op], outputs: list[str]) -> Graph:
        ops, outputs = self._skip_wrappers(ops, outputs)
        needed = _needed(ops, outputs)
        shown = needed - _variable_handles([ops[name] for name in needed])
        output_ops = set(map(_producer, outputs))

        graph = Graph(id, title, direction="down")
        for name, op in ops.items():
            if name not in shown:
                continue
            graph.nodes.append(_node(name, op, is_output=name in output_ops))
            if op.function and op.function in self._functions and op.function not in self._called:
                self._called.append(op.function)
            for reference in dict.fromkeys(op.inputs):
                source = _producer(reference)
                if source not in shown:
                    continue
                if reference.startswith("^"):
                    graph.edges.append(Edge(source, name, look=_CONTROL))
                else:
                    label = self._describe_output(ops[source], reference)
                    graph.edges.append(Edge(source, name, label=label))
        return graph

    def _skip_wrappers(
        self, ops: dict[str, _Op], outputs: list[str]
    ) -> tuple[dict[str, _Op], list[str]]:
        """Follow the calls, for as long as the ops do nothing but call one function."""
        for _ in range(len(self._functions)):  # the limit stops a function that calls itself
            needed = [ops[name] for name in _needed(ops, outputs)]
            working = [op for op in needed if op.inputs and op.type not in ("Identity", "NoOp")]
            if len(working) != 1 or working[0].type not in _CALL_TYPES:
                break
            ops, outputs = self._function_body(working[0].function)
        return ops, outputs

    def _function_body(self, name: str) -> tuple[dict[str, _Op], list[str]]:
        """Return a function's ops and outputs. Each of its arguments becomes a placeholder op."""
        function = self._functions[name]
        attributes = {index: each.attr for index, each in function.arg_attr.items()}
        ops = {}
        for index, argument in enumerate(function.signature.input_arg):
            dtype = _DTYPES.get(argument.type, "")
            shape = _output_shape(attributes.get(index, {}), index=0)
            ops[argument.name] = _Op("Placeholder", tensor=describe_tensor(dtype, shape))
        return ops | _read_ops(function.node_def), list(function.ret.values())

    def _describe_output(self, op: _Op, reference: str) -> str:
        """Return the dtype and shape of one of the op's output tensors.

        `reference` is `op` or `op:index` in a graph, and `op:output:index` in a function.
        """
        if op.tensor:
            return op.tensor
        dtypes, first_indexes = self._output_dtypes(op)
        _, *parts = reference.split(":")
        index = int(parts[-1]) if parts else 0
        if len(parts) > 1:
            index += first_indexes.get(parts[0], 0)
        dtype = _DTYPES.get(dtypes[index], "") if dtypes[index:] else ""
        return describe_tensor(dtype, _output_shape(op.attributes, index))

    def _output_dtypes(self, op: _Op) -> tuple[list[int], dict[str, int]]:
        """Return the dtype of each output tensor, and the index at which each named output starts.

        One named output may be a list of tensors.
        """
        definition = self._op_definitions.get(op.type, Message(_OP_DEF))
        defaults = {each.name: each.default_value for each in definition.attr}
        attributes = defaultdict(lambda: Message(_ATTR_VALUE), defaults | op.attributes)
        dtypes: list[int] = []
        first_indexes = {}
        for output in definition.output_arg:
            first_indexes[output.name] = len(dtypes)
            if listed := attributes[output.type_list_attr].list.type:
                dtypes += listed
                continue
            dtype = output.type or attributes[output.type_attr].type
            count = attributes[output.number_attr].i or 1
            dtypes += [dtype] * min(count, 10_000)
        return dtypes, first_indexes


def _read_ops(nodes: list[Message]) -> dict[str, _Op]:
    return {node.name: _Op(node.op, inputs=node.input, attributes=node.attr) for node in nodes}


def _node(name: str, op: _Op, *, is_output: bool) -> Node:
    if is_output:
        look = OUTPUT
    elif op.function:
        look = _CALL
    else:
        look = _LOOKS.get(op.type, _OP)
    scope = "/".join(name.removesuffix(f"/{op.type}").split("/")[-2:])
    return Node(
        id=name,
        label=op.type,
        detail="" if scope == op.type else scope,
        look=look,
        tooltip=name,
        page=op.function,
    )


def _variable_handles(ops: list[_Op]) -> set[str]:
    """Return the names of the variables that are only read. The op that reads one shows it."""
    read = {_producer(op.inputs[0]) for op in ops if op.type == "ReadVariableOp"}
    others = [op for op in ops if op.type != "ReadVariableOp"]
    return read - {_producer(reference) for op in others for reference in op.inputs}


def _producer(reference: str) -> str:
    """Return the name of the op in a reference such as `op:0`, or `^op` for a control edge."""
    return reference.removeprefix("^").partition(":")[0]


def _needed(ops: dict[str, _Op], outputs: list[str]) -> set[str]:
    """Return the names of the ops that the outputs depend on."""

    def producers(name: str) -> Iterator[str]:
        return map(_producer, ops[name].inputs if name in ops else ())

    return reachable(map(_producer, outputs), producers) & ops.keys()


def _output_shape(attributes: dict[str, Message], index: int) -> list[int] | None:
    """Return the shape of an op's output, or None if even its rank is unknown."""
    shapes = attributes.get("_output_shapes", Message(_ATTR_VALUE)).list.shape
    shape = next(iter(shapes[index:]), None)
    if shape is None or shape.unknown_rank:
        return None
    return [dim.size for dim in shape.dim]
