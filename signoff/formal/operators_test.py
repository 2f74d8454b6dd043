"""Holds the gates and clauses that every proof rests on to Python's own arithmetic."""

import itertools
import operator
from collections.abc import Callable

from signoff import step
from signoff.formal.cycles import operate
from signoff.formal.gates import FALSE, TRUE, Gates, Word
from signoff.formal.prover import Solver

BITS = 3
VALUES = range(1 << BITS)


def signed(value: int) -> int:
    return value - (value >> BITS - 1 << BITS)


MEANINGS: dict[str, Callable[[int, int], int]] = {
    "not": lambda a, _: ~a,
    "neg": lambda a, _: -a,
    "redand": lambda a, _: a == VALUES[-1],
    "redor": lambda a, _: a != 0,
    "redxor": lambda a, _: a.bit_count(),
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "xnor": lambda a, b: ~(a ^ b),
    "neq": operator.ne,
    "eq": operator.eq,
    "ult": operator.lt,
    "ugt": operator.gt,
    "ulte": operator.le,
    "ugte": operator.ge,
    "slt": lambda a, b: signed(a) < signed(b),
    "sgt": lambda a, b: signed(a) > signed(b),
    "slte": lambda a, b: signed(a) <= signed(b),
    "sgte": lambda a, b: signed(a) >= signed(b),
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "udiv": operator.floordiv,
    "urem": operator.mod,
    "sll": operator.lshift,
    "srl": operator.rshift,
    "sra": lambda a, b: signed(a) >> b,
    "concat": lambda a, b: a << BITS | b,
}


def constant(value: int, bits: int = BITS) -> Word:
    return [value >> bit & 1 for bit in range(bits)]


def agrees(name: str, solver: Solver) -> bool:
    """Every pair of operands, each free or constant, must allow the right result and no other."""
    gates, right, wrong = Gates(), TRUE, FALSE
    divides = name in ("udiv", "urem")
    kinds = itertools.product((False, True), (False,) if divides else (False, True))
    for free, a, b in itertools.product(kinds, VALUES, (1, 2, 4) if divides else VALUES):
        operands = [constant(a), constant(b)]
        for index in itertools.compress((0, 1), free):
            word = [gates.free() for _ in range(BITS)]
            right = gates.both(right, operate(gates, "eq", word, operands[index])[0])
            operands[index] = word
        result = operate(gates, name, *operands)
        expected = constant(MEANINGS[name](a, b), len(result))
        wrong = gates.some([wrong, *(got ^ bit for got, bit in zip(result, expected, strict=True))])
    allowed = [solver.solve(gates.cnf(gates.both(right, wrong ^ flip))[0]) for flip in (1, 0)]
    return allowed[0] is not None and allowed[1] is None


def check(solver: Solver) -> step.Check:
    faulty = [name for name in MEANINGS if not agrees(name, solver)]
    result = f"wrong: {', '.join(faulty)}" if faulty else f"{len(MEANINGS)} agree"
    return step.Check(
        "the prover's operators", f"exact on all {BITS}-bit values", result, not faulty
    )
