"""A real SLURM of two nodes on loopback, with its config, key and state in a folder of its own."""

import getpass
import ipaddress
import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

SEARCHED = f"{os.environ['PATH']}:/usr/sbin"

# Each node claims more than the machine has, and the GPU is a name with nothing behind it.
CONFIG = """\
ClusterName=evenface
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MinJobAge=7200
KillWait=2
ReturnToService=2
GresTypes=gpu
NodeName=DEFAULT CPUs=8 RealMemory=128000
NodeName=one NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[1]}
NodeName=two NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[2]} Gres=gpu:1
PartitionName=short Nodes=one,two Default=YES MaxTime=1-0
PartitionName=gpu Nodes=two MaxTime=1-0
EnforcePartLimits=ALL
"""
NODES = "one", "two"


class Cluster:
    def __init__(self, environment, daemons):
        self.environment, self.daemons = environment, daemons

    def ask(self, *command):
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        return done.stdout.strip()

    def jobs(self):
        """Return every job so far, in the order of submission."""
        fields = ("id", "state", "rule", "partition", "memory", "time", "node", "tres")
        columns = "JobID:|,State:|,Comment:|,Partition:|,MinMemory:|,TimeLimit:|,NodeList:|"
        columns += ",tres-per-job:"
        lines = self.ask("squeue", "--noheader", "--states=all", "--sort=i", f"--Format={columns}")
        return [dict(zip(fields, line.split("|"), strict=True)) for line in lines.splitlines()]


def wait_for(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Waited in vain for {what}."
        time.sleep(0.1)
    return found


def program(name):
    found = shutil.which(name, path=SEARCHED)
    assert found, f"{name} is missing. On Debian: apt-get install slurm-wlm munge"
    return found


def free_ports():
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
        return [server.getsockname()[1] for server in servers]


def stop(daemon):
    daemon.terminate()
    try:
        daemon.wait(20)
    except subprocess.TimeoutExpired:
        daemon.kill()
        daemon.wait()


@contextmanager
def two_nodes():
    """Yield a running cluster. Afterwards its jobs are cancelled and its daemons stopped."""
    # SLURM listens either on every interface or on the address of the host's name.
    host = socket.gethostname()
    assert ipaddress.ip_address(socket.gethostbyname(host)).is_loopback, (
        f"SLURM would listen beyond loopback. Map the name {host} to 127.0.0.1 in /etc/hosts."
    )
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="slurm")))
        folder.chmod(0o711)  # munged wants a socket that everyone can reach
        cluster = Cluster(_configure(folder, host.split(".")[0]), [])

        def start(name, *arguments):
            log = stack.enter_context((folder / f"{name}.log").open("a"))
            daemon = subprocess.Popen(
                [program(name), *arguments], env=cluster.environment, stdout=log, stderr=log
            )
            stack.callback(stop, daemon)
            cluster.daemons.append(daemon)

        def ready():
            ended = [daemon for daemon in cluster.daemons if daemon.poll() is not None]
            assert not ended, "\n".join(log.read_text() for log in folder.glob("*.log"))
            return (folder / "munge.socket").exists()

        files = {"key-file": "key", "socket": "socket", "pid-file": "pid", "seed-file": "seed"}
        start("munged", "--foreground", *(f"--{o}={folder}/munge.{f}" for o, f in files.items()))
        wait_for(ready, "munge")
        start("slurmctld", "-D")
        for node in NODES:
            start("slurmd", "-D", "-N", node)
        wait_for(lambda: ready() and cluster.ask("sinfo", "-h", "-o%T") == "idle", "the nodes")
        try:
            yield cluster
        finally:
            if left := cluster.ask("squeue", "--noheader", "--format=%i").split():
                cluster.ask("scancel", *left)
                wait_for(lambda: not cluster.ask("squeue", "--noheader"), "jobs to end")


def _configure(folder, host):
    """Write the cluster's files, and return the environment of its commands."""
    for name in ("state", *(f"spool-{node}" for node in NODES)):
        (folder / name).mkdir(0o700)
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    config = folder / "slurm.conf"
    config.write_text(
        CONFIG.format(host=host, ports=free_ports(), user=getpass.getuser(), folder=folder)
    )
    (folder / "gres.conf").write_text("NodeName=two Name=gpu File=/dev/null\n")
    own = {key: value for key, value in os.environ.items() if not key.startswith("SLURM")}
    return own | {"SLURM_CONF": str(config)}
