"""Area by block and critical path of a top module. Run it through scripts/synth.

Each distinct module is synthesised once, on its own, so no logic is shared or trimmed across
module boundaries. Only the decoder is flattened first: its stages are separate modules, and alone
each would be mapped for a speed that the clock does not need. RAMs are black boxes: they add no
area, and are timed as flip-flops.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
LIBERTY = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")
RAM = "weft_ram"
DECODER = "weft_decoder"

# Map for delay with area recovery, then buffer high fan-outs and size the gates.
ABC_SCRIPT = "strash; &get -n; &dch; &nf; &put; topo; buffer -p -N 16; upsize; dnsize"
ABC_CONSTRAINTS = "set_driving_cell BUFX2\nset_load 0.05\n"

Modules = dict[str, Any]  # as in Yosys's JSON


@dataclass
class Block:
    name: str
    module: str
    copies: int
    gates: float  # of one copy, with all below it
    ram_bits: int
    children: list["Block"]


def configurations() -> dict[str, dict[str, str]]:
    lines = (ROOT / "rtl/configurations.txt").read_text().splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    return {row[0]: dict(field.split("=") for field in row[1:]) for row in rows if row}


def run(command: list[str], folder: Path, log: str) -> str:
    result = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    (folder / log).write_text(result.stdout)
    errors = re.findall(r"(?im)^.*\berror:.*$", result.stdout)
    if result.returncode != 0 or errors:
        sys.exit(f"{errors[0] if errors else command[0] + ' failed'} (see {folder / log})")
    return result.stdout


def elaborate(yosys: str, top: str, parameters: dict[str, str], folder: Path) -> Modules:
    sources = [f"-F rtl/{path.name}" for path in sorted((ROOT / "rtl").glob("*.f"))]
    overrides = [f"-G {name}={value}" for name, value in parameters.items()]
    # A link keeps the checkout's path, which may hold spaces, out of the tools' scripts.
    (folder / "rtl").unlink(missing_ok=True)
    (folder / "rtl").symlink_to(ROOT / "rtl")
    script = (
        f"read_slang --top {top} --best-effort-hierarchy --blackboxed-module {RAM} "
        f"--ignore-assertions {' '.join(sources + overrides)}; proc; write_json elaborated.json"
    )
    run([yosys, "-p", script], folder, "elaborate.log")
    modules: Modules = json.loads((folder / "elaborated.json").read_text())["modules"]
    return modules


def merge_copies(modules: Modules, top: str) -> tuple[Modules, dict[str, int]]:
    """read_slang makes a module per instance. Returns the distinct ones, and each RAM's bits."""
    merged: Modules = {}
    ram_bits: dict[str, int] = {}
    names: dict[str, str] = {}

    def add_ram(cell: Any) -> str:
        width, depth, strobes = (
            int(cell["parameters"][p], 2) for p in ("Width", "Depth", "Strobes")
        )
        name = f"{RAM}_{width}x{depth}_{strobes}"
        ports = {
            port: {"direction": cell["port_directions"][port], "bits": ["x"] * len(bits)}
            for port, bits in cell["connections"].items()
        }
        merged[name] = {"attributes": {"blackbox": 1}, "ports": ports}
        ram_bits[name] = width * depth
        cell["parameters"] = {}
        return name

    def add(name: str) -> str:
        module = modules[name]
        for cell in module["cells"].values():
            cell["attributes"] = {}
            if cell["type"] == RAM:
                cell["type"] = add_ram(cell)
            elif cell["type"] in modules:
                cell["type"] = add(cell["type"])
        source = name.partition("$")[0]
        cells = sorted(json.dumps(cell) for cell in module["cells"].values())
        key = json.dumps([source, module["ports"], cells])
        names.setdefault(key, source if name == top else f"{source}__{len(names)}")
        merged.setdefault(names[key], module)
        return names[key]

    add(top)
    return merged, ram_bits


def synthesise(yosys: str, modules: Modules, top: str, folder: Path) -> Modules:
    (folder / "merged.json").write_text(json.dumps({"modules": modules}))
    (folder / "abc.script").write_text(ABC_SCRIPT + "\n")
    (folder / "abc.constraints").write_text(ABC_CONSTRAINTS)
    script = (
        f"read_json merged.json; flatten {DECODER}*; synth -noabc -top {top}; "
        f"dfflibmap -liberty {LIBERTY}; "
        f"abc -liberty {LIBERTY} -constr abc.constraints -script abc.script; setundef -zero; "
        "splitnets; opt_clean -purge; write_json mapped.json; "
        "insbuf -buf BUFX2 A Y; write_verilog -noattr -noexpr -simple-lhs netlist.v"
    )
    run([yosys, "-p", script], folder, "synth.log")
    mapped: Modules = json.loads((folder / "mapped.json").read_text())["modules"]
    return mapped


def cell_gates() -> dict[str, float]:
    areas = dict(re.findall(r"cell \((\w+)\).*?area : ([\d.]+)", LIBERTY.read_text(), re.S))
    return {cell: float(area) / float(areas["NAND2X1"]) for cell, area in areas.items()}


def measure(modules: Modules, top: str, ram_bits: dict[str, int]) -> Block:
    gates = cell_gates()

    def block(name: str, module: str, copies: int) -> Block:
        cells = modules[module]["cells"]
        counts = Counter(cell["type"] for cell in cells.values())
        instances = {cell["type"]: instance for instance, cell in reversed(cells.items())}
        children = [
            block(instances[kind], kind, count)
            for kind, count in counts.items()
            if kind not in gates and kind not in ram_bits
        ]
        return Block(
            name,
            module.partition("__")[0],
            copies,
            sum(gates.get(kind, 0) * count for kind, count in counts.items())
            + sum(child.gates * child.copies for child in children),
            sum(ram_bits.get(kind, 0) * count for kind, count in counts.items())
            + sum(child.ram_bits * child.copies for child in children),
            children,
        )

    return block(top, top, 1)


def ram_as_flip_flops(name: str, ports: dict[str, Any]) -> str:
    lines = [f"module {name} ({', '.join(ports)});"]
    for port, wire in ports.items():
        width = len(wire["bits"])
        lines.append(f"{wire['direction']} {f'[{width - 1}:0]' if width > 1 else ''} {port};")
        pin = "D" if wire["direction"] == "input" else "Q"
        for i in range(width if port != "clk_i" else 0):
            bit = f"{port}[{i}]" if width > 1 else port
            lines.append(f"DFFPOSX1 {port}_{i} (.CLK(clk_i), .{pin}({bit}));")
    return "\n".join([*lines, "endmodule\n"])


def critical_path(modules: Modules, top: str, rams: list[str], folder: Path) -> str:
    stubs = "".join(ram_as_flip_flops(name, modules[name]["ports"]) for name in rams)
    (folder / "rams.v").write_text(stubs)
    # With a period of 0, the worst slack is minus the shortest period that works.
    (folder / "timing.tcl").write_text(f"""
        read_liberty {LIBERTY}
        read_verilog rams.v
        read_verilog netlist.v
        link_design {top}
        create_clock -name clock -period 0 clk_i
        set_input_delay -clock clock 0 [delete_from_list [all_inputs] [get_ports clk_i]]
        set_output_delay -clock clock 0 [all_outputs]
        report_checks -path_delay max -fields {{net fanout}}
    """)
    report = run(["sta", "-no_splash", "-exit", "timing.tcl"], folder, "timing.log")
    found = re.search(r"Startpoint: (\S+).*Endpoint: (\S+).*?(-[\d.]+) +slack", report, re.S)
    if not found:
        sys.exit(f"OpenSTA found no path (see {folder / 'timing.log'})")
    start, end = (point.rpartition("/")[0] or point for point in found.group(1, 2))
    period = -float(found.group(3))
    return f"{period:.2f} ns ({1000 / period:.0f} MHz), from {start} to {end}"


def walk(block: Block, depth: int = 0) -> Iterator[tuple[int, Block]]:
    yield depth, block
    for child in sorted(block.children, key=lambda child: -child.gates * child.copies):
        yield from walk(child, depth + 1)


def print_areas(top: Block, lanes: int, max_depth: int) -> None:
    print(f"{'block':<56}{'GE':>10}{'RAM bits':>11}")
    for depth, block in walk(top):
        if depth <= max_depth:
            name = "  " * depth + block.name + (f" (x{block.copies})" if block.copies > 1 else "")
            gates, bits = block.gates * block.copies, block.ram_bits * block.copies
            print(f"{name:<56}{gates:>10,.0f}{bits:>11,}")
    for _, block in walk(top):
        if block.module == DECODER:
            print(f"Decoder: {block.gates / lanes / 1000:.3f} kGE per weight per cycle")


def main() -> None:
    named = configurations()
    parser = argparse.ArgumentParser(prog="scripts/synth", description=__doc__)
    parser.add_argument("--top", default="weft_fetch", help="default: %(default)s")
    parser.add_argument("--config", action="append", choices=named, help="default: all")
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="e.g. ClassOffset=0"
    )
    parser.add_argument("--depth", type=int, default=3, help="levels of blocks to list")
    parser.add_argument("--yosys", required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not re.fullmatch(r"\w+", options.top):
        parser.error(f"{options.top!r} is not a module's name")
    for setting in options.set:
        if not re.fullmatch(r"\w+=\d+", setting):
            parser.error(f"{setting!r} is not a parameter's NAME=NUMBER")

    for config in options.config or named:
        parameters = named[config] | dict(setting.split("=") for setting in options.set)
        folder = ROOT / "build/synth" / f"{options.top}-{config}"
        folder.mkdir(parents=True, exist_ok=True)
        print(f"{options.top}, {config} (netlist and logs in {folder})", flush=True)
        elaborated = elaborate(options.yosys, options.top, parameters, folder)
        modules, ram_bits = merge_copies(elaborated, options.top)
        mapped = synthesise(options.yosys, modules, options.top, folder)
        areas = measure(mapped, options.top, ram_bits)
        print_areas(areas, int(parameters["Lanes"]), options.depth)
        print(f"Critical path: {critical_path(modules, options.top, list(ram_bits), folder)}\n")


if __name__ == "__main__":
    main()
