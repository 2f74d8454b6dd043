"""Holds the test plan to the sources, and writes it out with its patterns expanded."""

import sys
from pathlib import Path

import tomllib

from signoff import step
from signoff.patterns import matches
from signoff.plan import items


def absence(name: str, offenders: list[str], otherwise: str) -> step.Check:
    return step.Check(name, "none", "; ".join(offenders) or f"none of {otherwise}", not offenders)


def main() -> int:
    arguments = step.arguments(__doc__).parse_args()
    plan = tomllib.loads(Path(__file__).with_name("plan.toml").read_text())
    existing = items.everything()
    unclaimed = {kind: set(existing[kind]) for kind in ("assertions", "bins")}
    missing, untested, page = [], [], ["# Test plan\n"]
    features = [(area, *feature) for area in plan for feature in plan[area].items()]
    for area, feature, entries in features:
        page.append(f"\n## {area}: {feature}\n\n")
        if not entries.get("tests"):
            untested.append(feature)
        for kind, patterns in entries.items():
            named: set[str] = set()
            for pattern in patterns:
                found = {name for name in existing.get(kind, ()) if matches(pattern, name)}
                if not found:
                    missing.append(f"{pattern} ({kind} of '{feature}')")
                named |= found
            unclaimed.get(kind, set()).difference_update(named)
            page.append(f"- {kind}: {', '.join(f'`{name}`' for name in sorted(named))}\n")

    arguments.out.mkdir(parents=True, exist_ok=True)
    (arguments.out / "plan.md").write_text("".join(page))
    patterns = sum(len(named) for *_, entries in features for named in entries.values())
    checks = [
        absence("Features without a test", untested, str(len(features))),
        absence("Names in the plan that match nothing", missing, str(patterns)),
    ]
    for kind, left in unclaimed.items():
        name = f"{kind.capitalize()} without a feature"
        checks.append(absence(name, sorted(left), f"{len(existing[kind])} names"))
    return step.finish("plan", arguments.out, checks)


sys.exit(main())
