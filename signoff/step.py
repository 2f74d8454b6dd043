"""What the sign-off steps share: their arguments, their tools and the form of their results."""

import argparse
import hashlib
import json
import os
import subprocess
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Check:
    """One row of the summary."""

    name: str
    target: str
    result: str
    passed: bool


def arguments(description: str | None) -> argparse.ArgumentParser:
    def folder(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="run the seeded slice that CI runs")
    parser.add_argument("--build", type=folder, default=ROOT / "build", help="a finished build")
    parser.add_argument("--out", type=folder, default=ROOT / "build/signoff", help="for results")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    return parser


def install(*groups: str) -> None:
    """Installs groups of Debian packages."""
    subprocess.run([ROOT / "scripts/install-deps", *groups], check=True)


def conda_tool(name: str) -> Path:
    """The folder of a conda-forge tool's programs, installed if need be."""
    command = [str(ROOT / "scripts/conda-tool"), name]
    return Path(subprocess.check_output(command, text=True).strip())


def configurations() -> dict[str, dict[str, str]]:
    """The parameters of each named RTL configuration."""
    lines = (ROOT / "rtl/configurations.txt").read_text().splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    return {row[0]: dict(word.split("=") for word in row[1:]) for row in rows}


def rtl_files(*lists: str) -> list[Path]:
    """The sources in file lists such as "fetch.f"."""
    rtl = ROOT / "rtl"
    return [rtl / line for name in lists for line in (rtl / name).read_text().split()]


def fingerprint(files: Iterable[Path], *settings: object) -> str:
    """Names a piece of work by its inputs, so that it is not done twice."""
    digest = hashlib.sha256(repr(settings).encode())
    for file in files:
        digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()[:16]


def finish(step: str, out: Path, checks: list[Check]) -> int:
    """Prints and stores a step's checks, and returns its exit status."""
    for check in checks:
        verdict = "pass" if check.passed else "FAIL"
        print(f"{verdict}  {check.name}: {check.result} (target: {check.target})")
    out.mkdir(parents=True, exist_ok=True)
    (out / f"{step}.json").write_text(json.dumps([asdict(check) for check in checks], indent=1))
    return 0 if checks and all(check.passed for check in checks) else 1
