"""Fuzzes every parser and decoder with libFuzzer under the sanitizers (docs/fuzzing.md)."""

import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from signoff import step
from signoff.fuzz.campaign import Campaign

# Each target, and the sources that are its own to cover.
TARGETS = {
    "tflite": r"cmodel/.*tflite",
    "onnx": r"cmodel/.*onnx",
    "safetensors": r"source/(safetensors|named|ties)\.c|rewrite/(masks|tensors)\.c",
    "numpy": r"formats/npy\.c|source/numpy\.c",
    "streams": r"cmodel/(decoder|twin)/|formats/container\.c|body/class_offset_read\.c",
    "vectors": r"vectors/(check|compare|diagnose|expected|hex_reader)",
    "settings": r"platform_file\.c|cli/(common_options|sweep_(plan|report|shards|table))\.c",
}
SECONDS_SINCE_CHANGE = 30


def build_fuzzer(jobs: int) -> Path:
    step.install("build", "test", "fuzz")
    build = step.ROOT / "build-fuzz"
    flags = "-O1 -gline-tables-only -fsanitize=fuzzer-no-link"
    options = ["-DWEFT_RTL=OFF", "-DWEFT_SANITIZE=ON"]
    options += [f"-DCMAKE_{language}_FLAGS_RELEASE={flags}" for language in ("C", "CXX")]
    environment = os.environ | {"CC": "clang-14", "CXX": "clang++-14"}
    subprocess.run([step.ROOT / "scripts/configure", build, *options], env=environment, check=True)
    subprocess.run(["cmake", "--build", build, f"-j{jobs}", "-t", "weft_fuzzer"], check=True)
    return build / "weft_fuzzer"


def sign_off(campaign: Campaign, wanted: int) -> step.Check:
    def missing() -> float:
        total, current = campaign.seconds()
        return max(wanted - total, min(wanted, SECONDS_SINCE_CHANGE) - current)

    clean = not campaign.open_findings()
    while clean and missing() > 0:
        clean = campaign.fuzz(min(max(math.ceil(missing()), 10), 300))
    total, current = campaign.seconds()
    executions = sum(run.executions for run in campaign.runs())
    result = f"{total:.0f} s ({current:.0f} s on this build), {executions:,} inputs, "
    if clean:
        hit, edges = campaign.coverage(TARGETS[campaign.target])
        result += f"{hit:,} of its {edges:,} edges"
        clean = hit > 0
    else:
        result += f"a failure: see {campaign.folder}"
    return step.Check(
        f"Fuzzing: {campaign.target}", f"{wanted} s of CPU, no failure", result, clean
    )


def quick(build: Path) -> step.Check:
    command = [str(build / "tests/fuzz/fuzz_test"), "--gtest_brief=1"]
    passed = subprocess.run(command, check=False).returncode == 0
    name = "Fuzz targets on seeded mutations, and past findings"
    return step.Check(name, "no failure", "none" if passed else "a failure", passed)


def main() -> int:
    parser = step.arguments(__doc__)
    parser.add_argument("--target", action="append", choices=TARGETS, help="default: all")
    parser.add_argument("--seconds", type=int, default=600, help="of CPU time for each target")
    parser.add_argument("--fuzzer", type=Path, help="a weft_fuzzer that is built already")
    args = parser.parse_args()
    if args.quick:
        return step.finish("fuzz", args.out, [quick(args.build)])
    fuzzer = (args.fuzzer or build_fuzzer(args.jobs)).resolve()
    campaigns = [
        Campaign(fuzzer, name, args.out / "fuzz" / name) for name in args.target or TARGETS
    ]
    with ThreadPoolExecutor(args.jobs) as pool:
        checks = list(pool.map(lambda campaign: sign_off(campaign, args.seconds), campaigns))
    return step.finish("fuzz", args.out, checks)


if __name__ == "__main__":
    sys.exit(main())
