#!/usr/bin/env python3
"""Compare what weft computes for ONNX models with ONNX Runtime.

    pip install onnx onnxruntime
    scripts/compare_onnx.py model.onnx ...                  # on random inputs
    scripts/compare_onnx.py model.onnx --input x.npy --quantise

A quantised model is cut into single operators. Each gets ONNX Runtime's inputs, and must give its
outputs within one step. A float model runs with --calibration: the SNR that weft reports against
its own float model must be the SNR against ONNX Runtime's. With --quantise, ONNX Runtime also
quantises each float model in several forms, and those are checked too.

The exit status is 1 if any model differs.
"""

import argparse
import json
import logging
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
import onnxruntime
from onnxruntime import quantization

Array = npt.NDArray[Any]
Rows = dict[str, Array]  # by tensor; the first axis counts rows
QUANTISED = ("QuantizeLinear", "QLinear")


def session_of(model: Any) -> Any:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def make_inputs(model: Any, given: Path | None, count: int) -> Rows:
    random = np.random.default_rng(1)
    inputs = {}
    for entry in session_of(model).get_inputs():
        shape = [size if isinstance(size, int) else 1 for size in entry.shape]
        declared = next(i for i in model.graph.input if i.name == entry.name)
        dtype = onnx.helper.tensor_dtype_to_np_dtype(declared.type.tensor_type.elem_type)
        if given:
            values = np.load(given).reshape(-1, *shape)[:count]
        elif dtype.kind == "f":
            values = random.normal(size=(count, *shape))
        else:
            values = random.integers(0, 256, (count, *shape))
        inputs[entry.name] = values.astype(dtype)
    return inputs


def feeds(inputs: Rows) -> Iterator[Rows]:
    for row in zip(*inputs.values(), strict=True):
        yield dict(zip(inputs, row, strict=True))


def reference(model: Any, inputs: Rows) -> Rows:
    session = session_of(model)
    results = [session.run(None, feed) for feed in feeds(inputs)]
    names = [output.name for output in session.get_outputs()]
    return {name: np.stack([row[i] for row in results]) for i, name in enumerate(names)}


def run_weft(
    weft: list[str], path: Path, inputs: Rows, outputs: int, calibrate: bool
) -> tuple[list[Array], Any]:
    with tempfile.TemporaryDirectory() as folder:
        command = [*weft, str(path), "--json"]
        for i, rows in enumerate(inputs.values()):
            np.save(f"{folder}/x{i}.npy", rows)
            for option in ["--input", "--calibration"][: 1 + calibrate]:
                command += [option, f"{folder}/x{i}.npy"]
        for o in range(outputs):
            command += ["--output", f"{folder}/y{o}.npy"]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(done.stderr.strip())
        return [np.load(f"{folder}/y{o}.npy") for o in range(outputs)], json.loads(done.stdout)


def cut(model: Any, output: str, known: Rows) -> tuple[Any, Rows]:
    """The nodes between `output` and the nearest known tensors, and the values of those."""
    needed, inputs, nodes = {output}, {}, []
    for node in reversed(model.graph.node):
        if needed.intersection(node.output):
            nodes.append(node)
            inputs.update({name: known[name] for name in node.input if name in known})
            needed.update(name for name in node.input if name not in known)

    def describe(name: str) -> Any:
        element = onnx.helper.np_dtype_to_tensor_dtype(known[name].dtype)
        return onnx.helper.make_tensor_value_info(name, element, known[name].shape[1:])

    constants = [tensor for tensor in model.graph.initializer if tensor.name in needed]
    graph = onnx.helper.make_graph(
        nodes[::-1], "cut", [describe(name) for name in inputs], [describe(output)], constants
    )
    return onnx.helper.make_model(graph, opset_imports=model.opset_import), inputs


def check_quantised(weft: list[str], path: Path, inputs: Rows, folder: Path) -> tuple[bool, str]:
    model = onnx.load(path)
    run_weft(weft, path, inputs, len(model.graph.output), calibrate=False)
    varying = set(inputs)
    for node in model.graph.node:
        if varying.intersection(node.input) and node.op_type != "Shape":
            varying.update(node.output)
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in varying - set(inputs))
    integers = {k: v for k, v in reference(model, inputs).items() if v.dtype in (np.int8, np.uint8)}
    worst, differing = (0, ""), 0
    for name, expected in integers.items():
        part, part_inputs = cut(model, name, inputs | integers)
        onnx.save(part, folder / "part.onnx")
        (actual,), _ = run_weft(weft, folder / "part.onnx", part_inputs, 1, calibrate=False)
        steps = np.abs(actual.ravel().astype(int) - expected.ravel())
        worst = max(worst, (steps.max(), name))
        differing += np.count_nonzero(steps)
    share = differing / sum(tensor.size for tensor in integers.values())
    text = f"{len(integers)} operators, {share:.4%} of elements differ, by at most {worst[0]}"
    return worst[0] <= 1, text if worst[0] <= 1 else f"{text} in '{worst[1]}'"


def check_float(weft: list[str], path: Path, inputs: Rows) -> tuple[bool, str]:
    outputs = reference(onnx.load(path), inputs).values()
    results, report = run_weft(weft, path, inputs, len(outputs), calibrate=True)
    expected = np.concatenate([output.ravel() for output in outputs]).astype(float)
    actual = np.concatenate([result.ravel() for result in results])
    snr = 10 * np.log10(np.sum(expected**2) / np.sum((actual - expected) ** 2))
    reported = report["quantisation"]["output_snr_db"]
    return abs(snr - reported) < 0.2, f"SNR {snr:.1f} dB, and weft reports {reported:.1f}"


class Reader:
    def __init__(self, inputs: Rows) -> None:
        self.feeds = feeds(inputs)

    def get_next(self) -> Rows | None:
        return next(self.feeds, None)


def quantised_forms(path: Path, inputs: Rows, folder: Path) -> Iterator[Path]:
    signed, unsigned = quantization.QuantType.QInt8, quantization.QuantType.QUInt8
    for name, form, activations, weights, per_channel in [
        ("qdq_int8", quantization.QuantFormat.QDQ, signed, signed, True),
        ("qoperator_uint8", quantization.QuantFormat.QOperator, unsigned, unsigned, False),
    ]:
        model = onnx.load(path)
        # Scales per channel came with opset 13.
        if next(entry.version for entry in model.opset_import if entry.domain == "") < 13:
            model = onnx.version_converter.convert_version(model, 13)
        result = folder / f"{path.stem}_{name}.onnx"
        quantization.quantize_static(
            model,
            result,
            Reader(inputs),
            quant_format=form,
            activation_type=activations,
            weight_type=weights,
            per_channel=per_channel,
        )
        yield result


def check(weft: list[str], path: Path, inputs: Rows, folder: Path) -> bool:
    nodes = onnx.load(path, load_external_data=False).graph.node
    try:
        if any(node.op_type.startswith(QUANTISED) for node in nodes):
            agrees, text = check_quantised(weft, path, inputs, folder)
        else:
            agrees, text = check_float(weft, path, inputs)
    except RuntimeError as error:
        agrees, text = False, str(error)
    print(f"{'ok  ' if agrees else 'FAIL'} {path.name}: {text}", flush=True)
    return agrees


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--input", type=Path, help="rows for a model with one input")
    parser.add_argument("--rows", type=int, default=4)
    parser.add_argument("--quantise", action="store_true")
    parser.add_argument("--engine", default="host", choices=["host", "golden", "rtl"])
    parser.add_argument("--weft", default=Path(__file__).parent.parent / "build/weft")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    onnxruntime.set_default_logger_severity(3)

    weft = [str(arguments.weft), "run", "--engine", arguments.engine]
    results = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path in arguments.models:
            inputs = make_inputs(onnx.load(path), arguments.input, arguments.rows)
            forms = quantised_forms(path, inputs, folder) if arguments.quantise else iter(())
            results += [check(weft, form, inputs, folder) for form in [path, *forms]]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
