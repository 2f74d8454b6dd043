"""And-inverter graphs, for ABC."""

FALSE, TRUE = 0, 1


class Graph:
    """A literal is twice its node's number, plus 1 if it is inverted."""

    def __init__(self) -> None:
        self.nodes = 0
        self.latches: dict[int, int] = {}  # to its next value; each starts at 0
        self.gates: dict[tuple[int, int], int] = {}
        self.fanins: dict[int, tuple[int, int]] = {}

    def node(self) -> int:
        """It is an input, unless it is entered in `latches`."""
        self.nodes += 1
        return 2 * self.nodes

    def both(self, a: int, b: int) -> int:
        a, b = sorted((a, b))
        if a == FALSE or a == b ^ 1:
            return FALSE
        if a in (TRUE, b):
            return b
        if (a, b) not in self.gates:
            self.gates[a, b] = self.node()
            self.fanins[self.gates[a, b]] = a, b
        return self.gates[a, b]

    def any(self, literals: list[int]) -> int:
        none = TRUE
        for literal in literals:
            none = self.both(none, literal ^ 1)
        return none ^ 1

    def choose(self, condition: int, a: int, b: int) -> int:
        return self.any([self.both(condition, a), self.both(condition ^ 1, b)])

    def differ(self, a: int, b: int) -> int:
        return self.choose(a, b ^ 1, b)

    def blif(self, output: int, history: int) -> str:
        """Of all that `output` depends on. Latches over `history` edges back become inputs."""
        inputs, lines, seen = ["unused"], [".names n0"], {FALSE}

        def table(name: str, *literals: int) -> None:
            nets = " ".join(f"n{literal & ~1}" for literal in literals)
            row = "".join(str(1 - literal % 2) for literal in literals)
            lines.append(f".names {nets} {name}\n{row} 1")

        table("output", output)
        earlier = [output]
        for edges in range(history + 1):
            waiting, earlier = earlier, []
            while waiting:
                node = waiting.pop() & ~1
                if node in seen:
                    continue
                seen.add(node)
                if node in self.fanins:
                    table(f"n{node}", *self.fanins[node])
                    waiting += self.fanins[node]
                elif node in self.latches and edges < history:
                    table(f"next{node}", self.latches[node])
                    lines.append(f".latch next{node} n{node} 0")
                    earlier.append(self.latches[node])
                else:
                    inputs.append(f"n{node}")
        head = [".model miter", f".inputs {' '.join(inputs)}", ".outputs output"]
        return "\n".join([*head, *lines, ".end\n"])
