"""The TensorFlow suite on the real wheel: sound, and sabotaged topic by topic."""

import os
import shutil
import sys

import pytest

from support.wheels import make_wheel

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("tensorflow")]

# macOS has no tensorflow-cpu: there the plain wheel is the CPU build.
TENSORFLOW = "tensorflow-cpu==2.21.0" if sys.platform == "linux" else "tensorflow==2.21.0"
EVERY_TAG = ["--tags", "slow", "--tags", "!slow"]
HAS_COMPILER = bool(shutil.which(os.environ.get("CXX", "c++")))
CUSTOM_OP = "A custom C++ op compiles, loads and runs"
GPU_TESTS = {f"{op} on a GPU agrees with the CPU" for op in ("Add", "Matmul", "The shape op")}

# Installed beside TensorFlow, and started by a .pth file in every interpreter of the venv.
SABOTEUR = """
import pathlib

root = pathlib.Path(__file__).parent / "tensorflow"

def remove(path):
    (root / path).unlink(missing_ok=True)

def append(path, text):
    old = (root / path).read_text()
    if text not in old:
        remove(path)  # so that the cache's copy stays as it is
        (root / path).write_text(old + "\\n" + text + "\\n")

def patch(code):
    append("__init__.py", "tf = __import__('tensorflow'); " + code)

"""

DAMAGED_FILES = {
    'append("_api/v2/api_packages.txt", "tensorflow._api.v2.gone")': [
        "Every package in api_packages.txt imports"
    ],
    'remove("include/tensorflow/c/eager/c_api.h")': [
        "C API: the library exports what the headers declare"
    ],
    'remove("include/tensorflow/core/framework/op_kernel.h")': [CUSTOM_OP] if HAS_COMPILER else [],
    'remove("python/grappler/_pywrap_tf_item.so")': ["Grappler infers static properties"],
}
PATCHED_OPS = {
    """patch("__version__ = '2.20.0'")""": [
        "tf.__version__ is the wheel's version",
        "C API: the version is TensorFlow's",
    ],
    'patch("tf.nn.relu = tf.abs")': ["ReLU passes the gradient of positive inputs only"],
    'patch("tf.experimental.dlpack.from_dlpack = lambda capsule: tf.zeros([2, 3, 4])")': [
        "DLPack keeps the shape and the values"
    ],
    'patch("tf.raw_ops.CollectiveReduce = lambda input, **attributes: tf.identity(input)")': [
        "All-reduce gives every component the sum"
    ],
    'patch("tf.lite.Interpreter.invoke = id")': ["A function converts to Lite and runs there"],
    'patch("tf.io.gfile.rmtree = print")': ["Local files are written, listed, read and removed"],
    'patch("tf.keras.layers.CategoryEncoding.call = lambda self, inputs: inputs")': [
        "CategoryEncoding takes num_tokens"
    ],
}


def test_the_real_wheel_passes(tftool):
    flags = ["--previous", TENSORFLOW, "--only", "audit,smoke", *EVERY_TAG, "--format", "json"]
    run = tftool("gate", TENSORFLOW, *flags)
    assert not run.failed
    skipped = {title for title, status in run.verdicts.items() if status == "skip"}
    assert skipped <= {
        "tf.estimator trains and predicts",
        *GPU_TESTS,
        *([] if HAS_COMPILER else [CUSTOM_OP]),
    }
    if sys.platform == "linux":
        assert run.result("smoke.global-symbols")["status"] == "warn"
    assert len(run.verdicts) - len(skipped) >= 40
    assert not any("fresh interpreter only" in result["message"] for result in run.results)


@pytest.mark.parametrize("sabotage", [DAMAGED_FILES, PATCHED_OPS], ids=["files", "ops"])
def test_sabotage_fails_the_matching_tests_and_no_other(tftool, tmp_path, sabotage):
    files = {"saboteur.py": SABOTEUR + "\n".join(sabotage), "saboteur.pth": "import saboteur"}
    saboteur = make_wheel(tmp_path, files, name="saboteur")
    flags = ["--with", saboteur, "--no-audit", *EVERY_TAG, "--format", "json"]
    run = tftool("smoke", TENSORFLOW, *flags)
    failed = {title for title, status in run.verdicts.items() if status == "fail"}
    assert failed == {title for titles in sabotage.values() for title in titles}


EXPORTS = """
@test "exports" {
  py --fresh <<'PY'
import keras, os
model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(8), keras.layers.Dense(2)])
model.save(os.environ["OUT"] + "/m.keras")
model.export(os.environ["OUT"] + "/saved")
PY
}
"""


def test_real_models_are_drawn(tftool, tmp_path):
    (tmp_path / "a.bats").write_text(EXPORTS)
    flags = "--suite", "a.bats", "--env", f"OUT={tmp_path}", "--no-audit", "--no-fork"
    assert tftool("smoke", TENSORFLOW, *flags).code == 0
    for name in ("m.keras", "saved"):
        assert tftool("diagram", "model", name, "-o", "m.mmd").code == 0
        assert "float32 #91;?, 8#93;" in (text := (tmp_path / "m.mmd").read_text())
    assert ("MatMul" in text, "-.->" in text) == (True, True)


def test_a_missing_gpu_fails_when_one_is_required(tftool):
    flags = ["--tags", "gpu", "--require-gpu", "--no-audit", "--env", "CUDA_VISIBLE_DEVICES=-1"]
    run = tftool("smoke", TENSORFLOW, *flags, "--format", "json")
    assert run.verdicts == dict.fromkeys(GPU_TESTS, "fail")
    assert all("sees no GPU" in failure["message"] for failure in run.failed.values())
