"""Proves the RTL's properties, reaches their covers, and finds the planted faults."""

import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from signoff import step
from signoff.formal import operators_test
from signoff.formal.model import HERE, elaborate
from signoff.formal.proofs import PROOFS, Fault, Proof
from signoff.formal.prover import Prover, Solver, Witness

RECURSION_LIMIT = 1_000_000  # a signal is built from its sources, through every cycle
PROVER = ("__main__", "cycles", "gates", "model", "prover")  # a kept result depends on these too


@dataclass(frozen=True)
class Task:
    name: str
    variant: str
    fault: Fault | None
    folder: Path
    solver: Solver


def explain(prover: Prover, witness: Witness, folder: Path) -> str:
    (folder / "trace.txt").write_text(prover.model.cycles.trace(witness.values, witness.length))
    return f"{', '.join(witness.names)} (see {folder / 'trace.txt'})"


def prove(prover: Prover, proof: Proof, folder: Path) -> tuple[str, bool]:
    model = prover.model
    if not model.assertions or not model.covers:
        return "it lacks assertions or covers", False
    if step_fails := prover.refute(proof.one_by_one):
        if from_reset := prover.reach(model.assertions, proof.cycles):
            return f"false: {explain(prover, from_reset, folder)}", False
        return f"not inductive: {explain(prover, step_fails, folder)}", False
    left = model.covers
    while left:
        reached = prover.reach(left, proof.cycles)
        if not reached:
            return f"not reached in {proof.cycles} cycles: {', '.join(left)}", False
        left = [name for name in left if name not in reached.names]
    return f"{len(model.assertions)} assertions proved, {len(model.covers)} covers reached", True


def find_fault(prover: Prover, proof: Proof, fault: Fault) -> tuple[str, bool]:
    names = [name for name in prover.model.assertions if re.search(fault.breaks, name)]
    witness = prover.reach(names, proof.cycles)
    if not witness:
        return f"not found in {proof.cycles} cycles", False
    if not prover.refute(proof.one_by_one):
        return "the induction passed although a trace fails", False
    return f"{witness.names[0].removesuffix('.assert')} fails", True


def judge(task: Task) -> tuple[str, bool]:
    proof, fault = PROOFS[task.name], task.fault
    edits = [fault.edit] if fault else []
    model = elaborate(proof, proof.variants[task.variant], task.folder, *edits)
    inputs = [task.folder / "model.btor", *(HERE / f"{name}.py" for name in PROVER)]
    kept = task.folder / f"passed-{step.fingerprint(inputs, proof, fault)}"
    if kept.exists():
        return kept.read_text(), True
    prover = Prover(model, task.solver)
    try:
        result, passed = (
            find_fault(prover, proof, fault) if fault else prove(prover, proof, task.folder)
        )
    except subprocess.TimeoutExpired:
        return f"the solver gave no answer in {task.solver.seconds} s", False
    if passed:
        scratch = kept.with_suffix(".part")
        scratch.write_text(result)
        scratch.replace(kept)
    return result, passed


def run(task: Task) -> step.Check:
    sys.setrecursionlimit(RECURSION_LIMIT)
    if task.fault:
        name = f"{task.name}, with `{task.fault.edit.new}` planted in {task.fault.edit.module}"
        check = step.Check(name, "the proof fails", *judge(task))
    else:
        check = step.Check(f"{task.name}, {task.variant}", "unbounded proof", *judge(task))
    print(f"{check.name}: {check.result}", file=sys.stderr)
    return check


def main() -> int:
    parser = step.arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=list(PROOFS), help="run just these proofs")
    parser.add_argument("--variant", help="and just this configuration or size of them")
    parser.add_argument("--seconds", type=int, default=1800, help="the limit for one solver run")
    args = parser.parse_args()
    step.install("formal")
    step.conda_tool("yosys")

    out = args.out / "formal"
    solver = Solver(out / "refuted", args.seconds)
    tasks = []
    for name, proof in PROOFS.items():
        if name not in (args.only or PROOFS) or (args.quick and not proof.quick):
            continue
        first, *others = proof.variants
        runs: list[tuple[str, Fault | None]] = [(first, None)]
        runs += [(variant, None) for variant in others if not args.quick]
        runs += [(first, fault) for fault in proof.faults[: 1 if args.quick else None]]
        for index, (variant, fault) in enumerate(runs):
            if args.variant in (None, variant):
                tasks.append(Task(name, variant, fault, out / f"{name}-{index}", solver))
    with ProcessPoolExecutor(args.jobs) as pool:
        checks = list(pool.map(run, tasks))
    return step.finish("formal", args.out, [operators_test.check(solver), *checks])


if __name__ == "__main__":
    sys.exit(main())
