"""A cluster's state folder and the processes that run from it."""

import contextlib
import json
import os
import signal
import subprocess
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

START_TIMEOUT = 300  # seconds; a busy machine starts a JVM slowly


class ClusterError(Exception):
    """A failure whose message is all that the user needs."""


@dataclass
class Daemon:
    command: list[str]
    ready: str  # what its log says once it serves
    times: int = 1  # how often it must say so
    env: dict[str, str] = field(default_factory=dict)
    pid: int = 0
    logged: int = 0  # the log's length when this process started


@dataclass
class Cluster:
    folder: Path
    exports: dict[str, str] = field(default_factory=dict)
    daemons: dict[str, Daemon] = field(default_factory=dict)
    active: str = ""  # the active NameNode of an HA pair

    @staticmethod
    def load(folder: Path) -> "Cluster":
        try:
            state = json.loads((folder / "cluster.json").read_text())
        except FileNotFoundError:
            raise ClusterError(f"no cluster was started in {folder}") from None
        daemons = {name: Daemon(**d) for name, d in state["daemons"].items()}
        return Cluster(folder, state["exports"], daemons, state["active"])

    def save(self) -> None:
        (self.folder / "cluster.json").write_text(json.dumps(asdict(self), default=str, indent=1))

    def log(self, name: str) -> Path:
        return self.folder / "logs" / f"{name}.log"

    def environment(self) -> dict[str, str]:
        """The caller's environment, less whatever points at another cluster."""
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("HADOOP_", "KRB5"))}
        return kept | self.exports | {"PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}"}

    def run(self, *command: str | Path, env: dict[str, str] | None = None) -> None:
        """Runs a command to its end, silently unless it fails."""
        done = subprocess.run(
            command, env=self.environment() | (env or {}), capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise ClusterError(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr[-4000:]}")

    def start(self, *names: str) -> None:
        """Starts daemons together, and returns when all of them serve."""
        for name, process in [(name, self.launch(name)) for name in names]:
            self.wait(name, process)

    def launch(self, name: str) -> subprocess.Popen[bytes]:
        daemon = self.daemons[name]
        with self.log(name).open("ab") as log:
            daemon.logged = log.tell()
            process = subprocess.Popen(
                daemon.command,
                env=self.environment() | daemon.env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        daemon.pid = process.pid
        self.save()
        return process

    def wait(self, name: str, process: subprocess.Popen[bytes]) -> None:
        daemon, deadline = self.daemons[name], time.monotonic() + START_TIMEOUT
        while True:
            said = self.log(name).read_bytes()[daemon.logged :].decode(errors="replace")
            if said.count(daemon.ready) >= daemon.times:
                return
            if process.poll() is not None or time.monotonic() > deadline:
                raise ClusterError(f"{name} did not start; its log ends:\n{said[-4000:]}")
            time.sleep(0.25)

    def owns(self, pid: int) -> bool:
        """Whether pid is alive and still ours: every command line names the state folder."""
        try:
            return bytes(self.folder) + b"/" in Path(f"/proc/{pid}/cmdline").read_bytes()
        except OSError:
            return False

    def kill(self, pid: int) -> None:
        if self.owns(pid):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(pid, signal.SIGKILL)
        while self.owns(pid):
            time.sleep(0.05)

    def kill_all(self) -> None:
        for daemon in reversed(self.daemons.values()):
            self.kill(daemon.pid)
        # YARN's containers outlive their NodeManager, which recorded their ids.
        for file in self.folder.glob("nodemanager*/nmPrivate/*/*/*.pid"):
            self.kill(int(file.read_text() or 0))
