"""A Slurm of one node for a test: on loopback, in a temporary folder, with a key of its own."""

import getpass
import ipaddress
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

CONFIGURATION = """\
ClusterName=weft
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=test Nodes=ALL Default=YES State=UP
"""


def wait_until(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"gave up waiting for {what}")
        time.sleep(0.1)


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        servers = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
        return [stack.enter_context(server).getsockname()[1] for server in servers]


class Cluster:
    def __init__(self, folder: Path) -> None:
        # Settings meant for another Slurm must not lead a command there.
        prefixes = ("SLURM", "SBATCH", "SQUEUE", "SCANCEL", "SINFO")
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith(prefixes)
        } | {"SLURM_CONF": str(folder / "slurm.conf")}

    def ask(self, *command: str) -> str:
        return subprocess.run(command, env=self.environment, capture_output=True, text=True).stdout

    def tasks(self, states: str) -> list[str]:
        """As "JOB_INDEX"."""
        return self.ask("squeue", "--noheader", "--array", "-o%i", f"--states={states}").split()


@contextmanager
def daemon(command: list[str], cluster: Cluster, logs: Path) -> Iterator[None]:
    with (logs / f"{Path(command[0]).name}.log").open("w") as log:
        process = subprocess.Popen(command, env=cluster.environment, stdout=log, stderr=log)
        try:
            yield
        finally:
            process.terminate()
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()


@contextmanager
def running(logs: Path) -> Iterator[Cluster]:
    # Slurm listens either everywhere or where the host's name leads.
    host = socket.gethostname()
    if not ipaddress.ip_address(socket.gethostbyname(host)).is_loopback:
        sys.exit(f"Slurm would listen outside this machine: map {host} to 127.0.0.1 in /etc/hosts")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="weft-slurm-")))
        folder.chmod(0o711)  # munged wants its socket's folder to be searchable
        (folder / "state").mkdir()
        (folder / "spool").mkdir()
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "slurm.conf").write_text(
            CONFIGURATION.format(folder=folder, user=getpass.getuser(), ports=free_ports(2))
        )
        cluster = Cluster(folder)
        munged = ["/usr/sbin/munged", "--foreground", f"--socket={folder}/munge.socket"]
        munged += [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        stack.enter_context(daemon(munged, cluster, logs))
        wait_until(f"munged; see {logs}", (folder / "munge.socket").exists)
        stack.enter_context(daemon(["/usr/sbin/slurmctld", "-D"], cluster, logs))
        stack.enter_context(daemon(["/usr/sbin/slurmd", "-D", "-N", "localhost"], cluster, logs))
        wait_until(f"the node; see {logs}", lambda: cluster.ask("sinfo", "-ho%t") == "idle\n")
        try:
            yield cluster
        finally:
            cluster.ask("scancel", "--partition=test")
            wait_until("the jobs to end", lambda: not cluster.tasks("RUNNING,COMPLETING"))
