"""Finds the items that the plan can name, by reading the sources."""

import re
from collections.abc import Iterator
from pathlib import Path

from signoff.formal.proofs import PROOFS
from signoff.step import ROOT


def find(files: str, pattern: str) -> Iterator[tuple[Path, re.Match[str]]]:
    for file in sorted(ROOT.glob(files)):
        code = re.sub(r"//.*|/\*(?s:.*?)\*/", "", file.read_text())
        yield from ((file, found) for found in re.finditer(pattern, code, re.MULTILINE))


def properties(kind: str, *folders: str) -> set[str]:
    """MODULE.Label, without "weft_". One that has no label is MODULE.None, and so stands out."""
    return {
        f"{file.stem.removeprefix('weft_')}.{found[1]}"
        for folder in folders
        for file, found in find(f"{folder}/**/*.sv", rf"(?:(\w+)\s*:\s*)?\b{kind}\s*\(")
    }


def tests() -> set[str]:
    """FOLDER/Suite.Name for CTest's, and signoff/STEP."""
    google = find("tests/*/*.cpp", r"^TEST(?:_[FP])?\((\w+),\s*(?!DISABLED_)(\w+)\)")
    programs = find("tests/*/CMakeLists.txt", r"^\s*add_test\(NAME (\w+)\.(\w+)")
    steps = {f"signoff/{main.parent.name}" for main in ROOT.glob("signoff/*/__main__.py")}
    return steps | {f"{file.parent.name}/{at[1]}.{at[2]}" for file, at in [*google, *programs]}


def everything() -> dict[str, set[str]]:
    layers = {f"layer_bins.{at[1]}" for _, at in find("sim/*/layer_bins.c", r"^ +BIN\((\w+),")}
    return {
        "tests": tests(),
        "assertions": properties("assert", "rtl", "sim/check"),
        "bins": properties("cover", "rtl", "sim") | layers,
        "proofs": set(PROOFS),
    }
