"""Elaborates a harness and the RTL with Yosys, and sorts the properties by role."""

import re
from dataclasses import dataclass
from pathlib import Path

from signoff import step, tools
from signoff.formal.cycles import Cycles
from signoff.formal.proofs import RAM_CONTRACT, Edit, Parameters, Proof

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Model:
    cycles: Cycles
    assertions: list[str]
    assumptions: list[str]
    covers: list[str]


def copy_sources(proof: Proof, edits: list[Edit], folder: Path) -> list[str]:
    harness = [HERE / f"harness/{name}.sv" for name in ("format_pkg", "subset_spec", proof.harness)]
    checkers = sorted((step.ROOT / "sim/check").glob("*.sv"))
    files = [*step.rtl_files("fetch.f", "engine.f"), *checkers, *harness, HERE / "check_map.v"]
    texts = {file.name: file.read_text() for file in files}
    for edit in edits:
        name = f"{edit.module}.sv"
        if texts[name].count(edit.old) != 1:
            raise SystemExit(f"{name} must hold `{edit.old}` once: update {HERE / 'proofs.py'}")
        texts[name] = texts[name].replace(edit.old, edit.new)
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_text(text)
    return [name for name in texts if name.endswith(".sv")]


def elaborate(proof: Proof, parameters: Parameters, folder: Path, *faults: Edit) -> Model:
    sources = copy_sources(proof, [RAM_CONTRACT, *faults], folder)
    options = [f"-G {name}={value}" for name, value in parameters.items()]
    options += [f"--blackboxed-module {module}" for module in proof.cut]
    # Nothing is optimised: that could settle an undefined value, which must stay arbitrary.
    script = [
        f"read_slang -j 1 --top {proof.harness} --no-implicit-memories --unroll-limit 100000 "
        + " ".join(options + sources),
        *(f"delete t:{module}" for module in proof.cut),
        *(f"cutpoint w:{wires}" for wires in proof.free),
        "setparam -set PRIORITY 0 t:$check",
        "techmap -map check_map.v t:$check",
        "setundef -undriven -anyseq",
        "opt_clean",
        "write_btor model.btor",
    ]
    tools.yosys("\n".join(script), folder / "yosys.log")
    cycles = Cycles((folder / "model.btor").read_text())
    model = Model(cycles, [], [], [])
    for name in sorted(cycles.violations):
        if not name.endswith((".assert", ".assume", ".cover")):
            raise SystemExit(f"Yosys lost the name of {name}: declare no variable in its block")
        if name.endswith(".cover"):
            model.covers.append(name)
        elif name.endswith(".assume") or "u_assumed_" in name or re.search(proof.assumed, name):
            model.assumptions.append(name)
        elif not re.search(proof.ignored, name):
            model.assertions.append(name)
    return model
