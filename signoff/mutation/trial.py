"""Takes the mutants of one build through the tests and the prover."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from signoff import step, tools
from signoff.mutation import graph, proof
from signoff.mutation import mutants as planting
from signoff.mutation.mutants import Mutant, Unit

PROVED, SURVIVED = "proved equivalent", "survived"

# A program and its arguments, the quickest first. Few mutants get past the first list.
SHORT_TESTS = {
    "fetch": ["regress 0 100", "test --gtest_filter=FetchRegisters.*:FetchUnit.*"],
    "accelerator": ["regress 0 30", "test --gtest_filter=Lists.*/small"],
}
LONG_TESTS = {
    "fetch": ["regress 100 400", "test --gtest_filter=*Throughput*/small", "regress 400 1000"],
    "accelerator": [
        "regress 30 150",
        "test --gtest_filter=Layers.RoundTies*/small:Layers.TakeThe*/small",
        "regress 150 260",
        "test --gtest_filter=Layers.WaitFor*/small",
        "test --gtest_filter=Cycles.*",
    ],
}


class Trial:
    def __init__(self, unit: Unit, build: Path, out: Path) -> None:
        self.unit = unit
        name = f"{unit.name}_mutants"
        self.folder = out / name
        self.mutants = planting.choose(unit, self.folder)
        verilog = planting.plant(unit, self.mutants, self.folder)
        netlist = build / f"signoff/mutation/{name}.sv"
        if not netlist.exists() or netlist.read_text() != verilog:
            netlist.write_text(verilog)
        self.programs = {kind: netlist.with_name(f"{name}_{kind}") for kind in ("regress", "test")}
        targets = [program.name for program in self.programs.values()]
        tools.run(["cmake", "--build", build, "-j", "1", "-t", *targets], self.folder / "build.log")
        self.versions = {kind: step.fingerprint([path]) for kind, path in self.programs.items()}
        self.versions["proof"] = step.fingerprint(
            [netlist, Path(proof.__file__), Path(graph.__file__)]
        )
        self.prover: proof.Prover | None = None
        self.lock = threading.Lock()

    def remember(self, kind: str, question: object, answer: Callable[[], str]) -> str:
        file = self.folder / "answers" / step.fingerprint([], self.versions[kind], question)
        if not file.exists():
            file.parent.mkdir(exist_ok=True)
            file.write_text(json.dumps(answer()))
        return str(json.loads(file.read_text()))

    def failure(self, number: int, test: str) -> str:
        """What the test says if it fails. Only a check's verdict counts: a crash ends the step."""
        kind, *arguments = test.split()

        def run() -> str:
            env = os.environ | {"WEFT_MUTANT": str(number), "GTEST_FAIL_FAST": "1"}
            command = [str(self.programs[kind]), *arguments]
            done = subprocess.run(command, env=env | {"GTEST_BRIEF": "1"}, capture_output=True)
            said = " ".join((done.stdout + done.stderr).decode(errors="replace").split())
            said = said.rpartition("gtest_main.cc ")[2]
            if done.returncode not in (0, 1) or " 0 tests ran" in said:
                sys.exit(f"WEFT_MUTANT={number} {' '.join(command)} gave no verdict: {said}")
            return f"killed by {test}: {said[:300]}" if done.returncode else ""

        return self.remember(kind, (number, test), run)

    def first_failure(self, number: int, tests: dict[str, list[str]]) -> str:
        return next(filter(None, (self.failure(number, t) for t in tests[self.unit.name])), "")

    def proof(self, number: int) -> str:
        def prove() -> str:
            with self.lock:
                self.prover = self.prover or proof.Prover(self.unit, self.folder)
                return PROVED if self.prover.proves(number) else ""

        return self.remember("proof", number, prove)

    def fate(self, mutant: Mutant, explained: bool, thorough: bool) -> str:
        """An explained mutant needs no proof, and the long tests only to keep its entry honest."""
        number = self.mutants.index(mutant) + 1
        return (
            self.first_failure(number, SHORT_TESTS)
            or ("" if explained else self.proof(number))
            or ("" if explained and not thorough else self.first_failure(number, LONG_TESTS))
            or SURVIVED
        )
