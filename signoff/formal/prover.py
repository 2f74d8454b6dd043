"""Turns a model's properties into questions for the SAT solver."""

import hashlib
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from signoff.formal.gates import FALSE, TRUE
from signoff.formal.model import Model

SATISFIABLE, UNSATISFIABLE = 10, 20  # a SAT solver's exit statuses


@dataclass(frozen=True)
class Solver:
    """CaDiCaL. A question without a solution is noted in `refuted`, and not asked again."""

    refuted: Path
    seconds: int

    def solve(self, cnf: str) -> list[int] | None:
        """The variables that are true in a solution, if there is one."""
        note = self.refuted / hashlib.sha256(cnf.encode()).hexdigest()
        if note.exists():
            return None
        done = subprocess.run(
            ["cadical", "-q"], input=cnf, stdout=subprocess.PIPE, text=True, timeout=self.seconds
        )
        if done.returncode == SATISFIABLE:
            return [int(number) for number in re.findall(r" ([1-9]\d*)", done.stdout)]
        if done.returncode != UNSATISFIABLE:
            raise SystemExit(f"cadical ended with status {done.returncode}")
        self.refuted.mkdir(parents=True, exist_ok=True)
        note.touch()
        return None


def scope_of(name: str) -> str:
    """The enclosing generate blocks called each_*, whose properties are proved apart."""
    found = re.match(r"(each_\w+\[\d+\]\.)+", name)
    return found[0] if found else ""


@dataclass(frozen=True)
class Witness:
    """A solution, as the properties that it hits and the signals' values."""

    names: list[str]
    values: list[int]
    length: int


@dataclass(frozen=True)
class Prover:
    model: Model
    solver: Solver

    def hold(self, names: list[str], cycle: int, scope: str | None = None) -> list[int]:
        known = [name for name in names if scope is None or scope.startswith(scope_of(name))]
        return [self.model.cycles.violated(name, cycle) ^ 1 for name in known]

    def search(self, given: list[int], names: list[str], during: range) -> Witness | None:
        cycles, gates = self.model.cycles, self.model.cycles.gates
        hits = {name: gates.some(cycles.violated(name, c) for c in during) for name in names}
        goal = gates.every([*given, gates.some(hits.values())])
        if goal == FALSE:
            return None
        cnf, literals = gates.cnf(goal)
        solution = self.solver.solve(cnf)
        if solution is None:
            return None
        values = gates.evaluate({literals[number - 1] for number in solution} - {TRUE})
        hit = [name for name, literal in hits.items() if values[literal]]
        return Witness(hit, values, during.stop)

    def induct(self, names: list[str]) -> Witness | None:
        """Refutes that assertions of one scope hold in reset, and after any cycle that kept all."""
        model, scope = self.model, scope_of(names[0])
        assumed = self.hold(model.assumptions, 0, scope) + self.hold(model.assumptions, 1, scope)
        base = self.search([model.cycles.in_reset()], names, range(1))
        return base or self.search(
            assumed + self.hold(model.assertions, 0, scope), names, range(1, 2)
        )

    def refute(self, one_by_one: bool) -> Witness | None:
        """None if every assertion is proved, for all time."""
        scopes: dict[str, list[str]] = {}
        for name in self.model.assertions:
            scopes.setdefault(name if one_by_one else scope_of(name), []).append(name)
        return next(filter(None, map(self.induct, scopes.values())), None)

    def reach(self, names: list[str], length: int) -> Witness | None:
        """A trace from reset, within all the assumptions, that hits one of these properties."""
        assumed = [bit for c in range(length) for bit in self.hold(self.model.assumptions, c)]
        return self.search([self.model.cycles.in_reset(), *assumed], names, range(length))
