"""Runs `weft regress` in every configuration, in shards that a rerun does not repeat."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from signoff import step

SEEDS, QUICK_SEEDS, SHARDS = 10_000, 200, 10


def regress(weft: Path, *arguments: str | Path) -> str:
    done = subprocess.run([weft, "regress", *arguments], capture_output=True, text=True)
    if done.returncode not in (0, 1):
        sys.exit(f"weft regress ended with status {done.returncode}: {done.stderr}")
    return done.stdout


def check(weft: Path, config: str, seeds: int, out: Path, jobs: int) -> step.Check:
    results = out / f"{config}-{step.fingerprint([weft], seeds)}"
    options = ["--config", config, "--seeds", str(seeds), "--results", str(results)]
    with ThreadPoolExecutor(jobs) as pool:
        parts = [f"{index + 1}/{SHARDS}" for index in range(SHARDS)]
        list(pool.map(lambda part: regress(weft, *options, "--shard", part), parts))
    merged = regress(weft, "--merge", results, "--json", "--junit", out / f"{config}.xml")
    report = json.loads(merged)
    result = f"{report['passed']:,} passed, {report['failed']:,} failed"
    if report["failures"]:
        result += f"; the first: {report['failures'][0]['command']}"
    return step.Check(
        f"Random regression, {config}", f"{seeds:,} seeds pass", result, report["passed"] == seeds
    )


def main() -> int:
    args = step.arguments(__doc__).parse_args()
    out = args.out / "regress"
    out.mkdir(parents=True, exist_ok=True)
    seeds = QUICK_SEEDS if args.quick else SEEDS
    weft = args.build / "weft"
    checks = [check(weft, config, seeds, out, args.jobs) for config in step.configurations()]
    return step.finish("regress", args.out, checks)


sys.exit(main())
