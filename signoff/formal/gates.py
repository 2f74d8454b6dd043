"""Words as lists of literals, lowest bit first, and the operations on them."""

from collections.abc import Iterable
from functools import reduce

Word = list[int]
Gate = tuple[int, int, int]  # the first chooses the second if it is true, otherwise the third
FALSE, TRUE = 0, 1


class Gates:
    """A graph of multiplexers. A literal is twice its node's number, plus one if inverted."""

    def __init__(self) -> None:
        self.nodes: list[Gate | None] = [None]  # None is the constant or an input
        self.known: dict[Gate, int] = {}

    def free(self) -> int:
        self.nodes.append(None)
        return 2 * len(self.nodes) - 2

    def add_gate(self, gate: Gate) -> int:
        literal = self.known.setdefault(gate, 2 * len(self.nodes))
        if literal == 2 * len(self.nodes):
            self.nodes.append(gate)
        return literal

    def both(self, a: int, b: int) -> int:
        if a < b:
            a, b = b, a
        if b == TRUE or a == b:
            return a
        return FALSE if b == FALSE or a ^ b == 1 else self.add_gate((a, b, FALSE))

    def either(self, a: int, b: int) -> int:
        return self.both(a ^ 1, b ^ 1) ^ 1

    def choose(self, select: int, yes: int, no: int) -> int:
        if select & 1:
            select, yes, no = select ^ 1, no, yes
        if yes == no or select == FALSE:
            return no
        if no <= TRUE:
            return self.both(select, yes ^ no) ^ no
        if yes <= TRUE:
            return self.both(select ^ 1, no ^ yes) ^ yes
        return self.add_gate((select, yes ^ no & 1, no & ~1)) ^ no & 1

    def differ(self, a: int, b: int) -> int:
        return self.choose(max(a, b), min(a, b) ^ 1, min(a, b))

    def every(self, bits: Iterable[int]) -> int:
        return reduce(self.both, bits, TRUE)

    def some(self, bits: Iterable[int]) -> int:
        return reduce(self.either, bits, FALSE)

    def select(self, select: int, yes: Word, no: Word) -> Word:
        if select in (FALSE, TRUE):
            return yes if select else no
        return [self.choose(select, a, b) for a, b in zip(yes, no, strict=True)]

    def add(self, left: Word, right: Word, carry: int = FALSE) -> Word:
        total = []
        for a, b in zip(left, right, strict=True):
            odd = self.differ(a, b)
            total.append(self.differ(odd, carry))
            carry = self.choose(odd, carry, a)
        return total

    def multiply(self, left: Word, right: Word) -> Word:
        total = [FALSE] * len(left)
        for place, bit in enumerate(right):
            row = [self.both(bit, a) for a in left[: len(left) - place]]
            total[place:] = self.add(total[place:], row)
        return total

    def less(self, left: Word, right: Word) -> int:
        result = FALSE
        for a, b in zip(left, right, strict=True):
            result = self.choose(self.differ(a, b), b, result)
        return result

    def shift_down(self, word: Word, distance: Word, fill: int = FALSE) -> Word:
        stages = (len(word) - 1).bit_length()
        for stage, bit in reversed(list(enumerate(distance[:stages]))):
            word = self.select(bit, word[1 << stage :] + [fill] * (1 << stage), word)
        return self.select(self.some(distance[stages:]), [fill] * len(word), word)

    def cnf(self, goal: int) -> tuple[str, list[int]]:
        """The DIMACS question whether a literal can be true, and the literal of each variable.

        Nodes are numbered as they are met, so equal lanes of a design give equal questions.
        """
        numbers = {goal & ~1: 2, goal | 1: -2, TRUE: 1, FALSE: -1}
        met, clauses = [TRUE, goal & ~1], ["1 0", f"{numbers[goal]} 0"]
        for literal in met:
            gate = self.nodes[literal >> 1]
            if not gate:
                continue
            for operand in gate:
                if operand not in numbers:
                    met.append(operand & ~1)
                    numbers[operand & ~1], numbers[operand | 1] = len(met), -len(met)
            o, s, y, n = numbers[literal], numbers[gate[0]], numbers[gate[1]], numbers[gate[2]]
            clauses += f"{-s} {-y} {o} 0", f"{s} {n} {-o} 0"
            if gate[2] == FALSE:
                clauses.append(f"{y} {-o} 0")
            else:
                clauses += f"{-s} {y} {-o} 0", f"{s} {-n} {o} 0"
        return "\n".join([f"p cnf {len(met)} {len(clauses)}", *clauses, ""]), met

    def evaluate(self, ones: set[int]) -> list[int]:
        """Every literal's value when just the given inputs are true."""
        values: list[int] = []
        for node, gate in enumerate(self.nodes):
            value = values[gate[2 - values[gate[0]]]] if gate else int(2 * node in ones)
            values += value, value ^ 1
        return values
