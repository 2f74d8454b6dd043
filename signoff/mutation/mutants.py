"""Chooses the mutants of a unit, and builds them all into one netlist.

Every choice is a hash of source text, so an edit to the RTL leaves most mutants as they are.
"""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from signoff import step, tools

SEED = 1
SHARE = 0.5  # of the sites, each of which gets one mutant
T = TypeVar("T")
Json = Any


@dataclass(frozen=True)
class Unit:
    name: str
    black_boxes: tuple[str, ...]  # these stay as RTL, unmutated
    probes: str  # the wires that the bench and the checkers read

    @property
    def top(self) -> str:
        return f"weft_{self.name}"


FETCH = Unit("fetch", ("weft_ram",), "w:clk_i")
ACCELERATOR = Unit("accelerator", ("weft_ram", "weft_fetch_core"), "w:ar w:run w:beat*")


@dataclass(frozen=True)
class Mutant:
    module: str
    source: str  # an expression, the head of a statement, or a register's name
    mutation: str
    options: str  # of Yosys's mutate

    @property
    def key(self) -> str:
        return f"{self.module} :: {self.source} :: {self.mutation}"


def draw(*subject: object) -> float:
    digest = hashlib.sha256(repr((SEED, subject)).encode()).digest()
    return int.from_bytes(digest[:6], "big") / 2**48


def pick(choices: Sequence[T], *subject: object) -> T:
    return choices[int(draw(*subject) * len(choices))]


@cache
def source_lines(module: str) -> list[str]:
    return next((step.ROOT / "rtl").rglob(f"{module}.sv")).read_text().splitlines()


def source_text(module: str, span: str) -> str:
    """The first line of a span such as "12.3-14.8"."""
    line, column, last_line, last_column = map(int, re.split("[.-]", span))
    end = last_column - 1 if last_line == line else None
    return " ".join(source_lines(module)[line - 1][column - 1 : end].partition("//")[0].split())


def register_names(netlist: Json) -> dict[int, list[str]]:
    """The names of each bit, without their instances' paths."""
    names = defaultdict(list)
    for name, net in netlist["netnames"].items():
        for bit in net["bits"] if not net["hide_name"] else []:
            names[bit].append(name.rpartition(".")[2])
    return names


def find_sites(netlist: Json) -> dict[tuple[str, str, str], list[str]]:
    """The cells of each operator or register in the source: loops and instances make several."""
    names = register_names(netlist)
    sites = defaultdict(list)
    for name, cell in netlist["cells"].items():
        kind, origin = cell["type"], cell["attributes"].get("src")
        if not origin or not kind.startswith("$") or kind.startswith("$mem"):
            continue
        path, _, span = origin.split("|")[-1].rpartition(":")
        module = Path(path).stem
        if "Q" in cell["connections"]:
            text = " ".join(source_lines(module))
            aliases = sorted(names[cell["connections"]["Q"][0]])
            assigned = [a for a in aliases if re.search(rf"\b{re.escape(a)}\b\S* *<=", text)]
            source = (assigned or aliases or ["?"])[0]
        else:
            source = source_text(module, span) if "-" in span else "always_ff"
        sites[module, source, kind[1:]].append(name)
    return sites


def mutant_at(site: tuple[str, str, str], names: list[str], netlist: Json, unit: Unit) -> Mutant:
    module, source, kind = site
    names = sorted(
        names, key=lambda n: [int(w) if w.isdigit() else w for w in re.split(r"(\d+)", n)]
    )
    name = pick(names, unit.name, site, "cell")
    ports = netlist["cells"][name]["connections"]
    port = pick(sorted(set(ports) - {"CLK"}), site, "port")
    bits = ports[port]
    bit = pick(range(len(bits)), site, "bit")
    others = [i for i, other in enumerate(bits) if isinstance(other, int) and other != bits[bit]]
    modes = ["inv", "const0", "const1", *["cnot0", "cnot1"] * bool(others)]
    mode = pick(modes, site, "mode") if isinstance(bits[bit], int) else "inv"
    options = f"-mode {mode} -module {unit.top} -cell {name} -port {port} -portbit {bit}"
    mutation = f"{kind} {names.index(name) + 1}/{len(names)} {port}[{bit}] {mode}"
    if mode.startswith("cnot"):
        control = pick(others, site, "control")
        options += f" -ctrlbit {control}"
        mutation += f" by [{control}]"
    return Mutant(module, source, f"{mutation} in {unit.name}", options)


def choose(unit: Unit, folder: Path) -> list[Mutant]:
    """Leaves the unmutated netlist in the folder. It is word-level, which simulates quickly."""
    read = tools.read_rtl(unit.top, step.configurations()["small"], *unit.black_boxes)
    script = f"""
        {read}; setattr -set keep 1 {unit.probes}
        proc; memory -nomap -nordff; opt -nosdff -mux_undef; wreduce; opt -nosdff; wreduce
        setundef -zero; opt_clean; write_rtlil original.il; write_json original.json
    """
    tools.yosys(script, folder / "original.log")
    netlist = json.loads((folder / "original.json").read_text())["modules"][unit.top]
    sites = find_sites(netlist)
    chosen = sorted((site for site in sites if draw(unit.name, site) < SHARE), key=draw)
    return [mutant_at(site, sites[site], netlist, unit) for site in chosen]


def without_localparams(instance: re.Match[str]) -> str:
    """Yosys overrides those of a black box too, which is illegal."""
    module, overrides = instance.groups()
    declared = re.findall(r"\bparameter .*?(\w+) +=", "\n".join(source_lines(module)))
    kept = [text for text, name in re.findall(r"(\.(\w+)\(.*\))", overrides) if name in declared]
    return f"{module} #({', '.join(kept)})"


def plant(unit: Unit, mutants: list[Mutant], folder: Path) -> str:
    """Verilog in which $WEFT_MUTANT turns on one mutant, counted from 1. Also leaves mutated.il."""
    planted = [f"mutate {m.options} -ctrl mutant 16 {n}" for n, m in enumerate(mutants, 1)]
    script = [
        "read_rtlil original.il",
        *planted,
        "write_rtlil mutated.il",
        "delete -input w:mutant; setattr -set keep 1 w:mutant",
        "bwmuxmap; opt_clean -purge; write_verilog -noattr mutated.v",
    ]
    tools.yosys("\n".join(script), folder / "mutated.log")
    verilog = (folder / "mutated.v").read_text()
    verilog = re.sub(r"(?s)(\w+) #\(\n(.*?)\n  \)", without_localparams, verilog)
    small = step.configurations()["small"] | {"SubsetSize": "8"}
    parameters = ", ".join(f"{name} = {value}" for name, value in small.items())
    # Not a port, since Verilator works out all that depends on a port twice as often.
    ending = f"""
        localparam int {parameters};
        int chosen;
        initial chosen = $c32("atoi(getenv(\\"WEFT_MUTANT\\"))");
        assign mutant = chosen;
        endmodule
    """
    return "/* verilator tracing_off */\n" + verilog.replace("endmodule", ending)
