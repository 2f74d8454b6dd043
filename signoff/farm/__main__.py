"""Checks that shards merge to what one run gives: as plain commands, and then on a real Slurm."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from signoff import step
from signoff.farm import cluster, on_slurm, work


def plain_shards(weft: Path, folder: Path, job: work.Work) -> step.Check:
    name = job.arguments[0]

    def run(*arguments: str) -> str:
        return subprocess.check_output([weft, *arguments], cwd=folder, text=True)

    def run_shards() -> dict[str, tuple[int, int]]:
        for part in ("3/3", "1/3", "2/3"):
            run(*job.arguments, "--shard", part, "--results", name)
        return work.identities(folder / name)

    first = run_shards()
    repeated = len(run_shards().items() - first.items())
    merged = run(name, "--merge", name, *job.output_options(name))
    equal = job.equals_one_run(weft, folder, merged, name)
    return step.Check(
        f"Shards of {name}",
        "merge to the bytes of one run, and are not repeated",
        f"{len(first)} shards, {'equal' if equal else 'different'}, {repeated} repeated",
        equal and repeated == 0,
    )


def main() -> int:
    args = step.arguments(__doc__).parse_args()
    weft = args.build / "weft"
    with TemporaryDirectory() as name:
        folder = Path(name)
        checks = [
            plain_shards(weft, folder, job) for job in (work.regression(40), work.sweep(folder))
        ]
        if not args.quick:
            step.install("farm")
            logs = args.out / "farm"
            logs.mkdir(parents=True, exist_ok=True)
            with cluster.running(logs) as slurm:
                checks += on_slurm.checks(slurm, weft, folder)
    return step.finish("farm", args.out, checks)


sys.exit(main())
