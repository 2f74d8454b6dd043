"""Runs the conformance vectors in Icarus, on gates, and in two releases of Verilator."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from signoff import step, tools
from signoff.simulators import builds
from signoff.simulators.cases import ACCELERATOR, FETCH, Case, Design, read_set


@dataclass(frozen=True)
class Simulator:
    title: str
    folder: Path
    build: Callable[[Design, Path], builds.Command]
    cases: list[Case]
    from_x: bool = False  # then each case also runs alone, when the most is still x


def make_cases(weft: Path, folder: Path) -> list[Case]:
    """The conformance set with its stages for `small`, and layers that hit every bin at m = 8."""
    conformance, layers = folder / "conformance", folder / "layers"
    script = step.ROOT / "scripts/conformance"
    stages = ["--config", "small", "--stage", "registers,job,loads,commands"]
    tools.run(["env", f"WEFT={weft}", script, conformance, *stages], folder / "conformance.log")
    for kept in (step.ROOT / "testvectors/conformance").glob("*.hex"):
        made = conformance / kept.name
        if not made.exists() or made.read_bytes() != kept.read_bytes():
            sys.exit(f"{weft} does not reproduce {kept}")
    options = "--random 2000 --seed 1 --minimal --kind layer --max-size 4 --scheme auto"
    command: builds.Command = [weft, "vectors", *options.split(), "--config", "small"]
    tools.run([*command, "-o", layers], folder / "layers.log")
    return read_set(conformance) + [case for case in read_set(layers) if case.design == ACCELERATOR]


def simulate(command: builds.Command, cases: list[Case], folder: Path) -> list[str]:
    """Runs cases of one set in a row. Returns a complaint unless all pass."""
    (folder / "plan").write_text("".join(case.plan() for case in cases))
    vectors = os.path.relpath(cases[0].vectors, folder)
    command = [*command, f"+vectors={vectors}", "+plan=plan"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    lines = (done.stdout + done.stderr).splitlines()
    said = " ".join(line for line in lines if not line.startswith("passed "))
    failed = [case.name for case in cases if f"passed {case.name}" not in lines]
    return [f"{len(failed)} cases left: {said}"] if failed or done.returncode != 0 else []


def run_design(simulator: Simulator, design: Design) -> list[str]:
    cases = [case for case in simulator.cases if case.design == design]
    sets = sorted({case.vectors for case in cases})
    folder = simulator.folder / design.name
    inputs = [*builds.checked_rtl(design), step.ROOT / "scripts/synth.py", Path(tools.__file__)]
    inputs += [*sorted(builds.HERE.glob("*.*")), *(vectors / "manifest.json" for vectors in sets)]
    stamp = folder / f"passed-{step.fingerprint(inputs, simulator.title, cases)}"
    if stamp.exists():
        return []
    command = simulator.build(design, folder)
    runs = [[case for case in cases if case.vectors == vectors] for vectors in sets]
    runs += [[case] for case in cases if simulator.from_x]
    complaints = [complaint for run in runs for complaint in simulate(command, run, folder)]
    if simulator.from_x and "x on" not in str(simulate([*command, "+no_reset"], runs[0], folder)):
        complaints.append("no x shows even without a reset, so the translation has lost it")
    if not complaints:
        stamp.touch()
    return [f"{design.name}: {complaint}" for complaint in complaints]


def run_cases(simulator: Simulator, jobs: int) -> step.Check:
    designs = dict.fromkeys(case.design for case in simulator.cases)
    with ThreadPoolExecutor(jobs) as pool:
        complaints = sum(pool.map(partial(run_design, simulator), designs), [])
    for complaint in complaints[:10]:
        print(complaint, file=sys.stderr)
    layers = sum(case.design == ACCELERATOR for case in simulator.cases)
    ran = f"{len(simulator.cases) - layers} streams and {layers} layers"
    result = f"{len(complaints)} failures in {ran}" if complaints else f"{ran} pass"
    return step.Check(f"Vectors: {simulator.title}", "each ends as it must", result, not complaints)


def lint(programs: Path, title: str) -> step.Check:
    warned = 0
    for parameters in step.configurations().values():
        for design in (FETCH, ACCELERATOR):
            command: builds.Command = [programs / "verilator", "--lint-only", "-Wall", "--assert"]
            command += [f"-G{name}={value}" for name, value in parameters.items()]
            command += ["--top-module", design.top, *builds.checked_rtl(design)]
            warned += subprocess.run(command, stdout=subprocess.DEVNULL).returncode != 0
    return step.Check(f"Lint: {title}", "no warning", f"{warned} designs warn", warned == 0)


def version(programs: Path) -> str:
    said = subprocess.check_output([programs / "verilator", "--version"], text=True)
    return " ".join(said.split()[:2])


def main() -> int:
    options = step.arguments(__doc__).parse_args()
    step.install("examples")
    step.conda_tool("yosys")
    folder = options.out / "simulators"
    cases = make_cases(options.build / "weft", folder)
    small = [case for case in cases if case.design in (FETCH, ACCELERATOR)]
    if options.quick:
        cases = [case for case in small if case.design == FETCH][::4]
        cases += [case for case in small if case.design == ACCELERATOR][:2]
    icarus = Simulator("Icarus, from x", folder / "icarus", builds.four_state, cases, from_x=True)
    checks = [run_cases(icarus, options.jobs)]
    if not options.quick:
        others = [case.refused() for case in cases if case not in small]
        gates = Simulator("gates of small", folder / "gates", builds.gates, small + others)
        checks.append(run_cases(gates, options.jobs))
        system = Path(shutil.which("verilator") or sys.exit("Verilator is not installed")).parent
        current = step.conda_tool("verilator")
        for programs in (system, current):
            title = version(programs)
            build = partial(builds.verilator, programs)
            verilator = Simulator(title, folder / title.replace(" ", "-"), build, cases)
            checks.append(run_cases(verilator, options.jobs))
        checks.append(lint(current, version(current)))
    return step.finish("simulators", options.out, checks)


if __name__ == "__main__":
    sys.exit(main())
