"""Checks of builds from source on machines that lack things."""

import json
import os
import pwd
import re
import shutil
from pathlib import Path

from signoff.shipping import packages
from signoff.shipping.commands import (
    DEMO,
    Words,
    build_project,
    expect,
    main_job,
    run,
    run_compress,
    run_model,
)
from signoff.step import ROOT


def files() -> list[Path]:
    """The checkout as it is now, committed or not."""
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    return sorted(ROOT / name for name in names.split("\0") if (ROOT / name).is_file())


def copy(target: Path) -> Path:
    for file in files():
        (target / file.parent.relative_to(ROOT)).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, target / file.relative_to(ROOT))
    return target


def fetch(work: Path, jobs: int, *options: str) -> str:
    """Builds the example in work/build, with a weft that it clones."""
    repository = copy(work / "repository")
    run("git", "init", "--initial-branch=main", cwd=repository)
    run("git", "add", "--all", cwd=repository)
    author = ["-c", "user.name=weft", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    run("git", *author, "commit", "--message=Snapshot", cwd=repository)
    project = shutil.copytree(ROOT / "examples/c_api", work / "project")
    return build_project(
        project, work / "build", jobs, f"-DWEFT_URL={repository.as_uri()}", *options
    )


def core_by_cmake(work: Path, jobs: int) -> str:
    fetch(work, jobs, "-DWEFT_CORE_ONLY=ON", "-DCMAKE_CXX_COMPILER=/bin/false")
    run_compress(work / "build/compress")
    found = re.findall(r"(\w+)_FOUND", (work / "build/CMakeCache.txt").read_text())
    expect(not found, f"it looked for {found}")
    loaded = list(packages.loaded(work / "build/compress"))
    expect(all(map(packages.GLIBC.match, loaded)), f"it loads {loaded}")
    return f"it loads {' and '.join(loaded)}"


def core_by_cc(work: Path) -> str:
    """Runs the manual's own command."""
    manual = (ROOT / "docs/installing.md").read_text()
    (command,) = re.findall(r"^cc -std=c11 (?:.*\\\n)*.*", manual, re.MULTILINE)
    run("bash", "-c", command, cwd=copy(work))
    run_compress(work / "compress")
    return "the example runs"


def without_verilator(work: Path, jobs: int) -> str:
    printed = fetch(work, jobs, "-DCMAKE_DISABLE_FIND_PACKAGE_verilator=ON")
    expect("without the RTL" in printed, "configuring did not say that the RTL is left out")
    weft, model = work / "build/_deps/weft-build/weft", ROOT / DEMO
    run_model(work / "build/run_model", model, "golden host")
    expect("without the RTL" in run(weft, "run", model, status=2), "weft run did not say why")
    report = json.loads(run(weft, "run", model, "--engine", "host", "--json"))
    expect(report["cycles"] > 0, "the cycle model gave no figure")
    conformance = ROOT / "testvectors/conformance"
    commands: list[list[Words]] = [
        ["measure", model],
        ["sweep", model, "--sparsity", "0.8", "--group", "16"],
        ["pack", model, "-o", "demo.weft"],
        ["unpack", "demo.weft", "-o", "demo.npz"],
        ["vectors", "--random", "20", "-o", "vectors"],
        ["check", conformance, shutil.copytree(conformance, work / "dump")],
    ]
    for command in commands:
        run(weft, *command, cwd=work)
    return f"the example runs, and so do run, {', '.join(str(words[0]) for words in commands)}"


def in_conda(work: Path, jobs: int) -> str:
    """Builds and packs weft without root, then runs the tarball with all else deleted."""
    source, environment, traps = copy(work / "weft"), work / "environment", work / "traps"
    # Every Debian package seems to be missing, and a try at installing one fails.
    traps.mkdir()
    for name in ("apt-get", "sudo", "dpkg-query"):
        (traps / name).symlink_to("/bin/false")
    user = pwd.getpwnam("nobody").pw_uid if os.geteuid() == 0 else None
    if user is not None:
        work.parent.chmod(0o711)
        run("chown", "--recursive", "--no-dereference", str(user), work)
    micromamba = shutil.which("micromamba")
    expect(micromamba, "micromamba is not on the PATH")
    variables: dict[str, Words] = {
        "HOME": work,
        "MAMBA_ROOT_PREFIX": work / "mamba",
        "PATH": f"{traps}:/usr/bin:/bin",
        "CONDA_OVERRIDE_GLIBC": "2.17",
        "OMP_NUM_THREADS": str(jobs),  # which nproc obeys
        "CMAKE_C_COMPILER_LAUNCHER": "",
        "CMAKE_CXX_COMPILER_LAUNCHER": "",
    }

    def mamba(command: str, *words: Words) -> str:
        prefixed: list[Words] = [str(micromamba), command, "--prefix", environment, *words]
        return run(*prefixed, cwd=source, env=variables, user=user)

    mamba("create", "--yes", "--file", "environment.yml")
    verilator = mamba("run", "verilator", "--version").split()[1]
    demo = mamba("run", "scripts/demo")
    expect(re.search(r"RTL and host against the golden model: 0 mismatches", demo), demo[-1000:])
    cache = (source / "build/CMakeCache.txt").read_text()
    foreign = re.findall(r"^(\w+):(?:FILE)?PATH=/usr/(?:bin|include|lib|share)/", cache, re.M)
    expect(not foreign, f"it took {foreign} from the system")
    mamba("run", "cmake", "--build", "build", "--parallel", str(jobs), "--target", "package")
    # The demo is too narrow to show a fault of this compiler or this Verilator.
    mamba("run", "build/weft", "regress", "--seeds", "200")
    mamba("run", "scripts/configure", "build", "-DWEFT_TESTS=ON")
    mamba("run", "cmake", "--build", "build", "--parallel", str(jobs), "--target", "core_test")
    mamba("run", "build/tests/core/core_test")

    prefix = work / "moved here"
    packages.unpack(next(source.glob("build/weft*.tar.gz")), prefix)
    glibc = next(environment.glob("*/sysroot/lib64")).rename(work / "glibc")
    for folder in (source, environment):
        shutil.rmtree(folder)
    loader = next(glibc.glob("ld-2.*.so"))
    result = main_job(prefix, loader, "--library-path", glibc)
    bundle = packages.self_contained(prefix)
    return f"Verilator {verilator}; its tarball has {bundle}; under {loader.name}: {result}"
