"""Unrolls a BTOR2 model from Yosys over clock cycles, into gates.

Only what a question needs is built, which is many times quicker than mapping the design in Yosys.
"""

from functools import reduce

from signoff.formal.gates import FALSE, TRUE, Gates, Word


def inverted(word: Word) -> Word:
    return [bit ^ 1 for bit in word]


def log2(word: Word) -> int:
    if sum(word) != TRUE:
        raise ValueError("a divisor is not a constant power of two")
    return word.index(TRUE)


def operate(gates: Gates, operator: str, a: Word, b: Word) -> Word:
    """One of BTOR2's operators with one or two operands."""
    match operator:
        case "not":
            return inverted(a)
        case "neg":
            return gates.add([FALSE] * len(a), inverted(a), TRUE)
        case "redand":
            return [gates.every(a)]
        case "redor":
            return [gates.some(a)]
        case "redxor":
            return [reduce(gates.differ, a)]
        case "and":
            return list(map(gates.both, a, b))
        case "or":
            return list(map(gates.either, a, b))
        case "xor":
            return list(map(gates.differ, a, b))
        case "xnor":
            return inverted(operate(gates, "xor", a, b))
        case "neq":
            return [gates.some(map(gates.differ, a, b))]
        case "eq":
            return inverted(operate(gates, "neq", a, b))
        case "ult":
            return [gates.less(a, b)]
        case "ugt":
            return [gates.less(b, a)]
        case "ulte":
            return [gates.less(b, a) ^ 1]
        case "ugte":
            return [gates.less(a, b) ^ 1]
        case "slt" | "sgt" | "slte" | "sgte":
            return operate(gates, "u" + operator[1:], [*a[:-1], a[-1] ^ 1], [*b[:-1], b[-1] ^ 1])
        case "add":
            return gates.add(a, b)
        case "sub":
            return gates.add(a, inverted(b), TRUE)
        case "mul":
            return gates.multiply(a, b)
        case "udiv":
            return a[log2(b) :] + [FALSE] * log2(b)
        case "urem":
            return a[: log2(b)] + [FALSE] * (len(a) - log2(b))
        case "sll":
            return gates.shift_down(a[::-1], b)[::-1]
        case "srl":
            return gates.shift_down(a, b)
        case "sra":
            return gates.shift_down(a, b, a[-1])
        case "concat":
            return b + a
    raise ValueError(f"BTOR2's {operator} is not supported")


class Cycles:
    """Every register is free in cycle 0, and every input and undefined value in every cycle."""

    def __init__(self, btor: str) -> None:
        rows = (line.partition(";")[0].split() for line in btor.splitlines())
        self.lines = {row[0]: row[1:] for row in rows if row}
        lines = self.lines.values()
        self.next = {line[2]: line[3] for line in lines if line[0] == "next"}
        self.violations = {line[2]: line[1] for line in lines if line[0] == "bad"}
        self.names = {
            line[-1]: node
            for node, line in self.lines.items()
            if line[0] in ("input", "state", "uext") and not line[-1].isdigit()
        }
        self.gates = Gates()
        self.words: dict[tuple[str, int], Word] = {}

    def violated(self, name: str, cycle: int) -> int:
        """True if an assertion or assumption is broken, or a cover is reached."""
        return self.word(self.violations[name], cycle)[0]

    def in_reset(self) -> int:
        return self.word(self.names["rst_ni"], 0)[0] ^ 1

    def word(self, node: str, cycle: int) -> Word:
        if (node, cycle) not in self.words:
            self.words[node, cycle] = self.build(node, cycle)
        return self.words[node, cycle]

    def build(self, node: str, cycle: int) -> Word:
        operator, sort, *operands = self.lines[node]
        width = int(self.lines[sort][2])
        if operator == "state" and cycle > 0 and node in self.next:
            return self.word(self.next[node], cycle - 1)
        if operator in ("input", "state"):
            return [self.gates.free() for _ in range(width)]
        if operator == "const":
            return [int(digit) for digit in reversed(operands[0])]
        first = self.word(operands[0], cycle)
        if operator == "slice":
            return first[int(operands[2]) : int(operands[1]) + 1]
        if operator in ("uext", "sext"):
            return first + [first[-1] if operator == "sext" else FALSE] * int(operands[1])
        if operator == "ite":
            if first[0] in (FALSE, TRUE):
                return self.word(operands[2 - first[0]], cycle)
            yes, no = self.word(operands[1], cycle), self.word(operands[2], cycle)
            return self.gates.select(first[0], yes, no)
        unary = operator in ("not", "neg") or operator.startswith("red")
        return operate(self.gates, operator, first, [] if unary else self.word(operands[1], cycle))

    def trace(self, values: list[int], length: int) -> str:
        """The named signals that were built, a column a cycle."""

        def cell(node: str, cycle: int) -> str:
            operator, _, *operands = self.lines[node]
            word = self.words.get((operands[0] if operator == "uext" else node, cycle))
            return f"{sum(values[bit] << at for at, bit in enumerate(word)):x}" if word else "-"

        rows = {name: [cell(node, c) for c in range(length)] for name, node in self.names.items()}
        return "".join(
            f"{name} {' '.join(row)}\n" for name, row in sorted(rows.items()) if set(row) != {"-"}
        )
