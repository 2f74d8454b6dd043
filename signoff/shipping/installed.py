"""Checks of an installed tree, wherever it came from."""

import os
import re
import shlex
from pathlib import Path

from signoff.shipping.commands import DEMO, build_project, expect, run, run_compress, run_model
from signoff.step import ROOT

EXAMPLE = "share/weft/examples/c_api"
PARTS = (
    "bin/weft",
    "bin/weft-slurm",
    "include/weft/codec.h",
    "lib*/libweft_core.a",
    "lib*/libweft_dpi.so",
    "share/doc/weft/copyright",
    "share/weft/docs/installing.md",
    "share/weft/rtl/weft.f",
    "share/weft/sim/dpi/weft_dpi_pkg.sv",
    "share/weft/testvectors/conformance/cases.txt",
    "share/weft/weft.core",
)


def contents(prefix: Path, *origins: Path) -> str:
    """All parts are there, with every file that a list names, and none points back at `origins`."""
    for part in PARTS:
        expect(any(prefix.glob(part)), f"{part} is missing")
    for listing in prefix.rglob("*.f"):
        for name in listing.read_text().split():
            expect((listing.parent / name).is_file(), f"{listing} names the absent {name}")
    files = [path for path in prefix.rglob("*") if not path.is_dir()]
    pattern = re.compile(b"|".join(re.escape(bytes(origin)) + b"/" for origin in origins))
    for file in files:
        expect(file.resolve().is_relative_to(prefix), f"{file} links outside the tree")
        data = file.read_bytes()
        # Compiled code may name its sources in messages. What it loads is what counts.
        if data.startswith(b"\x7fELF"):
            data = run("readelf", "--dynamic", file.name, cwd=file.parent).encode()
        if not data.startswith(b"!<arch>"):
            expect(not pattern.search(data), f"{file} names the source or build tree")
    return f"{len(files)} files"


def headers(prefix: Path, work: Path) -> str:
    include = prefix / "include"
    work.mkdir()
    for header in include.rglob("*.h*"):
        # Twice, to test its guard. C forbids a file without declarations.
        text = f"#include <{header.relative_to(include)}>\n" * 2 + "extern int declared;\n"
        (work / header.name.replace(".h", ".c")).write_text(text)
    files = sorted(os.listdir(work))
    flags = ["-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{include}"]
    run("cc", "-std=c11", *flags, *(name for name in files if name.endswith(".c")), cwd=work)
    run("c++", "-std=c++17", *flags, "-x", "c++", *files, cwd=work)
    return f"{len(files)} headers"


def cmake_package(prefix: Path, work: Path, jobs: int) -> str:
    build_project(prefix / EXAMPLE, work, jobs, f"-DCMAKE_PREFIX_PATH={prefix}")
    run_model(work / "run_model", prefix / "share/weft" / DEMO, "golden host rtl")
    return "a C project runs the demo model on three engines"


def cmake_core(prefix: Path, work: Path, jobs: int) -> str:
    packages = ("PkgConfig", "OpenMP", "Threads", "ZLIB")
    bare = [f"-DCMAKE_PREFIX_PATH={prefix}"]
    bare += [f"-DCMAKE_DISABLE_FIND_PACKAGE_{package}=ON" for package in packages]
    build_project(prefix / EXAMPLE, work, jobs, *bare, "-DWEFT_CORE_ONLY=ON")
    run_compress(work / "compress")
    refusal = run("cmake", work, "-DWEFT_CORE_ONLY=OFF", status=1)
    expect(re.search(r"component\s+'\w+'\s+needs", refusal), refusal)
    return "the core links; other components name what they lack"


def pkg_config(prefix: Path, work: Path) -> str:
    folder = next(prefix.glob("lib*/pkgconfig"))

    def ask(*words: str) -> list[str]:
        return shlex.split(run("pkg-config", *words, env={"PKG_CONFIG_PATH": folder}))

    version = run(prefix / "bin/weft", "--version").split()[1]
    expect(ask("--modversion", "weft") == [version], f"pkg-config's version is not {version}")
    work.mkdir()
    program, example = work / "program", prefix / EXAMPLE
    run("cc", example / "compress.c", *ask("--cflags", "--libs", "weft-core"), "-o", program)
    run_compress(program)
    flags = ask("--cflags", "--libs", "weft")
    run("cc", "-DWITH_RTL", example / "run_model.c", *flags, "-o", program)
    run_model(program, prefix / "share/weft" / DEMO, "golden host rtl")

    # With all of a library's objects in, a dependency that its module lacks fails the link.
    (work / "empty.c").write_text("int main(void) { return 0; }\n")
    run("cc", "-c", "empty.c", cwd=work)
    modules = sorted(file.stem for file in folder.glob("weft-*.pc"))
    for module in modules:
        flags = ask("--libs", module)
        own = next(flag for flag in flags if flag.startswith("-l"))
        run("cc", "empty.o", "-Wl,--whole-archive", own, "-Wl,--no-whole-archive", *flags, cwd=work)
    return f"both examples run; {len(modules)} modules link whole"


def benches(prefix: Path, work: Path, jobs: int) -> str:
    project = ROOT / "signoff/shipping/benches"
    build_project(project, work, jobs, f"-DCMAKE_PREFIX_PATH={prefix}")
    expect("PASSED" in run(work / "regression/my_decoder"), "the example decoder did not pass")
    run(work / "platform", prefix / "share/weft" / DEMO, "small", "sram")
    return "the example decoder and the SystemC example pass"
