"""Running outside tools, and reading the RTL into Yosys."""

import os
import subprocess
import sys
from pathlib import Path

from signoff import step


def run(command: list[str | Path], log: Path, programs: Path | None = None) -> str:
    """Runs a tool in the log's folder, with `programs` first on its path. Failure ends the step."""
    log.parent.mkdir(parents=True, exist_ok=True)
    env = os.environ | {"PATH": f"{programs}:{os.environ['PATH']}"} if programs else None
    with log.open("w") as output:
        done = subprocess.run(command, cwd=log.parent, env=env, stdout=output, stderr=output)
    if done.returncode != 0:
        sys.exit(f"{Path(command[0]).name} failed: see {log}")
    return log.read_text()


def yosys(script: str, log: Path) -> str:
    # A link keeps the checkout's path, which may hold spaces, out of the script.
    log.parent.mkdir(parents=True, exist_ok=True)
    (log.parent / "rtl").unlink(missing_ok=True)
    (log.parent / "rtl").symlink_to(step.ROOT / "rtl")
    log.with_suffix(".ys").write_text(script)
    return run([step.conda_tool("yosys") / "yosys", "-s", log.with_suffix(".ys")], log)


def read_rtl(top: str, parameters: dict[str, str], *black_boxes: str) -> str:
    """The Yosys command that reads a design, flat and without its assertions."""
    options = [f"-G {name}={value}" for name, value in parameters.items()]
    options += [f"--blackboxed-module {module}" for module in black_boxes]
    files = "-F rtl/fetch.f -F rtl/engine.f"
    return f"read_slang --top {top} --ignore-assertions {' '.join(options)} {files}"
