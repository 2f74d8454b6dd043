"""Installs, packages and builds on weft outside the checkout (docs/installing.md)."""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from signoff import step
from signoff.shipping import file_lists, installed, packages, sources
from signoff.shipping.commands import Failure, main_job, run

Test = Callable[[Path], str]


def main() -> int:
    parser = step.arguments(__doc__)
    parser.add_argument("--skip", action="append", default=[], metavar="CHECK")
    arguments = parser.parse_args()
    build, jobs = arguments.build, arguments.jobs
    kept = arguments.out / "shipping"
    checks: list[step.Check] = []
    scratch = tempfile.TemporaryDirectory(prefix="weft-")
    top = Path(scratch.name).resolve()
    prefix, unpacked = top / "moved install", top / "moved tarball"

    def check(name: str, target: str, test: Test) -> None:
        """Gives the test a folder's name to work in."""
        if name in arguments.skip:
            return
        try:
            checks.append(step.Check(name, target, test(top / f"work{len(checks)}"), True))
        except (Failure, OSError) as failure:
            print(f"{name}: {failure}", file=sys.stderr)
            checks.append(step.Check(name, target, str(failure).partition("\n")[0], False))

    def once(name: str, target: str, test: Test) -> None:
        """The same for a long build, which is not repeated while its inputs stay as they are."""
        others = ("bench", "docs", "signoff", "tests", "README.md", "CHANGELOG.md")
        inputs = [f for f in sources.files() if f.relative_to(step.ROOT).parts[0] not in others]
        inputs += sorted(Path(__file__).parent.glob("*.py"))
        record: Path = kept / f"{step.fingerprint(inputs, name)}.txt"

        def remembered(work: Path) -> str:
            if not record.exists():
                kept.mkdir(parents=True, exist_ok=True)
                record.write_text(test(work))
            return record.read_text()

        check(name, target, remembered)

    def install(work: Path) -> str:
        run("cmake", "--install", build, "--prefix", work)
        work.rename(prefix)
        return f"{installed.contents(prefix, step.ROOT, build, work)}; {main_job(prefix)}"

    runs = "runs the demo model on the RTL"
    with scratch:
        check("Install", f"stands alone when moved, and {runs}", install)
        check("Headers", "compile alone as C11 and C++", lambda w: installed.headers(prefix, w))
        check("find_package", "links", lambda work: installed.cmake_package(prefix, work, jobs))
        check("weft::core", "needs no package", lambda w: installed.cmake_core(prefix, w, jobs))
        check("pkg-config", "links", lambda work: installed.pkg_config(prefix, work))
        check("File lists", "agree with rtl/", lambda _: file_lists.in_step())
        if not arguments.quick:
            step.install("shipping", "examples", "test")
            venv = kept / "fusesoc"
            check("FuseSoC", "reads the core", lambda work: file_lists.fusesoc(prefix, work, venv))
            check("Debian package", f"{runs}, and is removed", lambda w: packages.deb(build, w))
            check("Tarball", f"{runs} when moved", lambda w: packages.tarball(build, w, unpacked))
            once("Benches", "build on the tarball", lambda w: installed.benches(unpacked, w, jobs))
            check("Core by cc", "builds with one command", sources.core_by_cc)
            once("Core by FetchContent", "needs only C", lambda w: sources.core_by_cmake(w, jobs))
            once(
                "FetchContent without Verilator",
                "does all but the RTL",
                lambda work: sources.without_verilator(work, jobs),
            )
            once("conda-forge", f"no root; {runs}", lambda work: sources.in_conda(work, jobs))
    return step.finish("shipping", arguments.out, checks)


if __name__ == "__main__":
    sys.exit(main())
