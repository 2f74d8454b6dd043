"""Checks of the .deb and the tarball."""

import os
import re
from pathlib import Path

from signoff.shipping.commands import Words, expect, main_job, run

GLIBC = re.compile(r"(lib(c|dl|m|mvec|pthread|resolv|rt|util)|ld-linux.*)\.so")


def pack(build: Path, generator: str, work: Path) -> Path:
    run("cpack", "--config", build / "CPackConfig.cmake", "-G", generator, "-B", work)
    return next(work.glob("weft*"))


def unpack(tarball: Path, prefix: Path) -> None:
    prefix.mkdir()
    run("tar", "--extract", "--file", tarball, "--strip-components=1", "--directory", prefix)


def loaded(program: Path) -> dict[str, Path]:
    """Where each library that a program loads comes from."""
    found = re.findall(r"(\S+) => (.+?)(?: \(0x.*)?$", run("ldd", program), re.MULTILINE)
    return {name: Path(path) for name, path in found}


def self_contained(prefix: Path) -> str:
    """The command takes only glibc from the system. Says which version it needs."""
    weft = prefix / "bin/weft"
    bundled = [path for name, path in loaded(weft).items() if not GLIBC.match(name)]
    for path in bundled:
        expect(path.resolve().is_relative_to(prefix), f"{path} is not in the tarball")
    needs = re.findall(r"Name: GLIBC_2\.(\d+)", run("readelf", "--version-info", weft, *bundled))
    return f"{len(bundled)} libraries bundled, needs glibc 2.{max(map(int, needs))}"


def tarball(build: Path, work: Path, prefix: Path) -> str:
    archive = pack(build, "TGZ", work)
    unpack(archive, work / "unpacked")
    (work / "unpacked").rename(prefix)
    return f"{archive.stat().st_size >> 20} MiB, {self_contained(prefix)}; {main_job(prefix)}"


def dependencies(*packages: str) -> list[str]:
    fields = run("dpkg-query", "--show", "--showformat=${Depends},", *packages)
    return re.findall(r"(?:^|[,|] ?)([^ ,]+)", fields)


def check_depends() -> int:
    """Depends brings the owner of each library that the installed command asks for."""
    weft = Path("/usr/bin/weft")
    depends = dependencies("weft")
    # Some, like libopenblas0, only choose among the packages that hold the library.
    brought = depends + dependencies(*depends)
    needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "--dynamic", weft))
    for name, path in loaded(weft).items():
        if name in needed:
            file = path.resolve()
            owner = run("dpkg-query", "--search", f"*/{file.parent.name}/{file.name}").split(":")[0]
            expect(owner in brought, f"Depends lacks {owner}, which has {name}")
    return len(depends)


def deb(build: Path, work: Path) -> str:
    installed = run("dpkg-query", "--show", "--showformat=${Package}\n").split()
    expect("weft" not in installed, "a package weft is installed, and this would replace it")
    package = pack(build, "DEB", work)
    dpkg: list[Words] = ["dpkg"] if os.geteuid() == 0 else ["sudo", "dpkg"]
    try:
        run(*dpkg, "--install", package)
        files = [Path(line) for line in run("dpkg-query", "--listfiles", "weft").splitlines()]
        depends = check_depends()
        result = main_job(Path("/usr"))
        share = Path("/usr/share/weft")
        simulate: list[Words] = [share / "examples/simulate", share / "testvectors/conformance"]
        for example in ([*simulate, "--scheme", "raw,header-body"], [share / "examples/dpi/run"]):
            expect("PASSED" in run(*example, cwd=work), f"{example[0]} did not pass")
    finally:
        run(*dpkg, "--purge", "weft")
    left = [file for file in files if "weft" in str(file) and os.path.lexists(file)]
    expect(not left, f"removing it left {left[:3]}")
    return f"{package.stat().st_size >> 10:,} KiB, {depends} dependencies; {result}"
