"""Checks of the RTL's plain file list and FuseSoC core."""

import re
import sys
from pathlib import Path

from signoff.shipping.commands import expect, run
from signoff.step import ROOT, configurations, rtl_files

FUSESOC = "fusesoc==2.4.7"


def in_step() -> str:
    built = rtl_files("fetch.f", "engine.f")
    expect(set(built) == set(ROOT.glob("rtl/**/*.sv")), "fetch.f and engine.f differ from rtl/")
    expect(rtl_files("weft.f") == built, "rtl/weft.f is not fetch.f followed by engine.f")
    core = (ROOT / "weft.core").read_text()
    listed = [ROOT / name for name in re.findall(r"^ +- (rtl/.*)", core, re.MULTILINE)]
    expect(listed == built, "weft.core lists other files than rtl/weft.f")
    header = (ROOT / "cmodel/include/weft/api.h").read_text()
    (version,) = re.findall(r'WEFT_VERSION "(.*)"', header)
    expect(f"name: ::weft:{version}\n" in core, f"weft.core's version is not {version}")
    return f"{len(built)} files"


def fusesoc(prefix: Path, work: Path, tools: Path) -> str:
    """Lints the installed core's own targets, and a user's core that depends on it."""
    program = tools / "bin/fusesoc"
    if not program.exists():
        run(sys.executable, "-m", "venv", tools)
        run(tools / "bin/pip", "install", FUSESOC)
    (work / "soc").mkdir(parents=True)
    (work / "soc/soc.core").write_text(
        "CAPI=2:\nname: ::soc:1\nfilesets: {rtl: {depend: ['::weft']}}\n"
        "targets:\n  lint: {filesets: [rtl], toplevel: weft_accelerator, flow: lint,\n"
        "         flow_options: {tool: verilator}}\n"
    )
    wide = [f"--{name}={value}" for name, value in configurations()["wide"].items()]
    jobs = (["lint", "::weft"], ["lint_fetch", "::weft", *wide], ["lint", "::soc"])
    roots = ["--cores-root", str(prefix / "share/weft"), "--cores-root", "soc"]
    for job in jobs:
        run(program, *roots, "run", "--target", *job, cwd=work, env={"XDG_CACHE_HOME": work})
    return f"{len(jobs)} targets lint with {FUSESOC}"
