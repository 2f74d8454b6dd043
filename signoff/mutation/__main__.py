"""Plants mutants across the RTL, and checks that the tests kill them."""

import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from signoff import step
from signoff.mutation import survivors
from signoff.mutation.mutants import ACCELERATOR, FETCH
from signoff.mutation.trial import LONG_TESTS, PROVED, SHORT_TESTS, SURVIVED, Trial

LEAST_MUTANTS = 500
LEAST_PERCENT = 98
QUICK_MUTANTS = 36
DECOYS = 8  # killed mutants of each unit, on which the prover must fail


def none_of(name: str, offenders: list[str]) -> step.Check:
    for offender in offenders:
        print(f"{name}: {offender}", file=sys.stderr)
    return step.Check(name, "none", str(len(offenders)), not offenders)


def score(fates: list[str], kinds: Counter[str]) -> list[step.Check]:
    proved, argued = fates.count(PROVED), kinds["equivalent"]
    killed = len(fates) - proved - fates.count(SURVIVED)
    others = len(fates) - proved - argued
    made = f"{len(fates)}, of which {proved} proved and {argued} argued to be equivalent"
    return [
        step.Check("Mutants", f"{LEAST_MUTANTS} or more", made, len(fates) >= LEAST_MUTANTS),
        step.Check(
            "Mutants killed",
            f"{LEAST_PERCENT}% of the non-equivalent",
            f"{killed} of {others}, {killed / others:.1%}",
            100 * killed >= LEAST_PERCENT * others,
        ),
    ]


def main() -> int:
    options = step.arguments(__doc__).parse_args()
    thorough = not options.quick
    explanations = survivors.read()
    folder = options.out / "mutation"
    fates: dict[str, str] = {}
    for unit in (FETCH, ACCELERATOR) if thorough else (FETCH,):
        trial = Trial(unit, options.build, folder)
        for tests in (SHORT_TESTS, LONG_TESTS) if thorough else (SHORT_TESTS,):
            if failure := trial.first_failure(0, tests):
                sys.exit(f"The {unit.name} design fails without a mutant: {failure}")
        with ThreadPoolExecutor(options.jobs) as pool:
            pending = {
                m.key: pool.submit(trial.fate, m, m.key in explanations, thorough)
                for m in trial.mutants[: None if thorough else QUICK_MUTANTS]
            }
        fates |= {key: fate.result() for key, fate in pending.items()}
        dead = [n for n, key in enumerate(pending, 1) if fates[key].startswith("killed")]
        if any(trial.proof(number) for number in dead[: DECOYS * thorough]):
            sys.exit("The prover calls a mutant equivalent that a test has killed.")
        numbered = (f"{n} {key}\n    {fates[key]}\n" for n, key in enumerate(pending, 1))
        (trial.folder / "fates.txt").write_text("".join(numbered))

    alive = [key for key, fate in fates.items() if fate == SURVIVED]
    stale = [key for key in explanations if key not in alive and (thorough or key in fates)]
    checks = [
        none_of("Unexplained survivors", [key for key in alive if key not in explanations]),
        none_of("Stale entries in survivors.txt", stale),
    ]
    if thorough:
        kinds = Counter(explanations[key].kind for key in alive if key in explanations)
        checks = score(list(fates.values()), kinds) + checks
    else:
        killed = sum(fate not in (PROVED, SURVIVED) for fate in fates.values())
        checks.append(step.Check("Mutants killed", "some", f"{killed} of {len(fates)}", killed > 0))
    return step.finish("mutation", options.out, checks)


if __name__ == "__main__":
    sys.exit(main())
