"""Proves with ABC that a mutant behaves as the design does, from any state, after a cycle of reset.

The miter holds the design once, and a second copy only of what the mutant can change within a few
clock edges. It shows that the difference dies out there: no pin and no later register sees it.
Inputs and the RAMs' outputs are free, so the proof assumes nothing of them.
"""

import re
import subprocess
from collections import defaultdict
from pathlib import Path

from signoff import step, tools
from signoff.mutation.graph import FALSE, TRUE, Graph
from signoff.mutation.mutants import Unit

# For a difference that may live for 0, 1 and 2 edges: how many edges of history to take in.
HISTORIES = ((0, 1, 3), (1, 2), (2,))
# Effort is limited by size, conflicts and frames, so that every machine proves the same.
MOST_GATES = 12000

# A RAM looks at these pins only when it is enabled.
ENABLES = {"waddr_i": "write_i", "wdata_i": "write_i", "raddr_i": "read_i"}


class Prover:
    def __init__(self, unit: Unit, folder: Path) -> None:
        """Reads mutated.il from the folder."""
        self.folder = folder
        self.abc = step.conda_tool("yosys") / "yosys-abc"
        boxes = " ".join(f"t:{module}" for module in unit.black_boxes)
        script = f"""
            read_rtlil mutated.il; expose -evert {boxes}; memory_map; dffunmap; techmap; aigmap
            setundef -undriven -zero; opt_clean; write_aiger -ascii -symbols mutated.aag
        """
        tools.yosys(script, folder / "aiger.log")
        head, *lines = (folder / "mutated.aag").read_text().splitlines()
        self.size, *counts = map(int, head.split()[1:6])
        rows = iter(lines)
        inputs, self.latches, outputs, self.gates = (
            [[int(word) for word in next(rows).split()] for _ in range(count)] for count in counts
        )
        names = {"i": dict[int, str](), "o": dict[int, str]()}
        for kind, index, name in re.findall(r"(?m)^([io])(\d+) (\S+)", "\n".join(rows)):
            names[kind][int(index)] = name
        self.outputs: dict[str, list[int]] = defaultdict(list)
        for index, name in names["o"].items():
            self.outputs[re.sub(r"\[\d+\]$", "", name)].append(outputs[index][0])
        self.add_original({inputs[index][0]: name for index, name in names["i"].items()})

    def add_original(self, inputs: dict[int, str]) -> None:
        graph = self.graph = Graph()
        self.started = graph.node()
        graph.latches[self.started] = TRUE
        self.sources, self.control = {}, {}
        for literal, name in inputs.items():
            self.sources[literal] = graph.node()
            if name == "rst_ni":
                self.sources[literal] = graph.both(self.started, graph.node())
            elif bit := re.fullmatch(r"mutant\[(\d+)\]", name):
                self.sources[literal], self.control[literal] = FALSE, int(bit[1])
        self.initial = {latch: graph.node() for latch, *_ in self.latches}
        registers = self.add_registers(self.latches, self.sources)
        self.right = [FALSE, TRUE] + [-1] * (2 * self.size)
        self.right = self.add_logic(self.sources, registers)

    def add_registers(self, latches: list[list[int]], sources: dict[int, int]) -> dict[int, int]:
        """Returns each new latch, and the literal of its next value in the netlist."""
        added = {}
        for latch, following, *_ in latches:
            added[node := self.graph.node()] = following
            sources[latch] = self.graph.choose(self.started, node, self.initial[latch])
        return added

    def add_logic(self, sources: dict[int, int], registers: dict[int, int]) -> list[int]:
        """Returns what each literal of the netlist has become."""
        right, made = self.right, self.right.copy()
        for literal, source in sources.items():
            made[literal : literal + 2] = source, source ^ 1
        for gate, a, b in self.gates:
            if made[a] != right[a] or made[b] != right[b] or made[gate] < 0:
                made[gate] = self.graph.both(made[a], made[b])
                made[gate + 1] = made[gate] ^ 1
        self.graph.latches |= {node: made[following] for node, following in registers.items()}
        return made

    def pins_differ(self, wrong: list[int]) -> int:
        graph, differences = self.graph, []
        for name, bits in self.outputs.items():
            box, _, pin = name.rpartition(".")
            enables = self.outputs[f"{box}.{ENABLES[pin]}"] if pin in ENABLES else [TRUE]
            enabled = graph.any([self.right[bit] for bit in enables])
            differs = graph.any([graph.differ(self.right[bit], wrong[bit]) for bit in bits])
            differences.append(graph.both(enabled, differs))
        return graph.both(self.started, graph.any(differences))

    def proves(self, mutant: int) -> bool:
        graph, right = self.graph, self.right
        sources = self.sources | {literal: mutant >> n & 1 for literal, n in self.control.items()}
        shared, own = self.latches, dict[int, int]()
        for histories in HISTORIES:
            wrong = self.add_logic(sources, own)
            reached = [row for row in shared if right[row[1]] != wrong[row[1]]]
            spreads = [graph.differ(right[row[1]], wrong[row[1]]) for row in reached]
            seen = graph.any([self.pins_differ(wrong), *spreads])
            if any(self.never(seen, history) for history in histories):
                return True
            shared = [row for row in shared if right[row[1]] == wrong[row[1]]]
            own |= self.add_registers(reached, sources)
        return False

    def never(self, literal: int, history: int) -> bool:
        miter = self.graph.blif(literal, history)
        if history > 0 and miter.count("\n.names") > MOST_GATES:
            return False
        (self.folder / "miter.blif").write_text(miter)
        engine = "pdr -C 1000 -F 8" if ".latch" in miter else "iprove -N 2 -C 1000"
        command = [str(self.abc), "-c", f"read_blif miter.blif; strash; {engine}"]
        said = subprocess.run(command, cwd=self.folder, capture_output=True, text=True).stdout
        return "Property proved" in said or "UNSATISFIABLE" in said
