#!/usr/bin/env python3
"""Export a trained image classifier to ONNX, with rows for weft to calibrate and run it on.

    pip install torch timm onnx onnxscript
    examples/pytorch/export.py resnet18.a1_in1k photos/ -o out/

It writes model.onnx, calibration.npy and input.npy. Half of the images go into each array.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from PIL import Image


def export(model: Any, example: Any, path: Path, torchscript: bool) -> None:
    """Leaves the batch open, as most exports do. weft then takes it as 1."""
    model.eval()
    if torchscript:
        axes = {"x": {0: "batch"}}
        torch.onnx.export(
            model, (example,), path, dynamo=False, input_names=["x"], dynamic_axes=axes
        )
    else:
        torch.onnx.export(model, (example,), path, dynamic_shapes=({0: "batch"},), verbose=False)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("model", help="a name that timm knows")
    parser.add_argument("images", type=Path, help="a folder of JPEG or PNG files")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the folder to write")
    parser.add_argument("--torchscript", action="store_true", help="use the older exporter")
    arguments = parser.parse_args()

    suffixes = {".jpg", ".jpeg", ".png"}
    files = sorted(f for f in arguments.images.rglob("*") if f.suffix.lower() in suffixes)
    if len(files) < 2:
        sys.exit(f"{arguments.images} holds fewer than two images")
    model = timm.create_model(arguments.model, pretrained=True)
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    rows = torch.stack([prepare(Image.open(file).convert("RGB")) for file in files])

    arguments.output.mkdir(parents=True, exist_ok=True)
    export(model, rows[:2], arguments.output / "model.onnx", arguments.torchscript)
    np.save(arguments.output / "calibration.npy", rows[0::2].numpy())
    np.save(arguments.output / "input.npy", rows[1::2].numpy())


if __name__ == "__main__":
    main()
