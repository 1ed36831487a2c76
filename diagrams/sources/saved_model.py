"""Make the graphs of `diagram model` for a SavedModel: the ops behind each signature.

The file is read as a plain protocol buffer, so TensorFlow is not needed.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from tftool.diagrams.graph import Appearance, Edge, Graph, Node
from tftool.diagrams.sources import tensorflow_fields as fields
from tftool.diagrams.sources.protobuf import MAP_KEY, MAP_VALUE, Message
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
                function = self.attributes[key].message(fields.AttrValue.FUNC)
                return function.text(fields.NameAttrList.NAME)
        return ""


def saved_model_graphs(path: Path) -> list[Graph]:
    """Return a graph for each signature, and then one for each function that they call."""
    file = path / "saved_model.pb" if path.is_dir() else path
    try:
        meta_graph = Message(read_bytes(file, MAX_SIZE)).message(fields.SavedModel.META_GRAPHS)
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
        graph = meta_graph.message(fields.MetaGraphDef.GRAPH_DEF)
        self._signatures = meta_graph.map(fields.MetaGraphDef.SIGNATURE_DEF)

        meta_info = meta_graph.message(fields.MetaGraphDef.META_INFO_DEF)
        op_list = meta_info.message(fields.MetaInfoDef.STRIPPED_OP_LIST)
        self._op_definitions = {
            definition.text(fields.OpDef.NAME): definition
            for definition in op_list.messages(fields.OpList.OP)
        }
        self._ops = _read_ops(graph.messages(fields.GraphDef.NODE))

        library = graph.message(fields.GraphDef.LIBRARY)
        self._functions = {
            function.message(fields.FunctionDef.SIGNATURE).text(fields.OpDef.NAME): function
            for function in library.messages(fields.FunctionDefLibrary.FUNCTION)
        }
        self._called: list[str] = []
        """The functions that the graphs made so far call."""

    def graphs(self) -> Iterator[Graph]:
        """Yield the graphs of the signatures, with the default one first, and of the functions."""
        names = [name for name in self._signatures if not name.startswith("__")]
        names.sort(key=lambda name: (name != "serving_default", name))
        most_functions = _MOST_FUNCTION_PAGES
        for name in names:
            is_first = name == names[0]
            tensors = self._signatures[name].map(fields.SignatureDef.OUTPUTS)
            yield self._graph(
                id="model" if is_first else f"signature {name}",
                title=f"Signature {name}",
                ops=self._ops,
                outputs=[tensors[key].text(fields.TensorInfo.NAME) for key in sorted(tensors)],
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
        argument_attributes = {
            entry.number(MAP_KEY): entry.message(MAP_VALUE).map(fields.ArgAttrs.ATTR)
            for entry in function.messages(fields.FunctionDef.ARG_ATTR)
        }
        signature = function.message(fields.FunctionDef.SIGNATURE)
        ops = {}
        for index, argument in enumerate(signature.messages(fields.OpDef.INPUT_ARG)):
            dtype = _DTYPES.get(argument.number(fields.ArgDef.TYPE), "")
            shape = _output_shape(argument_attributes.get(index, {}), index=0)
            placeholder = _Op("Placeholder", tensor=describe_tensor(dtype, shape))
            ops[argument.text(fields.ArgDef.NAME)] = placeholder
        ops |= _read_ops(function.messages(fields.FunctionDef.NODE_DEF))
        outputs = [entry.text(MAP_VALUE) for entry in function.messages(fields.FunctionDef.RET)]
        return ops, outputs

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
        definition = self._op_definitions.get(op.type, Message())
        defaults = {
            each.text(fields.AttrDef.NAME): each.message(fields.AttrDef.DEFAULT_VALUE)
            for each in definition.messages(fields.OpDef.ATTR)
        }
        attributes = defaultdict(Message, defaults | op.attributes)
        dtypes: list[int] = []
        first_indexes = {}
        for output in definition.messages(fields.OpDef.OUTPUT_ARG):
            first_indexes[output.text(fields.ArgDef.NAME)] = len(dtypes)
            type_list = attributes[output.text(fields.ArgDef.TYPE_LIST_ATTR)]
            if listed := type_list.message(fields.AttrValue.LIST).numbers(fields.ListValue.TYPE):
                dtypes += listed
                continue
            type_value = attributes[output.text(fields.ArgDef.TYPE_ATTR)]
            count_value = attributes[output.text(fields.ArgDef.NUMBER_ATTR)]
            dtype = output.number(fields.ArgDef.TYPE) or type_value.number(fields.AttrValue.TYPE)
            count = count_value.number(fields.AttrValue.INT) or 1
            dtypes += [dtype] * min(count, 10_000)
        return dtypes, first_indexes


def _read_ops(nodes: list[Message]) -> dict[str, _Op]:
    return {
        node.text(fields.NodeDef.NAME): _Op(
            type=node.text(fields.NodeDef.OP),
            inputs=node.texts(fields.NodeDef.INPUT),
            attributes=node.map(fields.NodeDef.ATTR),
        )
        for node in nodes
    }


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
    needed, pending = set(), list(map(_producer, outputs))
    while pending:
        if (name := pending.pop()) in ops and name not in needed:
            needed.add(name)
            pending += map(_producer, ops[name].inputs)
    return needed


def _output_shape(attributes: dict[str, Message], index: int) -> list[int] | None:
    """Return the shape of an op's output, or None if even its rank is unknown."""
    value = attributes.get("_output_shapes", Message())
    shapes = value.message(fields.AttrValue.LIST).messages(fields.ListValue.SHAPE)
    shape = next(iter(shapes[index:]), None)
    if shape is None or shape.number(fields.TensorShapeProto.UNKNOWN_RANK):
        return None
    return [dim.number(fields.Dim.SIZE) for dim in shape.messages(fields.TensorShapeProto.DIM)]
