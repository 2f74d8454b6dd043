"""Compiles bench.sv with a design. Each way returns the command that simulates it."""

import os
import re
import shutil
from pathlib import Path

from signoff import step, tools
from signoff.simulators.cases import ACCELERATOR, Design

HERE = Path(__file__).parent
LIBERTY = "/usr/share/qflow/tech/osu018/osu018_stdcells.lib"
Command = list[str | Path]


def bench_options(design: Design, parameter_flag: str) -> Command:
    parameters = [f"{parameter_flag}{name}={value}" for name, value in design.parameters.items()]
    return [f"-I{HERE}", *parameters, *["-DACCELERATOR"] * (design == ACCELERATOR)]


def icarus(design: Design, folder: Path, junk: str, *netlists: Path) -> Command:
    options = ["-g2012", "-s", "bench", "-DNETLIST", *bench_options(design, "-Pbench.")]
    options += [f"-DJUNK={junk}", HERE / "bench.sv", HERE / "ram.sv", *netlists]
    tools.run(["iverilog", "-o", "bench.vvp", *options], folder / "iverilog.log")
    return ["vvp", "-n", folder / "bench.vvp"]


def four_state(design: Design, folder: Path) -> Command:
    """Icarus cannot read the RTL, so Yosys rewrites it, operator by operator.

    Nothing is optimised, since that would choose values for x. Every `if` and `case` becomes `?:`,
    which passes on an x in its condition.
    """
    read = tools.read_rtl(design.top, design.parameters, "weft_ram")
    passes = "proc -noopt; opt_clean; memory_map; dffunmap; bwmuxmap; bmuxmap; pmuxtree; opt_clean"
    tools.yosys(f"{read}; {passes}; write_verilog -noattr design.v", folder / "yosys.log")
    return icarus(design, folder, "'x", folder / "design.v")


def ram_wrapper(name: str, width: str, depth: str, strobes: str) -> str:
    address = f"[$clog2({depth})-1:0]"
    return f"""
        module {name} (
          input clk_i, read_i, input [{strobes}-1:0] write_i, input {address} waddr_i, raddr_i,
          input [{width}-1:0] wdata_i, output [{width}-1:0] rdata_o);
          weft_ram #({width}, {depth}, {strobes}) u_ram (.*);
        endmodule
    """


def synthesise(design: Design, folder: Path) -> Path:
    inputs = [*step.rtl_files("fetch.f", "engine.f"), step.ROOT / "scripts/synth.py"]
    netlist = folder / f"netlist-{step.fingerprint(inputs, design.parameters)}.v"
    if not netlist.exists():
        synth: Command = [step.ROOT / "scripts/synth", "--top", design.top, "--config", "small"]
        tools.run(synth, folder / "synth.log")
        shutil.copy(step.ROOT / f"build/synth/{design.top}-small/netlist.v", netlist)
    return netlist


def gates(design: Design, folder: Path) -> Command:
    """The netlist that scripts/synth measures, with each cell's function from the library.

    Random values stand for x: mapping makes paths that part and meet again, where x never clears.
    """
    netlist = synthesise(design, folder)
    cells, wrappers = folder / "cells.v", folder / "rams.sv"
    rams = set(re.findall(r"(weft_ram_(\d+)x(\d+)_(\d+))", netlist.read_text()))
    wrappers.write_text("".join(ram_wrapper(*ram) for ram in sorted(rams)))
    script = f"read_liberty -ignore_miss_func {LIBERTY}; opt -purge; write_verilog -noattr cells.v"
    tools.yosys(script, folder / "yosys.log")
    cells.write_text(re.sub(r"\breg (\w+);", r"\g<0> initial \1 = `JUNK;", cells.read_text()))
    return icarus(design, folder, "{16{$random}}", netlist, cells, wrappers)


def checked_rtl(design: Design) -> list[Path]:
    """A design's sources, with the protocol checkers bound to it."""
    unit, lists = ("engine", ["engine.f"]) if design == ACCELERATOR else ("fetch", [])
    checkers = sorted((step.ROOT / "sim/check").glob("*.sv"))
    bind = step.ROOT / f"sim/{unit}/{design.top}_bind.sv"
    return [*step.rtl_files("fetch.f", *lists), *checkers, bind]


def verilator(programs: Path, design: Design, folder: Path) -> Command:
    """Registers and RAMs start with random values, and each x becomes one."""
    # The runs are so short that optimising the C++ would not pay.
    make = "OPT_FAST=-O0 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0"
    make += f" OBJCACHE={os.environ.get('CMAKE_CXX_COMPILER_LAUNCHER', '')}"
    command: Command = [programs / "verilator", "--binary", "--assert", "--top-module", "bench"]
    command += ["--x-assign", "unique", "--unroll-count", "9", "--Mdir", ".", "-MAKEFLAGS", make]
    command += [*bench_options(design, "-G"), *checked_rtl(design), HERE / "bench.sv"]
    tools.run(command, folder / "verilator.log", programs)
    return [folder / "Vbench", "+verilator+rand+reset+2", "+verilator+seed+1"]
