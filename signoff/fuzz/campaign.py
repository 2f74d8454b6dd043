"""One target's corpus, findings and account of CPU time, which last from run to run."""

import json
import os
import re
import subprocess
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from signoff import step

LIMITS = ["-timeout=30", "-max_len=30000"]


@dataclass(frozen=True)
class Run:
    program: str  # its fingerprint
    seconds: float
    executions: int


@dataclass(frozen=True)
class Campaign:
    fuzzer: Path
    target: str
    folder: Path

    def execute(self, *arguments: str | Path) -> tuple[int, float, str]:
        """The fuzzer's exit status, CPU seconds and output."""
        for part in ("corpus", "findings"):
            (self.folder / part).mkdir(parents=True, exist_ok=True)
        command = [
            str(self.fuzzer),
            f"--target={self.target}",
            *LIMITS,
            "-artifact_prefix=findings/",
        ]
        # Every input is written to a file, which on a disk would take most of the time.
        memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
        log = self.folder / "log"
        with tempfile.TemporaryDirectory(dir=memory) as scratch, log.open("w") as output:
            environment = os.environ | {
                "TEST_TMPDIR": scratch + "/",
                "OMP_NUM_THREADS": "1",
                "OPENBLAS_NUM_THREADS": "1",
                "UBSAN_OPTIONS": "print_stacktrace=1",
            }
            process = subprocess.Popen(
                [*command, *map(str, arguments)], cwd=self.folder, env=environment, stderr=output
            )
            _, process.returncode, usage = os.wait4(process.pid, 0)
        return process.returncode, usage.ru_utime + usage.ru_stime, log.read_text(errors="replace")

    def runs(self) -> list[Run]:
        ledger = self.folder / "runs.jsonl"
        lines = ledger.read_text().splitlines() if ledger.exists() else []
        return [Run(**json.loads(line)) for line in lines]

    def seconds(self) -> tuple[float, float]:
        """CPU time in all, and with the fuzzer as it is now."""
        program = step.fingerprint([self.fuzzer])
        runs = self.runs()
        return (
            sum(run.seconds for run in runs),
            sum(run.seconds for run in runs if run.program == program),
        )

    def fuzz(self, seconds: int) -> bool:
        """Adds a run of at most that much wall time. Returns whether it found nothing."""
        program = step.fingerprint([self.fuzzer])
        status, used, output = self.execute(
            "--seed-into=corpus", f"-max_total_time={seconds}", "-print_final_stats=1", "corpus"
        )
        executed = re.search(r"number_of_executed_units: *(\d+)", output)
        with (self.folder / "runs.jsonl").open("a") as ledger:
            run = Run(program, round(used, 2), int(executed[1]) if executed else 0)
            print(json.dumps(asdict(run)), file=ledger)
        if status != 0:
            (self.folder / "failure.log").write_text(output)
        return status == 0

    def open_findings(self) -> list[Path]:
        """The inputs that once failed and still do."""
        findings = sorted((self.folder / "findings").glob("*"))
        return [finding for finding in findings if self.execute(finding)[0] != 0]

    def coverage(self, sources: str) -> tuple[int, int]:
        """The edges that the corpus reaches, and all of them, in the files that match."""
        output = self.execute("-runs=0", "-print_coverage=1", "corpus")[2]
        functions = re.findall(r"COVERED_FUNC: hits: \d+ edges: (\d+)/(\d+) .* (\S+):\d+", output)
        own = [(int(hit), int(edges)) for hit, edges, file in functions if re.search(sources, file)]
        return sum(hit for hit, _ in own), sum(edges for _, edges in own)
