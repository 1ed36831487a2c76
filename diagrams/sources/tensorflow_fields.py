"""These are the numbers of the fields that tftool reads from a SavedModel.

Each class is named after a message in TensorFlow's `.proto` files, and each constant after a field.
"""


class SavedModel:
    """This message is the whole `saved_model.pb` file."""

    META_GRAPHS = 2


class MetaGraphDef:
    """This message is a graph together with its signatures."""

    META_INFO_DEF = 1
    GRAPH_DEF = 2
    SIGNATURE_DEF = 5


class MetaInfoDef:
    """This message has the definitions of the ops that a graph uses."""

    STRIPPED_OP_LIST = 2


class OpList:
    """This message is a list of op definitions."""

    OP = 1


class OpDef:
    """This message defines a type of op, or the signature of a function."""

    NAME = 1
    INPUT_ARG = 2
    OUTPUT_ARG = 3
    ATTR = 4


class ArgDef:
    """This message defines an input or an output. Its `_ATTR` fields name attributes of the op."""

    NAME = 1
    TYPE = 3
    TYPE_ATTR = 4
    NUMBER_ATTR = 5
    TYPE_LIST_ATTR = 6


class AttrDef:
    """This message defines an attribute of an op."""

    NAME = 1
    DEFAULT_VALUE = 3


class SignatureDef:
    """This message is an entry point of the model."""

    OUTPUTS = 2


class TensorInfo:
    """This message names a tensor of a signature."""

    NAME = 1


class GraphDef:
    """This message has the ops of a graph, and the functions that they call."""

    NODE = 1
    LIBRARY = 2


class NodeDef:
    """This message is one op in a graph or a function."""

    NAME = 1
    OP = 2
    INPUT = 3
    ATTR = 5


class FunctionDefLibrary:
    """This message is a list of functions."""

    FUNCTION = 1


class FunctionDef:
    """This message is one function."""

    SIGNATURE = 1
    NODE_DEF = 3
    RET = 4
    ARG_ATTR = 7


class ArgAttrs:
    """This message has the attributes of one argument of a function."""

    ATTR = 1


class AttrValue:
    """This message is the value of an attribute."""

    LIST = 1
    INT = 3  # TensorFlow calls it `i`
    TYPE = 6
    FUNC = 10


class ListValue:
    """This message is the value of an attribute that is a list."""

    TYPE = 6
    SHAPE = 7


class NameAttrList:
    """This message refers to a function."""

    NAME = 1


class TensorShapeProto:
    """This message is the shape of a tensor."""

    DIM = 2
    UNKNOWN_RANK = 3


class Dim:
    """This message is one dimension of a shape."""

    SIZE = 1
