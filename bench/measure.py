#!/usr/bin/env python3
"""Times `weft measure --schemes hardware` beside a vectorised NumPy script for the same figures.

    bench/measure.py build/weft MODEL.safetensors [--times 10]

Both sides read the file, quantise it and size every scheme, and must agree to the byte. NumPy is
timed on whole tensors and on bands that fit the cache, weft on one thread and on all. --times N
also times weft on N copies of the model.
"""

import argparse
import heapq
import json
import os
import resource
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
BAND = 1 << 19  # weights at a time, so that temporaries stay in the cache
ROUNDS = 3
WORDS = {2: np.uint16, 4: np.uint32, 8: np.uint64}


def up(value: int, step: int) -> int:
    return -(-value // step)


def stream(parameters: int, *region_bits: int) -> int:
    return 8 + 4 * parameters + sum(8 + up(int(bits), 8) for bits in region_bits)


def index_bits(count: int) -> int:
    return int(count - 1).bit_length() if count > 1 else 0


def largest_codes(codes: Array, m: int) -> Array:
    """The OR of each run of m codes, along rows that are padded to whole runs."""
    if codes.shape[1] % m:
        codes = np.pad(codes, ((0, 0), (0, -codes.shape[1] % m)))
    words = codes.view(WORDS[m])
    for shift in (32, 16, 8):
        if shift < 8 * m:
            words = words | words >> shift
    return words.astype(np.uint8)


class Survey:
    """What the sizes depend on, gathered a band of rows at a time."""

    def __init__(self) -> None:
        self.pairs = np.zeros(1 << 16, np.int64)
        self.at_least = {m: np.zeros(8, np.int64) for m in (4, 8, 16)}
        self.in_empty_groups: Counter[int] = Counter()
        self.squares = self.long_runs = self.zeros = 0
        self.crowded = False

    def add(self, deltas: Array) -> None:
        codes = ((deltas + deltas) ^ (deltas >> 7)).view(np.uint8)
        subsets = {4: largest_codes(codes, 4)}
        subsets[8] = largest_codes(subsets[4], 2)
        subsets[16] = largest_codes(subsets[8], 2)
        for m, largest in subsets.items():
            self.at_least[m] += [np.count_nonzero(largest >= 1 << b) for b in range(8)]
        groups = subsets[8].reshape(1, -1)
        for size in (8, 16, 32):
            overhang = groups.size * size - 8 * subsets[8].size if groups[0, -1] else 0
            busy = np.count_nonzero(groups) * size - overhang
            self.in_empty_groups[size] += 8 * subsets[8].size - busy
            groups = largest_codes(groups, 2)
        quads = np.pad(subsets[4], ((0, -len(codes) % 4), (0, 0)))
        self.squares += np.count_nonzero(quads[::4] | quads[1::4] | quads[2::4] | quads[3::4])
        if not self.crowded:
            ones = np.pad(codes != 0, ((0, 0), (0, -codes.shape[1] % 4))).view(np.uint32)
            self.crowded = bool((ones * np.uint32(0x01010101) >> 24 > 2).any())
        flat = np.ascontiguousarray(codes).reshape(-1)
        self.count_runs(flat)
        even = np.append(flat, np.uint8(0)) if flat.size % 2 else flat
        self.pairs += np.bincount(even.view(np.uint16), minlength=1 << 16)

    def count_runs(self, flat: Array) -> None:
        zero = np.concatenate(([False], flat == 0, [False]))
        edges = np.flatnonzero(zero[1:] != zero[:-1])
        starts, ends = np.append(0, edges[::2]), np.append(0, edges[1::2])
        starts[1 if len(starts) > 1 and starts[1] == 0 else 0] = -self.zeros
        lengths = ends - starts
        self.zeros = int(lengths[-1]) if ends[-1] == flat.size else 0
        self.long_runs += int((lengths // 16).sum()) - self.zeros // 16

    def histogram(self, count: int) -> Array:
        square = self.pairs.reshape(256, 256)
        of_code: Array = square.sum(0) + square.sum(1)
        of_code[0] = count - of_code[1:].sum()
        return of_code


def header_body(at_least: Array, subsets: int, m: int, h: int) -> int:
    rarest = (at_least[:-1] - at_least[1:]).min() if h == 3 else 0
    return stream(0, subsets * h, (at_least.sum() + rarest) * m)


def offset_bits(of_code: Array) -> Array:
    """The fewest offset bits for 1 to 16 classes, by dynamic programming over the codes."""
    above = np.append(np.cumsum(of_code[::-1])[::-1], np.zeros(129, np.int64))
    widths = np.arange(8)[:, None]
    ends = np.arange(256) + (1 << widths)
    one_class = widths * (above[:256] - above[ends])
    bits = np.where(above > 0, 1 << 50, 0)
    following = np.minimum.accumulate(np.where(of_code > 0, np.arange(256), 256)[::-1])[::-1]
    found = []
    for _ in range(16):
        bits[:256] = (one_class + bits[ends]).min(0)
        bits[:256] = bits[following]
        found.append(bits[0])
    return np.array(found)


def class_offset(of_code: Array, positions: int, in_empty_groups: Counter[int]) -> int:
    nonzero = int(of_code[1:].sum())
    sizes = []
    for group in (0, 8, 16, 32):
        left = positions - in_empty_groups[group]
        for masked in (False, True):
            coded = nonzero if masked else left
            bits = offset_bits(np.append(coded - nonzero, of_code[1:]))
            for c in range(5):
                layers = [up(positions, group)] if group else []
                layers += [left] * masked + [c * coded] * (c > 0)
                if layers or bits[0] > 0:
                    sizes.append(stream(up(12 << c, 32), *layers, bits[(1 << c) - 1]))
    return min(sizes)


def huffman(of_code: Array) -> int:
    codes = sorted(np.flatnonzero(of_code).tolist(), key=lambda code: (of_code[code], code))
    for floor in (1 << n for n in range(32)):
        lengths = np.full(256, int(len(codes) == 1))
        heap = [(max(int(of_code[code]), floor), i, [code]) for i, code in enumerate(codes)]
        for made in range(256, 255 + len(codes)):
            a, b = heapq.heappop(heap), heapq.heappop(heap)
            lengths[a[2] + b[2]] += 1
            heapq.heappush(heap, (a[0] + b[0], made, a[2] + b[2]))
        if lengths.max() <= 15:
            break
    return stream(0, 4 * (max(codes) + 1), int(lengths @ of_code))


def size_tensor(reals: Array, banded: bool) -> dict[str, int]:
    rows, columns = reals.shape
    groups = up(rows, 32)
    count = rows * columns
    scales = np.maximum(reals.max(1), -reals.min(1))[:, None] / np.float32(127)
    scales[scales == 0] = 1
    survey = Survey()
    band = 8 * up(BAND, 8 * columns) if banded else rows
    for top in range(0, rows, band):
        levels = reals[top : top + band] / scales[top : top + band]
        survey.add(np.ascontiguousarray(np.rint(levels, out=levels).astype(np.int8)))
    of_code = survey.histogram(count)
    nonzero = count - int(of_code[0])
    distinct = np.count_nonzero(of_code)
    pairs = 2 * rows * up(columns, 4)
    positions = 8 * rows * up(columns, 8)
    sizes = {
        "raw": stream(0, 8 * count),
        "class-offset": class_offset(of_code, positions, survey.in_empty_groups),
        "nvdla": stream(0, *(1024 * up(n, 1024) for n in (8 * nonzero, count, 32 * groups))),
        "run-length": stream(1, 12 * (nonzero + survey.long_runs)),
        "2:4": stream(0, 8 * count) if survey.crowded else stream(0, 8 * pairs, 2 * pairs),
        "palette": stream(0, 8 * distinct, count * index_bits(distinct)),
        "huffman": huffman(of_code),
    }
    for m, h in ((m, h) for m in (4, 8, 16) for h in (3, 4)):
        name = "header-body" if (m, h) == (8, 3) else f"header-body-m{m}-h{h}"
        sizes[name] = header_body(survey.at_least[m], rows * up(columns, m), m, h)
    sizes["auto"] = min(stream(0, 8 * positions), sizes["header-body"], sizes["class-offset"])
    for name, height, width, blocks in (
        ("csr", 1, 1, nonzero),
        ("block-csr-1x8", 1, 8, int(survey.at_least[8][0])),
        ("block-csr-4x4", 4, 4, survey.squares),
    ):
        places = blocks * index_bits(up(columns, width))
        pointers = up(rows, height) * index_bits(blocks + 1)
        sizes[name] = stream(1, 8 * blocks * height * width, places, pointers)
    scale_bytes = 4 * rows if (scales != scales[0]).any() else 4
    return {name: size + scale_bytes for name, size in sizes.items()}


def size_model(path: Path, layers: list[dict[str, Any]], banded: bool) -> Counter[str]:
    transposed = any("c_attn" in layer["name"] for layer in layers)  # as GPT-2 stores them
    file = np.memmap(path, np.uint8, "r").view(np.ndarray)
    start = 8 + int(file[:8].view(np.uint64)[0])
    header = json.loads(file[8:start].tobytes())
    totals: Counter[str] = Counter()
    for layer in layers:
        entry = header[layer["name"]]
        if entry["dtype"] != "F32" or layer["role"] == "depthwise":
            raise SystemExit("this script takes float32 matrices and plain convolutions")
        first, end = (start + offset for offset in entry["data_offsets"])
        reals = np.require(file[first:end].view(np.float32), requirements="A")
        reals = reals.reshape(entry["shape"])
        if transposed and layer["role"] == "matrix":
            reals = reals.T
        reals = np.moveaxis(reals, 1, -1).reshape(len(reals), -1)
        totals.update(size_tensor(reals, banded))
    return totals


def command_for(weft: str, model: Path) -> list[str]:
    return [weft, "measure", str(model), "--schemes", "hardware", "--json"]


def run_weft(weft: str, model: Path) -> tuple[dict[str, Any], float, float]:
    """The report, the processor's seconds, and the peak of resident MB, mapped pages included."""
    # A small parent, since a child's peak starts from its parent's.
    command = ["/usr/bin/time", "-f", "%M", *command_for(weft, model)]
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, env=os.environ | threads, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return json.loads(done.stdout), seconds, int(done.stderr) / 1e3


def write_copies(model: Path, times: int, path: Path) -> None:
    """Each copy's weights differ a little, so that none counts as tied to another."""
    file = np.memmap(model, np.uint8, "r")
    start = 8 + int(file[:8].view(np.uint64)[0])
    header = json.loads(file[8:start].tobytes())
    header.pop("__metadata__", None)
    size = len(file) - start
    copies = {
        f"copy{n}.{name}": entry | {"data_offsets": [n * size + at for at in entry["data_offsets"]]}
        for n in range(times)
        for name, entry in header.items()
    }
    text = json.dumps(copies).encode()
    text += b" " * (-len(text) % 8)
    with path.open("wb") as out:
        out.write(len(text).to_bytes(8, "little") + text)
        for n in range(times):
            (file[start:].view(np.uint32) ^ np.uint32(n)).tofile(out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weft")
    parser.add_argument("model", type=Path)
    parser.add_argument("--times", type=int, default=0)
    arguments = parser.parse_args()
    times: dict[str, list[float]] = defaultdict(list)
    for _ in range(ROUNDS):
        report, seconds, peak = run_weft(arguments.weft, arguments.model)
        times["weft, one thread"].append(seconds)
        start = time.perf_counter()
        subprocess.run(command_for(arguments.weft, arguments.model), stdout=subprocess.DEVNULL)
        times["weft, all cores, elapsed"].append(time.perf_counter() - start)
        for name, banded in (("NumPy, whole tensors", False), ("NumPy, in bands", True)):
            start = time.process_time()
            totals = size_model(arguments.model, report["layers"], banded)
            times[name].append(time.process_time() - start)
            if totals != report["schemes"]:
                raise SystemExit(f"NumPy gives {dict(totals)}\nand weft {report['schemes']}")
    print(f"{report['weights']:,} weights, {len(totals)} schemes equal, peak {peak:.0f} MB")
    for name, rounds in times.items():
        print(
            f"{name:25} {min(rounds):6.3f} s {min(rounds) / min(times['weft, one thread']):5.1f}x"
        )
    if arguments.times > 0:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "copies.safetensors")
            write_copies(arguments.model, arguments.times, path)
            runs = [run_weft(arguments.weft, path) for _ in range(ROUNDS)]
        report, seconds, peak = min(runs, key=lambda run: run[1])
        print(f"{report['weights']:,} weights: weft {seconds:.3f} s and {peak:.0f} MB")


if __name__ == "__main__":
    main()
