#!/usr/bin/env python3
"""The figures of docs/shrink.md: shrinks the CIFAR-10 ResNets and scores them on the test set."""

import argparse
import json
import os
import resource
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from ethosu import mlw_codec

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT / os.environ.get("WEFT_SHARED", "../shared")
COMPARED_ROWS = 50
CASES = {
    "small": ("resnet8_int8", []),
    "large": ("resnet_large_int8", []),
    "cycles": ("resnet_large_int8", ["--objective", "cycles"]),
}


def weft(program: Path, *words: object) -> Any:
    command = [str(word) for word in (program, *words, "--json")]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def arm_bytes(model: Path) -> int:
    """Each weight tensor alone, in its stored order."""
    lite = tf.lite.Interpreter(str(model))
    layers = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
    return sum(
        len(mlw_codec.encode(lite.get_tensor(op["inputs"][1]).ravel().tolist()))
        for op in lite._get_ops_details()
        if op["op_name"] in layers
    )


def check_agreement(model: Path, inputs: Path, outputs: Path) -> None:
    reference = tf.lite.experimental.OpResolverType.BUILTIN_REF
    lite = tf.lite.Interpreter(str(model), experimental_op_resolver_type=reference)
    lite.allocate_tensors()
    for row, ours in zip(np.load(inputs)[:COMPARED_ROWS], np.load(outputs), strict=False):
        lite.set_tensor(lite.get_input_details()[0]["index"], row[None])
        lite.invoke()
        if (lite.get_tensor(lite.get_output_details()[0]["index"]).ravel() != ours.ravel()).any():
            raise SystemExit(f"LiteRT's reference kernels and weft disagree on {model}")


def save_rows(folder: Path, name: str) -> list[Path]:
    pixels = np.load(SHARED / "samples" / f"cifar10_{name}_x.npy")
    np.save(folder / f"{name}.npy", (pixels.astype(np.int16) - 128).astype(np.int8))
    return [folder / f"{name}.npy", SHARED / "samples" / f"cifar10_{name}_y.npy"]


def describe(program: Path, model: Path, test: list[Path], engine: str) -> tuple[str, float]:
    """A line of figures, and the seconds of one host inference."""
    outputs = test[0].with_name("outputs.npy")
    rows = ["--input", test[0], "--labels", test[1], "--output", outputs]
    scored = weft(program, "run", model, "--engine", "host", *rows)
    check_agreement(model, test[0], outputs)
    size = weft(program, "measure", model)["schemes"]["auto"]
    cycles = weft(program, "run", model, "--engine", engine)["cycles"]
    line = f"{size:>9,} {arm_bytes(model):>9,} {cycles:>9,} {100 * scored['top1']:>6.1f}"
    return line, scored["host_seconds"]


def child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--weft", type=Path, default=ROOT / "build" / "weft")
    parser.add_argument("--engine", default="rtl", help="host takes cycles from the cycle model")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    options = parser.parse_args()
    print(f"{'':40}{'auto':>9} {'Arm':>9} {'cycles':>9} {'top-1':>6}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train, test = save_rows(folder, "train4000"), save_rows(folder, "test1000")
        for case in options.cases:
            stem, flags = CASES[case]
            model, shrunk = SHARED / "models" / f"{stem}.tflite", folder / "shrunk.tflite"
            line, inference = describe(options.weft, model, test, options.engine)
            print(f"{stem:40}{line}", flush=True)
            for seed in options.seeds:
                start = child_seconds()
                rows = ["--calibration", train[0], "--labels", train[1]]
                weft(options.weft, "shrink", model, "-o", shrunk, *rows, "--seed", seed, *flags)
                seconds = child_seconds() - start
                line, _ = describe(options.weft, shrunk, test, options.engine)
                print(
                    f"{f'  seed {seed} ' + ' '.join(flags):40}{line}  {seconds:.0f} s of CPU;"
                    f" 50 inferences a row take {50 * 4000 * inference:.0f} s",
                    flush=True,
                )


if __name__ == "__main__":
    main()
