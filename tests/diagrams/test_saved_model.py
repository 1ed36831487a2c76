"""SavedModels that are put together from the field numbers in TensorFlow's `.proto` files."""

import pytest

from tftool.diagrams.sources.saved_model import saved_model_graphs
from tftool.errors import UsageError

FLOAT32, INT64 = 1, 9


def varint(number):
    rest, low = divmod(number % 2**64, 128)
    return bytes([low | 128]) + varint(rest) if rest else bytes([low])


def field(number, *parts):
    """Encode an integer, a string, or a message whose fields are encoded already."""
    if isinstance(parts[0], int):
        return varint(number << 3) + varint(parts[0])
    content = parts[0].encode() if isinstance(parts[0], str) else b"".join(parts)
    return varint(number << 3 | 2) + varint(len(content)) + content


def entry(number, key, *value):
    return field(number, field(1, key), field(2, *value))


def node(number, name, op, inputs=(), **attributes):
    listed = [field(3, each) for each in inputs]
    mapped = [entry(5, key, value) for key, value in attributes.items()]
    return field(number, field(1, name), field(2, op), *listed, *mapped)


def model():
    shapes = field(1, field(7, field(2, field(1, -1)), field(2, field(1, 4))))
    function = [
        field(1, field(1, "serve"), field(2, field(1, "x"), field(3, FLOAT32))),
        entry(7, 0, entry(1, "_output_shapes", shapes)),
        node(3, "check", "NoOp"),
        node(3, "unused", "Neg", ["x"]),
        node(3, "unique", "Unique", ["x"]),
        node(3, "sum", "AddN", ["unique:idx:0", "^check"]),
        entry(4, "result", "sum:sum:0"),
    ]
    unique = [
        field(1, "Unique"),
        field(3, field(1, "y"), field(3, FLOAT32)),
        field(3, field(1, "idx"), field(4, "out_idx")),
        field(4, field(1, "out_idx"), field(3, field(6, INT64))),
    ]
    graph = [
        node(1, "in", "Placeholder"),
        node(1, "call", "PartitionedCall", ["in"], f=field(10, field(1, "serve"))),
        field(2, field(1, *function)),
    ]
    signature = entry(5, "serving_default", entry(2, "out", field(1, "call:0")))
    return field(2, field(1, field(2, field(1, *unique))), field(2, *graph), signature)


def test_the_ops_behind_a_signature_are_drawn_with_their_tensors(tmp_path):
    (tmp_path / "saved_model.pb").write_bytes(model())
    [graph] = saved_model_graphs(tmp_path)
    meanings = {each.id: each.look.meaning for each in graph.nodes}
    assert meanings == {"x": "input", "check": "op", "unique": "op", "sum": "output"}
    assert [(each.source, each.label, each.look.line) for each in graph.edges] == [
        ("x", "float32 [?, 4]", "solid"),
        ("unique", "int64", "solid"),
        ("check", "", "dashed"),
    ]


def test_a_truncated_file_is_refused(tmp_path):
    (tmp_path / "saved_model.pb").write_bytes(model()[:-1])
    with pytest.raises(UsageError, match="truncated"):
        saved_model_graphs(tmp_path)
