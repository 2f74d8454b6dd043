"""What covered programs report (sim/coverage/totals.h), as points that are hit or missed."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from signoff.step import ROOT

Counts = dict[str, int | str]
UNITS = {"weft_fetch": "fetch unit", "weft_accelerator": "accelerator"}


@dataclass(frozen=True)
class Point:
    kind: str  # "line", "bin" or "toggle"
    where: str  # a design; for a line, a unit
    name: str
    size: int  # 1, or a signal's bits
    missed: int  # a mask of that size
    hits: int = 0


def merge(runs: Iterable[Counts]) -> Counts:
    """Adds hits and joins masks, as `weft regress --merge` does."""
    total: Counts = {}
    for run in runs:
        for key, value in run.items():
            if isinstance(value, int):
                total[key] = int(total.get(key, 0)) + value
            else:
                total[key] = f"{int(str(total.get(key, 0)), 16) | int(value, 16):0{len(value)}x}"
    return total


@cache
def source(file: str) -> list[str]:
    return (ROOT / file).read_text().splitlines()


def lines(counts: Counts) -> Iterator[Point]:
    """A unit's lines are those of its designs. The accelerator's also count as hit in the fetch
    unit's bench, which runs the same core."""
    hits: dict[str, Counter[str]] = {unit: Counter() for unit in UNITS}
    for key, value in counts.items():
        kind, design, place = key.split(" ", 2)
        if kind == "line":
            hits[next(unit for unit in UNITS if design.startswith(unit))][place] += int(value)
    for unit, own in hits.items():
        for place in own:
            count = own[place] or hits["weft_fetch"][place]
            file, line, branch = place.split(":")
            text = source(file)[int(line) - 1].strip()
            name = f"{file}:{line} {branch.split()[1]}: {text}"
            yield Point("line", unit, name, 1, int(count == 0), count)


def with_core_of_fetch_unit(counts: Counts) -> Counts:
    """The fetch core in the accelerator has the parameters of that in the fetch unit, whose bench
    can give it streams that the driver never writes."""
    inner = re.compile(r"weft_fetch(_\w+) u_core\.")
    renamed = {key: inner.sub(r"weft_accelerator\1 u_fetch.", key) for key in counts}
    shared = {new: counts[old] for old, new in renamed.items() if new != old and new in counts}
    return merge([counts, shared])


def points(counts: Counts, designs: set[str]) -> list[Point]:
    """All lines, and the bins and toggles of `designs`."""
    found = list(lines(counts))
    counts = with_core_of_fetch_unit(counts)
    for key, value in counts.items():
        kind, design, name = key.split(" ", 2)
        if kind == "bin" and design in designs:
            found.append(Point("bin", design, name, 1, int(value == 0), int(value)))
        elif kind == "rose" and design in designs:
            both = int(str(value), 16) & int(str(counts[f"fell {design} {name}"]), 16)
            signal, bits = name.split()
            found.append(Point("toggle", design, signal, int(bits), 2 ** int(bits) - 1 - both))
    return found
