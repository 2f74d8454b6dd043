#!/usr/bin/env python3
"""A second decoder, written from docs/format.md alone. It writes dumps for `weft check`.

Usage: decode.py VECTORS DUMP   (for a set in the form hex, with the default word widths)
"""

import sys
from dataclasses import dataclass
from pathlib import Path

OK, BAD_DESCRIPTOR, BUS_ERROR, BAD_HEADER, TRUNCATED, TRAILING = range(6)


def field(value: int, first: int, bits: int) -> int:
    return value >> first & ((1 << bits) - 1)


@dataclass
class Region:
    address: int
    length: int
    bit: int
    data: bytes = b""
    illegal: bool = False

    def take(self, bits: int) -> int:
        window = int.from_bytes(self.data[self.bit // 8 : self.bit // 8 + 3], "little")
        self.bit += bits
        return field(window, (self.bit - bits) % 8, bits)

    def fault(self) -> int:
        needed = (self.bit + 7) // 8
        if self.length != needed:
            return TRUNCATED if self.length < needed else TRAILING
        return BAD_HEADER if self.illegal else OK


def delta(code: int) -> int:
    return code // 2 if code % 2 == 0 else -(code + 1) // 2


class Stream:
    def __init__(self, words: list[int]) -> None:
        self.version, self.scheme, _, self.p, self.log2_m = (
            field(words[0], 4 * i, 4) for i in range(5)
        )
        self.options, self.m, self.s = words[0] >> 20, 1 << self.log2_m, words[1]
        self.table = sum(word << 32 * i for i, word in enumerate(words[2 : 2 + self.p]))
        pairs = zip(words[2 + self.p :: 2], words[3 + self.p :: 2], strict=True)
        self.regions = [Region(address, field(word, 0, 29), word >> 29) for address, word in pairs]

    def scheme_is_legal(self) -> bool:
        regions, low, middle, high = (
            self.regions,
            *(field(self.options, 4 * i, 4) for i in range(3)),
        )
        if self.scheme == 0:
            return (len(regions), self.p, self.options) == (1, 0, 0) and regions[0].bit == 0
        if self.scheme == 1:
            sizes = (low == 3 and 1 <= middle <= 7) or (low, middle) == (4, 0)
            return (
                (len(regions), self.p, high) == (2, 0, 0) and sizes and regions[1].bit % self.m == 0
            )
        c, g, z = low, middle, high
        return (
            self.scheme == 2
            and c <= 4
            and g in (0, 3, 4, 5)
            and z <= 1
            and (len(regions), self.p) == (1 + (g > 0) + z + (c > 0), (1, 1, 2, 3, 6)[c])
            and self.table & ~sum(0x7FF << 12 * k for k in range(1 << c)) == 0
            and (c, g, z, field(self.table, 8, 3)) != (0, 0, 0, 0)
        )

    def raw(self) -> list[int]:
        return [self.regions[0].take(8) for _ in range(self.m * self.s)]

    def header_body(self) -> list[int]:
        (headers, bodies), h, omitted = (
            self.regions,
            field(self.options, 0, 4),
            field(self.options, 4, 4),
        )
        deltas: list[int] = []
        for _ in range(self.s):
            v = headers.take(h)
            headers.illegal |= v > 8
            planes = [bodies.take(self.m) for _ in range(v + (h == 3 and v >= omitted))]
            codes = (
                sum(field(plane, i, 1) << p for p, plane in enumerate(planes))
                for i in range(self.m)
            )
            deltas += map(delta, codes)
        return deltas

    def class_offset(self) -> list[int]:
        c, g, z = (field(self.options, 4 * i, 4) for i in range(3))
        present = iter(self.regions)
        groups, mask, classes, offsets = (
            next(present) if used else Region(0, 0, 0) for used in (g, z, c, 1)
        )
        deltas, group = [], 1
        for position in range(self.m * self.s):
            if g and position % (1 << g) == 0:
                group = groups.take(1)
            code = 0
            if group and (not z or mask.take(1)):
                entry = self.table >> 12 * classes.take(c)
                code = (field(entry, 0, 8) + offsets.take(field(entry, 8, 3))) % 256
            deltas.append(delta(code))
        return deltas

    def decode(self, image: bytes, base: int) -> tuple[int, list[int]]:
        if not (
            self.version == 1
            and self.m in (4, 8, 16)
            and 0 < self.m * self.s < 1 << 29
            and all(region.address + region.length <= 1 << 32 for region in self.regions)
            and self.scheme_is_legal()
        ):
            return BAD_DESCRIPTOR, []
        for region in self.regions:
            start = region.address - base
            region.data = image[start : start + region.length] if start >= 0 else b""
            if len(region.data) < region.length:
                return BUS_ERROR, []
        deltas = (self.raw, self.header_body, self.class_offset)[self.scheme]()
        return next((fault for region in self.regions if (fault := region.fault())), OK), deltas


def read_hex(path: Path) -> list[int]:
    return [int(line, 16) for line in path.read_text().splitlines() if not line.startswith("//")]


def main(vectors: Path, dump: Path) -> None:
    dump.mkdir(exist_ok=True)
    for line in (vectors / "cases.txt").read_text().splitlines():
        name, base = line.split()[:2]
        stream = Stream(read_hex(vectors / f"{name}.descriptor.hex"))
        status, deltas = stream.decode(
            bytes(read_hex(vectors / f"{name}.image.hex")), int(base, 16)
        )
        empty = [int(not any(deltas[i : i + stream.m])) for i in range(0, len(deltas), stream.m)]
        for stage, values in ("status", [status]), ("deltas", deltas), ("empty", empty):
            (dump / f"{name}.{stage}.hex").write_text("".join(f"{v % 256:02x}\n" for v in values))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
