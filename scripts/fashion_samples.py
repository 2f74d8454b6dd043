#!/usr/bin/python3
"""Write Fashion-MNIST images and labels as .npy files for the demo model.

    scripts/fashion_samples.py --count 200 x.npy y.npy
    build/weft run testvectors/demo/fashion.tflite --input x.npy --labels y.npy

The images (Xiao, Rasul and Vollgraf, 2017) come from Debian's dataset-fashion-mnist.
"""

import argparse
import gzip
import sys
from pathlib import Path

import numpy as np
import numpy.typing as npt

DATASET = Path("/usr/share/datasets/fashion-mnist")


def read_idx(name: str, header_bytes: int) -> npt.NDArray[np.uint8]:
    path = DATASET / name
    if not path.exists():
        sys.exit(f"{path} is missing: install the package dataset-fashion-mnist")
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header_bytes)


def load(part: str) -> tuple[npt.NDArray[np.uint8], npt.NDArray[np.uint8]]:
    """The NHWC pixels and the labels of "train" or "t10k"."""
    pixels = read_idx(f"{part}-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28, 1)
    return pixels, read_idx(f"{part}-labels-idx1-ubyte.gz", 8)


def model_input(pixels: npt.NDArray[np.uint8]) -> npt.NDArray[np.int8]:
    return (pixels.astype(np.int16) - 128).astype(np.int8)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("images", type=Path, help="where to write the int8 inputs")
    parser.add_argument("labels", type=Path, help="where to write their classes")
    parser.add_argument("--count", type=int, default=200, help="the first N (default: 200)")
    parser.add_argument("--train", action="store_true", help="training images, not test images")
    arguments = parser.parse_args()
    pixels, labels = load("train" if arguments.train else "t10k")
    if not 1 <= arguments.count <= len(labels):
        parser.error(f"--count must be from 1 to {len(labels)}")
    for path, array in ((arguments.images, model_input(pixels)), (arguments.labels, labels)):
        with path.open("wb") as file:
            np.save(file, array[: arguments.count])


if __name__ == "__main__":
    main()
