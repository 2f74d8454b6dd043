"""Runs the sign-off steps and writes one summary, OUT/summary.md."""

import json
import subprocess
import sys

from signoff.step import ROOT, Check, arguments

STEPS = (
    "plan",
    "regress",
    "coverage",
    "formal",
    "mutation",
    "simulators",
    "fuzz",
    "farm",
    "shipping",
)


def row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.replace("|", "\\|").split()) for cell in cells) + " |\n"


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("steps", nargs="*", metavar="STEP", help=f"only these: {', '.join(STEPS)}")
    options = parser.parse_args()
    for step in set(options.steps) - set(STEPS):
        parser.error(f"there is no step '{step}'")
    shared = [f"--build={options.build}", f"--out={options.out}", f"--jobs={options.jobs}"]
    shared += ["--quick"] * options.quick

    table = row("Step", "Check", "Target", "Result", "") + "|---" * 5 + "|\n"
    failed = []
    for step in options.steps or STEPS:
        print(f"== {step}", flush=True)
        # An earlier run's results must not stand in for a step that breaks.
        results = options.out / f"{step}.json"
        results.unlink(missing_ok=True)
        command = [sys.executable, "-m", f"signoff.{step}", *shared]
        status = subprocess.run(command, cwd=ROOT).returncode
        checks = [Check(**c) for c in json.loads(results.read_text())] if results.exists() else []
        if not checks or (status != 0 and all(check.passed for check in checks)):
            checks.append(Check("The step ends", "with its results", f"status {status}", False))
        for check in checks:
            verdict = "pass" if check.passed else "**FAIL**"
            table += row(step, check.name, check.target, check.result, verdict)
        if not all(check.passed for check in checks):
            failed.append(step)

    whole = not options.quick and set(options.steps) in (set(), set(STEPS))
    success = "Signed off." if whole else "This part passed; it is not a whole sign-off."
    outcome = f"Failed: {', '.join(failed)}." if failed else success
    options.out.mkdir(parents=True, exist_ok=True)
    summary = options.out / "summary.md"
    summary.write_text(f"# Sign-off\n\n{outcome}\n\n{table}")
    print(f"{outcome} The summary is in {summary}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
