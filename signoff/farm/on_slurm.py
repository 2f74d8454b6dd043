"""scripts/weft-slurm on a real Slurm."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from signoff import step
from signoff.farm import work
from signoff.farm.cluster import Cluster, wait_until


class Submission:
    def __init__(self, cluster: Cluster, weft: Path, folder: Path, arguments: list[str]) -> None:
        script = step.ROOT / "scripts/weft-slurm"
        self.process = subprocess.Popen(
            [script, "--weft", weft, "--shards", "3", "--poll", "1", *arguments],
            cwd=folder,
            env=cluster.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def finish(self) -> "Submission":
        self.printed, self.messages = self.process.communicate(timeout=900)
        self.status = self.process.returncode
        self.arrays = re.findall(r"runs shards (\S+)", self.messages)
        return self

    def check(self, name: str, target: str, passed: bool) -> step.Check:
        result = f"status {self.status}; submitted {' then '.join(self.arrays) or 'nothing'}"
        if not passed:
            print(self.messages)
        return step.Check(f"Slurm, {name}", target, result, passed)


def kill_second_shard(cluster: Cluster, results: Path, killed: list[str]) -> None:
    def victims() -> list[str]:
        return [
            task for task in cluster.tasks("RUNNING") if task[-2:] == "_2" and task not in killed
        ]

    wait_until("shard 2 to run", lambda: victims() and (results / "shard-2.log").exists())
    killed += victims()
    cluster.ask("scancel", "--full", "--signal=KILL", killed[-1])


def killed_shard(cluster: Cluster, weft: Path, folder: Path) -> Iterator[step.Check]:
    regression = work.regression(2400)
    results = folder / "killed"
    arguments = ["--results", "killed", *regression.arguments, *regression.output_options("out")]
    run = Submission(cluster, weft, folder, ["--retries", "1", *arguments])
    killed: list[str] = []
    for _ in range(2):
        kill_second_shard(cluster, results, killed)
    run.finish()
    before = work.identities(results)
    left = {file.name for file in results.iterdir() if file.suffix != ".log"}
    yield run.check(
        "a shard that is killed twice",
        "submitted again, then reported as missing; no part of it is left",
        (run.status, run.arrays) == (2, ["1-3", "2"])
        and left == {"shard-1-of-3.json", "shard-3-of-3.json"}
        and "shard-2-of-3.json is missing" in (folder / "out.junit").read_text(),
    )
    run = Submission(cluster, weft, folder, arguments).finish()
    yield run.check(
        "the same command again",
        "runs only that shard, and merges to the bytes of one run",
        (run.status, run.arrays) == (0, ["2"])
        and before.items() < work.identities(results).items()
        and regression.equals_one_run(weft, folder, run.printed, "out"),
    )
    run = Submission(cluster, weft, folder, [*arguments, "--seed", "5"]).finish()
    yield run.check(
        "other options in that folder",
        "refused",
        (run.status, run.arrays) == (2, []) and "other options" in run.messages,
    )


def awkward_sweep(cluster: Cluster, weft: Path, folder: Path) -> step.Check:
    sweep = work.sweep(folder)
    options = ["--results", work.AWKWARD, "--sbatch", f"--comment={work.AWKWARD}"]
    arguments = [*options, *sweep.arguments, *sweep.output_options(work.AWKWARD)]
    run = Submission(cluster, weft, folder, arguments).finish()
    return run.check(
        "a sweep with shell syntax in every name",
        "the names stay text, and it merges to the bytes of one run",
        run.status == 0
        and not (folder / "ran").exists()
        and len(list((folder / work.AWKWARD).glob("*.log"))) == 3
        and sweep.equals_one_run(weft, folder, run.printed, work.AWKWARD),
    )


def bad_argument(cluster: Cluster, weft: Path, folder: Path) -> step.Check:
    run = Submission(cluster, weft, folder, ["--results", "bad", "regress", "--config", ":"])
    run.finish()
    passed = (run.status, run.arrays) == (2, ["1-3"]) and "':'" in run.messages
    return run.check("an argument that weft refuses", "its message is shown, once", passed)


def interrupted(cluster: Cluster, weft: Path, folder: Path) -> step.Check:
    run = Submission(
        cluster, weft, folder, ["--results", "long", *work.regression(10**6).arguments]
    )
    wait_until("a shard to run", (folder / "long/shard-1.log").exists)
    run.process.terminate()
    run.finish()
    passed = run.status == 2 and not cluster.tasks("RUNNING,PENDING")
    return run.check("an interrupted script", "cancels its array", passed)


def checks(cluster: Cluster, weft: Path, folder: Path) -> list[step.Check]:
    others = (awkward_sweep, bad_argument, interrupted)
    return [*killed_shard(cluster, weft, folder), *(test(cluster, weft, folder) for test in others)]
