"""The explanations of survivors.txt."""

import sys
from dataclasses import dataclass
from pathlib import Path

FILE = Path(__file__).with_name("survivors.txt")
KINDS = ("equivalent", "missed")


@dataclass(frozen=True)
class Explanation:
    kind: str
    reason: str


def read() -> dict[str, Explanation]:
    """By mutant's key. A paragraph is one or more keys, and then an indented "kind: reason"."""
    explanations = {}
    for paragraph in FILE.read_text().split("\n\n"):
        lines = [line for line in paragraph.splitlines() if not line.startswith("#")]
        text = " ".join(line.strip() for line in lines if line.startswith(" "))
        kind, _, reason = text.partition(": ")
        for key in (line for line in lines if not line.startswith(" ")):
            if kind not in KINDS or not reason or key in explanations:
                sys.exit(f"{FILE}: this needs one reason, after one of {KINDS}: {key}")
            explanations[key] = Explanation(kind, reason)
    return explanations
