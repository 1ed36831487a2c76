"""`diagram model`: a Keras file's layers, or a SavedModel's ops."""

from tftool.diagrams.graph import Graph
from tftool.diagrams.inputs import DiagramRequest
from tftool.diagrams.sources.keras import keras_graphs
from tftool.diagrams.sources.saved_model import saved_model_graphs
from tftool.errors import UsageError


def graphs(request: DiagramRequest) -> list[Graph]:
    """Read the model with the reader for its format."""
    path = request.input_file
    if path.suffix.lower() in (".h5", ".hdf5", ".tflite", ".onnx"):
        raise UsageError(
            f"tftool cannot read {path.suffix} files.",
            "Give a .keras file or a SavedModel's folder.",
        )
    if path.is_dir() or path.suffix == ".pb":
        return saved_model_graphs(path)
    return keras_graphs(path)
