"""Reads waivers.toml, and takes the waived points out."""

from pathlib import Path

import tomllib

from signoff.coverage.points import Point
from signoff.patterns import matches


def mask_of(slices: str, size: int) -> int:
    """Bits as Python's slices, such as "3::4 :2"."""
    ends = [[int(end) if end else None for end in text.split(":")] for text in slices.split()]
    return sum({1 << bit for each in ends for bit in range(size)[slice(*each)]})


def apply(points: list[Point], quick: bool) -> tuple[dict[Point, int], list[str]]:
    """The waived bits of each point, and what is wrong with any waiver."""
    waived: dict[Point, int] = {}
    problems = []
    table = tomllib.loads(Path(__file__).with_name("waivers.toml").read_text())
    for kind, waiver in [(key, entry) for key in table for entry in table[key]]:
        of_kind = [point for point in points if point.kind == kind]
        among = [point for point in of_kind if matches(waiver["where"], point.where)]
        if not waiver.get("reason", "").strip():
            problems.append(f"{waiver['points']} has no reason")
        for pattern in waiver["points"]:
            named = [point for point in among if matches(pattern, point.name)]
            masks = {point: mask_of(waiver.get("bits", ":"), point.size) for point in named}
            # The quick slice runs one design, so it cannot miss the points of the others.
            if not any(masks.values()) and (among or not quick):
                problems.append(f"'{pattern}' matches nothing in {waiver['where']}")
            for point, mask in masks.items():
                waived[point] = waived.get(point, 0) | mask & point.missed
                if mask & ~point.missed:
                    problems.append(f"'{pattern}' waives {point.name}, which {point.where} hit")
    return waived, problems
