#!/usr/bin/env python3
"""Compare every tensor that weft computes with TFLite's reference kernels.

    pip install tensorflow-cpu==2.19.1
    scripts/compare_tflite.py model.tflite ...    # your own models
    scripts/compare_tflite.py --operators 50      # 50 random models of each operator
    scripts/compare_tflite.py --networks          # Keras networks with random weights

Integers must be equal, and floats within 1e-5. The exit status is 1 if any model differs.
"""

import argparse
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import tensorflow as tf
import tflite_networks
import tflite_operators
from tensorflow.lite.tools import flatbuffer_utils

ROWS = 2
Array = npt.NDArray[Any]


def reference_run(content: bytes, seed: int) -> tuple[list[Array], dict[int, Array]]:
    """Random inputs, and the values of each operator's outputs for them, a row for each input."""
    interpreter = tf.lite.Interpreter(
        model_content=content,
        experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_REF,
        experimental_preserve_all_tensors=True,
    )
    interpreter.allocate_tensors()
    entries = interpreter.get_input_details()
    random = np.random.default_rng(seed)
    inputs = [
        tflite_operators.random_array(random, (ROWS, *e["shape"]), e["dtype"]) for e in entries
    ]
    graph = flatbuffer_utils.convert_bytearray_to_object(content).subgraphs[0]
    values: dict[int, list[Array]] = {int(t): [] for op in graph.operators for t in op.outputs}
    for row in range(ROWS):
        for entry, array in zip(entries, inputs, strict=True):
            interpreter.set_tensor(entry["index"], array[row])
        interpreter.invoke()
        for tensor, rows in values.items():
            rows.append(interpreter.get_tensor(tensor).ravel())
    return inputs, {tensor: np.stack(rows) for tensor, rows in values.items()}


def with_joined_output(content: bytes, tensors: list[int], dtype: Any) -> bytes:
    """The model with the given tensors, end to end, as its one output."""
    editor = tflite_operators.Editor(flatbuffer_utils.convert_bytearray_to_object(content))
    flat = editor.constant(np.array([1, -1], np.int32))
    parts = [editor.operator("RESHAPE", [t, flat], [editor.tensor(dtype)])[0] for t in tensors]
    options = tflite_operators.options("Concatenation", axis=1)
    return editor.finish(editor.operator("CONCATENATION", parts, [editor.tensor(dtype)], options))


def weft_run(command: list[str], content: bytes, inputs: list[Array]) -> Array:
    with tempfile.TemporaryDirectory() as name:
        model, y = Path(name) / "model.tflite", Path(name) / "y.npy"
        model.write_bytes(content)
        arguments = [*command, str(model), "--output", str(y)]
        for index, array in enumerate(inputs):
            arguments += ["--input", f"{name}/x{index}.npy"]
            np.save(arguments[-1], array)
        subprocess.run(arguments, check=True, capture_output=True, text=True)
        outputs: Array = np.load(y)
        return outputs.reshape(ROWS, -1)


def first_difference(command: list[str], content: bytes, seed: int) -> str | None:
    try:
        inputs, expected = reference_run(content, seed)
    except (RuntimeError, ValueError) as error:
        return f"TFLite refuses it: {error}"
    for dtype in dict.fromkeys(value.dtype for value in expected.values()):
        tensors = [tensor for tensor, value in expected.items() if value.dtype == dtype]
        try:
            joined = weft_run(command, with_joined_output(content, tensors, dtype), inputs)
        except subprocess.CalledProcessError as error:
            return f"exit status {error.returncode}: {error.stderr.strip()}"
        sizes = [expected[tensor].shape[1] for tensor in tensors]
        if joined.shape[1] != sum(sizes):
            return f"{joined.shape[1]} {dtype} elements, not {sum(sizes)}"
        for tensor, actual in zip(tensors, np.split(joined, np.cumsum(sizes), 1), strict=False):
            wanted = expected[tensor]
            wrong = ~(np.abs(actual.astype(np.float64) - wanted) <= 1e-5)
            if wrong.any():
                return (
                    f"tensor {tensor} ({dtype}) differs in {wrong.sum()} of {wrong.size} elements, "
                    f"first {actual[wrong][0]} for {wanted[wrong][0]}"
                )
    return None


def models(arguments: argparse.Namespace) -> Iterator[tuple[str, bytes]]:
    yield from ((str(path), path.read_bytes()) for path in arguments.models)
    yield from tflite_operators.models(arguments.operators, arguments.seed)
    if arguments.networks:
        yield from tflite_networks.models(arguments.seed)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--operators", type=int, default=0, metavar="N")
    parser.add_argument("--networks", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--engine", default="golden")
    parser.add_argument("--weft", type=Path, default=Path(__file__).parents[1] / "build/weft")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="save the models that differ")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="tensorflow")
    if not (arguments.models or arguments.operators > 0 or arguments.networks):
        parser.error("name a model, --operators or --networks")
    command = [str(arguments.weft), "run", "--engine", arguments.engine]
    total = failed = 0
    for name, content in models(arguments):
        total += 1
        difference = first_difference(command, content, arguments.seed + total)
        if difference is not None:
            failed += 1
            print(f"{name}: {difference}", flush=True)
            if arguments.keep is not None:
                arguments.keep.mkdir(parents=True, exist_ok=True)
                (arguments.keep / f"{Path(name).stem}.tflite").write_bytes(content)
    print(f"{total - failed} of {total} models agree with TFLite {tf.__version__}")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
