"""The cases of a set of vectors, and the design that each needs."""

import json
import math
from dataclasses import dataclass, replace
from pathlib import Path

from signoff import step

BAD_DESCRIPTOR = 1


@dataclass(frozen=True)
class Design:
    """The configuration `small`, perhaps built for another m or h."""

    top: str
    subset_size: int = 8
    header_bits: int = 3

    @property
    def name(self) -> str:
        return f"{self.top}-m{self.subset_size}h{self.header_bits}"

    @property
    def parameters(self) -> dict[str, str]:
        small = step.configurations()["small"]
        if self.top == ACCELERATOR.top:
            return small
        return small | {
            "Lanes": str(max(int(small["Lanes"]), self.subset_size)),
            "SubsetSize": str(self.subset_size),
            "HeaderBits": str(self.header_bits),
        }


FETCH = Design("weft_fetch")
ACCELERATOR = Design("weft_accelerator")


@dataclass(frozen=True)
class Case:
    vectors: Path
    name: str
    design: Design
    status: int
    stages: dict[str, tuple[int, int]]  # the address and the elements of each

    def refused(self) -> "Case":
        """What a fetch unit for another m or h makes of it."""
        return replace(self, design=FETCH, status=BAD_DESCRIPTOR)

    def plan(self) -> str:
        """Its line for bench.sv."""
        image = self.stages["image"][1]
        if self.design == ACCELERATOR:
            placed = [n for s in ("input", "loads", "commands", "outputs") for n in self.stages[s]]
            address, words = self.stages["commands"]
            columns = [address + 4 * words, self.stages["job"][1] // 2, 0, *placed]
        else:
            subsets = self.stages["empty"][1] if self.status == 0 else 0
            columns = [image, self.stages["registers"][1] // 2, subsets, *[0] * 8]
        return " ".join(map(str, [self.name, self.status, image, *columns])) + "\n"


def read_set(vectors: Path) -> list[Case]:
    """Every stream for the fetch unit, and every layer that has a job for the accelerator."""
    cases = []
    for case in json.loads((vectors / "manifest.json").read_text())["cases"]:
        stages = {
            name: (stage.get("address", 0), math.prod(stage["shape"]))
            for name, stage in case["stages"].items()
        }
        fetch = Design(FETCH.top, case["subset_size"], case.get("header_bits", FETCH.header_bits))
        for design in [fetch, ACCELERATOR] if "job" in stages else [fetch]:
            cases.append(Case(vectors, case["name"], design, case["status"], stages))
    return cases
