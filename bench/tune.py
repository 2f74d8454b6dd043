#!/usr/bin/env python3
"""Race a fine-tuning step against PyTorch's, on MLPerf Tiny's two CIFAR-10 ResNets.

    pip install torch
    bench/tune.py build/bench/weft_tune_bench FOLDER_OF_MODELS

PyTorch trains the same layers in float with Adam, without quantisation or batch norm.
"""

import argparse
import subprocess
import time
from pathlib import Path
from typing import Any

import torch

BATCH = 32
WIDTHS = {"resnet8_int8": 16, "resnet_large_int8": 40}


def resnet(width: int) -> Any:
    conv = torch.nn.Conv2d
    layers = [conv(3, width, 3, padding=1)]
    for before, after in ((width, width), (width, 2 * width), (2 * width, 4 * width)):
        stride = after // before
        layers += [conv(before, after, 3, stride, 1), conv(after, after, 3, padding=1)]
        layers.append(conv(before, after, 1, stride) if stride > 1 else torch.nn.Identity())
    return torch.nn.ModuleList([*layers, torch.nn.Linear(4 * width, 10)])


def torch_step(width: int, layout: Any) -> float:
    layers = resnet(width).to(memory_format=layout)
    optimiser = torch.optim.Adam(layers.parameters(), fused=layout == torch.contiguous_format)
    images = torch.randn(BATCH, 3, 32, 32).to(memory_format=layout)
    labels = torch.arange(BATCH) % 10
    times = []
    for _ in range(8):
        start = time.perf_counter()
        x = layers[0](images).relu_()
        for block in (1, 4, 7):
            x = (layers[block + 1](layers[block](x).relu_()) + layers[block + 2](x)).relu_()
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(layers[-1](x.mean((2, 3))), labels).backward()
        optimiser.step()
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("models", type=Path)
    arguments = parser.parse_args()
    for name, width in WIDTHS.items():
        for threads in (1, 2):
            torch.set_num_threads(threads)
            command = [arguments.program, arguments.models / f"{name}.tflite", str(threads)]
            ours, theirs = [], []
            for layout in (torch.contiguous_format, torch.channels_last):
                ours.append(float(subprocess.check_output(command)))
                theirs.append(torch_step(width, layout))
            print(
                f"{name:18} threads {threads}: weft {1e3 * min(ours):6.1f} ms, "
                f"PyTorch {1e3 * min(theirs):6.1f} ms, {min(theirs) / min(ours):.2f}x"
            )


if __name__ == "__main__":
    main()
