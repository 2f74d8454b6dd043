"""Running commands as a user would, and the jobs that several checks share."""

import json
import os
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path

DEMO = "testvectors/demo/fashion.tflite"
Words = str | Path


class Failure(Exception):
    """Why a check failed."""


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failure(otherwise)


def run(
    *command: Words,
    cwd: Words = "/",
    env: Mapping[str, Words] | None = None,
    user: int | None = None,
    status: int = 0,
) -> str:
    """What a command prints, on both streams. `env` adds to the environment."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words,
        cwd=cwd,
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        user=user,
        group=user,
        extra_groups=None if user is None else [],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=7200,
    )
    if done.returncode != status:
        verdict = f"{Path(words[0]).name} ended with {done.returncode}, not {status}"
        raise Failure(f"{verdict}\n$ {shlex.join(words)}\n{done.stdout[-3000:]}")
    return done.stdout


def build_project(source: Path, build: Path, jobs: int, *options: str) -> str:
    """Configures and builds a CMake project, and returns what configuring printed."""
    printed = run("cmake", "-G", "Ninja", "-S", source, "-B", build, *options)
    run("cmake", "--build", build, "--parallel", str(jobs))
    return printed


def main_job(prefix: Path, *launcher: Words) -> str:
    """Runs an installed weft's demo model on the RTL."""
    weft, model = prefix / "bin/weft", prefix / "share/weft" / DEMO
    report = json.loads(run(*launcher, weft, "run", model, "--json"))
    expect(report["engine"] == "rtl" and report["checked"], "the RTL was not checked")
    expect(report["mismatches"] == 0 and report["cycles"] > 0, "the RTL gave other results")
    return f"{report['cycles']:,} cycles, {report['mismatches']} mismatches"


def run_compress(program: Path) -> None:
    expect("16384 weights take" in run(program), f"{program} printed no size")


def run_model(program: Path, model: Path, engines: str) -> None:
    printed = run(program, model)
    expect(printed.startswith(f"{engines} ran") and ": 0 mismatches" in printed, printed)
