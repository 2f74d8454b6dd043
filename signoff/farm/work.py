"""The two commands that shard, and what one run of each writes."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from signoff import step

# Would do harm, or be split, if a shell or Slurm's file patterns ever read it.
AWKWARD = 'it\'s "a" $(touch ran) `touch ran` ;%j %a * :'


@dataclass(frozen=True)
class Work:
    arguments: list[str]
    outputs: list[str]  # the options that name a file of results

    def output_options(self, stem: str) -> list[str]:
        return ["--json", *(word for o in self.outputs for word in (f"--{o}", f"{stem}.{o}"))]

    def written(self, folder: Path, stem: str) -> list[bytes | None]:
        files = [folder / f"{stem}.{option}" for option in self.outputs]
        return [file.read_bytes() if file.exists() else None for file in files]

    def equals_one_run(self, weft: Path, folder: Path, printed: str, stem: str) -> bool:
        command = [str(weft), *self.arguments, *self.output_options("whole")]
        whole = subprocess.check_output(command, cwd=folder, text=True)
        return printed == whole and self.written(folder, stem) == self.written(folder, "whole")


def regression(seeds: int) -> Work:
    return Work(["regress", "--config", "small", "--seeds", str(seeds)], ["junit"])


def sweep(folder: Path) -> Work:
    model = f"{AWKWARD}.tflite"
    shutil.copy(step.ROOT / "testvectors/demo/fashion.tflite", folder / model)
    arguments = ["sweep", model, "--sparsity", "0,0.5", "--schemes", "header-body"]
    return Work(arguments, ["junit", "csv", "html"])


def identities(results: Path) -> dict[str, tuple[int, int]]:
    """Changes when a shard is written again."""
    stats = {file.name: file.stat() for file in results.glob("*.json")}
    return {name: (stat.st_ino, stat.st_mtime_ns) for name, stat in stats.items()}
