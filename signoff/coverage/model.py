"""The golden model's branches, by gcov."""

import json
import os
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from signoff import tools
from signoff.step import ROOT, Check

TARGET = "weft_core_tests_covered"
GOAL = 95

# A file, a line, and the branch's place in that line.
Branch = tuple[Path, int, int]


def run_tests(folder: Path, work: Path, jobs: int) -> None:
    for stale in folder.rglob("*.gcda"):
        stale.unlink()

    def run(program: Path) -> None:
        # The figure must not depend on models that a checkout lacks.
        tools.run(["env", f"WEFT_SHARED={os.devnull}", program], work / f"{program.name}.log")

    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(run, sorted((folder / "core").iterdir())))


def branches(folder: Path) -> Counter[Branch]:
    """How often each was taken. A header's are summed over the files that include it."""
    command = ["gcov", "--branch-probabilities", "--json-format", "--stdout"]
    reports = subprocess.check_output([*command, *folder.rglob("*.gcno")], cwd=folder)
    taken: Counter[Branch] = Counter()
    for report in reports.splitlines():
        for source in json.loads(report)["files"]:
            # A compiler cache may have made the path relative to the build.
            file = (folder.parent.parent / source["file"]).resolve()
            for line in source["lines"] if file.is_relative_to(ROOT / "cmodel") else []:
                for place, branch in enumerate(line["branches"]):
                    taken[file.relative_to(ROOT), line["line_number"], place] += branch["count"]
    return taken


def judge(taken: Counter[Branch], holes: list[str]) -> Check:
    missed = [branch for branch, count in sorted(taken.items()) if count == 0]
    for (file, line), count in Counter(branch[:2] for branch in missed).items():
        text = (ROOT / file).read_text().splitlines()[line - 1].strip()
        holes.append(f"branch {file}:{line} ({count}): {text}")
    everything = Counter(file.parts[1] for file, _, _ in taken)
    left = Counter(file.parts[1] for file, _, _ in missed)
    folders = ", ".join(
        f"{name} {1 - left[name] / n:.1%}" for name, n in sorted(everything.items())
    )
    hit = len(taken) - len(missed)
    result = f"{hit / len(taken):.1%}, {hit} of {len(taken)} ({folders})"
    return Check("Golden model branches", f"{GOAL}%", result, 100 * hit >= GOAL * len(taken))
