"""The stimulus: which covered programs run, and on what."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from signoff import step, tools
from signoff.coverage.points import Counts, merge

PART = 250
TESTS = {
    "fetch_test": "FetchRegisters.*:*/RandomStreamsTest.*",
    "accelerator_test": "*Device.ReportsEveryBadDescriptor*:*Layers.Round*:*Layers.Take*",
}


@dataclass(frozen=True)
class Run:
    program: str
    arguments: tuple[str, ...]
    design: str = ""  # whose bins and toggles must reach their goals


def regress(program: str, unit: str, config: str, seeds: int) -> list[Run]:
    """Random seeds in parts that can run side by side, and then the unit's directed cases."""
    options = [f"--unit {unit} --seed {first} --seeds {PART}" for first in range(0, seeds, PART)]
    for line in Path(__file__).with_name("cases.txt").read_text().splitlines():
        if line.startswith(f"{unit},"):
            case, count = line.split()
            cases = dict.fromkeys(case.replace("*", scheme) for scheme in "012")
            options += [f"--case {each} --seeds {count}" for each in cases]
    command = f"regress --json --config {config}"
    return [Run(program, (*command.split(), *o.split()), f"weft_{unit}_{config}") for o in options]


def quick() -> list[Run]:
    return regress("weft_covered_fetch_small", "fetch", "small", 500)


def full() -> list[Run]:
    runs = [Run(f"{name}_covered", (f"--gtest_filter={tests}",)) for name, tests in TESTS.items()]
    for config in step.configurations():
        for unit in ("fetch", "accelerator"):
            runs += regress("weft_covered", unit, config, 1000)
    return runs


def coverage_in(report: Path) -> Counts:
    counts: Counts = json.loads(report.read_text())["coverage"]
    return counts


def run_all(runs: list[Run], programs: Path, work: Path, jobs: int) -> list[Counts]:
    """A run that fails a check ends the step: its coverage would mean nothing."""

    def run_one(run: Run) -> Counts:
        program = programs / run.program
        report = work / f"{run.program}-{step.fingerprint([program], run.arguments)}.json"
        if not report.exists():
            log, partial = report.with_suffix(".log"), report.with_suffix(".part")
            tools.run(["env", f"WEFT_COVERAGE={partial}", program, *run.arguments], log)
            (log if run.design else partial).rename(report)
        return coverage_in(report)

    with ThreadPoolExecutor(jobs) as pool:
        return list(pool.map(run_one, runs))


def check_shards(program: Path, work: Path) -> step.Check:
    """Both weft's merge and this step's must give what one run does."""
    folder = work / "shards"
    shutil.rmtree(folder, ignore_errors=True)

    def coverage(name: str, *options: str) -> Counts:
        tools.run([program, "regress", "--json", *options], folder / name)
        return coverage_in(folder / name)

    seeds = ["--config", "small", "--seeds", "9"]
    whole = coverage("whole", *seeds)
    shards = [coverage(i, *seeds, "--shard", f"{i}/3", "--results", "results") for i in "123"]
    same = whole == coverage("merged", "--merge", "results") == merge(shards) != shards[0]
    result = f"{len(whole)} counts and masks {'are equal' if same else 'differ'}"
    return step.Check("Coverage of three shards, merged", "that of one run", result, same)
