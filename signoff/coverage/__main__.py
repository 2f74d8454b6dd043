"""Measures the RTL's lines, bins and toggles, and the golden model's branches."""

import sys

from signoff import step, tools
from signoff.coverage import model, runs, waivers
from signoff.coverage.points import UNITS, Point, merge, points

GOALS = {"line": 100, "bin": 100, "toggle": 95}


def judge(kind: str, unit: str, found: list[Point], waived: dict[Point, int]) -> step.Check:
    """Each design must reach the goal by itself."""
    mine = [point for point in found if point.kind == kind and point.where.startswith(unit)]
    results, passed = [], bool(mine)
    for where in dict.fromkeys(point.where for point in mine):
        here = [point for point in mine if point.where == where]
        left_out = sum(waived.get(point, 0).bit_count() for point in here)
        size = sum(point.size for point in here) - left_out
        hit = sum(point.size - point.missed.bit_count() for point in here)
        passed &= 100 * hit >= GOALS[kind] * size
        result = f"{where.removeprefix(unit)[1:]} {1000 * hit // size / 10}%"
        results.append(f"{result} ({hit} of {size}, {left_out} waived)".strip())
    name = f"{UNITS[unit].capitalize()} {kind}s"
    return step.Check(name, f"{GOALS[kind]}%", ", ".join(results), passed)


def describe(point: Point, missed: int) -> str:
    bits = f" {missed:#x} of {point.size} bits" if point.kind == "toggle" else ""
    return f"{point.kind} {point.where} {point.name}{bits}"


def main() -> int:
    arguments = step.arguments(__doc__).parse_args()
    quick, work = arguments.quick, arguments.out / "coverage"
    programs = arguments.build / "sim/coverage"
    plan = runs.quick() if quick else runs.full()
    targets = {run.program for run in plan} | (set() if quick else {model.TARGET})
    build = ["cmake", "--build", arguments.build, "--parallel", str(arguments.jobs), "--target"]
    tools.run([*build, *sorted(targets)], work / "build.log")

    counts = merge(runs.run_all(plan, programs, work, arguments.jobs))
    found = points(counts, {run.design for run in plan})
    waived, problems = waivers.apply(found, quick)
    if quick:
        checks = [judge("bin", "weft_fetch", found, waived)]
    else:
        checks = [judge(kind, unit, found, waived) for kind in GOALS for unit in UNITS]
    checks.append(step.Check("Stale waivers", "none", "; ".join(problems) or "none", not problems))
    checks.append(runs.check_shards(programs / plan[-1].program, work))

    left = {point: point.missed & ~waived.get(point, 0) for point in found}
    holes = [describe(point, missed) for point, missed in left.items() if missed]
    if not quick:
        model.run_tests(programs, work, arguments.jobs)
        checks.append(model.judge(model.branches(programs), holes))
    (work / "holes.txt").write_text("".join(f"{hole}\n" for hole in holes))
    print(f"What was missed is in {work / 'holes.txt'}")
    return step.finish("coverage", arguments.out, checks)


sys.exit(main())
