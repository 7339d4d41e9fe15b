"""The programs, inputs and clusters that cases need, each made on first use."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
import zlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from .cases import REAL_KEYS, Input, Run
from .job import Job, visible_files
from .process import CHILDREN_CPU, PARENT, ROOT, Failed, output, process_stat
from .selects import output_schema

COMPRESSORS = ("gzip", "bzip2")

# Clients dial this cluster at the address where bench/relay listens.
FAR_CLUSTER = "-Ddfs.datanode.hostname=127.0.0.2"


def python(module: str, job: Job, *arguments: str) -> list[str]:
    program = output(ROOT / "scripts/tools", "python-iceberg") + "/bin/python" if module == "iceberg" else None
    return [program or sys.executable, "-m", f"bench.{module}", *arguments, json.dumps(asdict(job))]


def compressor(name: str) -> str:
    return output(ROOT / "scripts/tools", name) if name == "bzip2" else name


def checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total = zlib.crc32(block, total)
    return total


def snapshot_of(job: Job) -> Job:
    """The job with the data folder of its Iceberg table for an output, if PyIceberg lists just the files there."""
    data = Path(job.output, "data")
    if sorted(map(Path, output(*python("iceberg", job, "files")).splitlines())) != visible_files(data):
        raise Failed(f"the snapshot does not list the files in {data}")
    return replace(job, output=str(data), key="")  # the key is in the files


class Workspace:
    def __init__(self, cache: Path, scratch: Path, rows: int) -> None:
        self.cache, self.scratch, self.rows = cache, scratch, rows
        self.programs: dict[str, Path] = {}  # by Go package
        self.cluster_flags: tuple[str, ...] = ()
        self.cluster_env: dict[str, str] = {}
        self.relay: subprocess.Popen[bytes] | None = None
        self.uploaded: set[str] = set()
        self.checked: set[tuple[object, ...]] = set()

    def program(self, package: str) -> Path:
        if package not in self.programs:
            path = self.scratch / (Path(package).name or "orcfan")
            output("go", "build", "-trimpath", "-o", path, package, env={"CGO_ENABLED": "0"})
            self.programs[package] = path
        return self.programs[package]

    def count(self, table: Input) -> int:
        return table.rows or max(1, round(self.rows * table.scale))

    def input(self, table: Input) -> Path:
        """A folder with the table's files in data/, its schema and its digest. It is kept between runs."""
        version = sum(map(checksum, (ROOT / "bench/generate").glob("*.go")))
        name = f"{table.shape}-{self.count(table)}-{table.format}-{table.files}-{table.apps}-{table.hot}"
        folder = self.cache / f"inputs-{version:x}" / name
        if not folder.exists():
            print(f"making {folder}", file=sys.stderr)
            fresh = folder.with_name(f"{name}.{os.getpid()}")
            fresh.mkdir(parents=True)
            try:
                self.make(table, fresh)
                if not folder.exists():
                    fresh.rename(folder)
            finally:
                shutil.rmtree(fresh, ignore_errors=True)
        return folder

    def make(self, table: Input, folder: Path) -> None:
        if table.format in (*COMPRESSORS, "orc", "arrow", "parquet", "avro", "sequence"):
            text = replace(table, format="text")
            source = self.input(text)
            for name in ("schema", "digest"):
                shutil.copy(source / name, folder)
            if table.format == "avro":  # which has no narrower integer
                (folder / "schema").write_text((source / "schema").read_text().replace("smallint", "int"))
            if table.format in COMPRESSORS:
                shutil.copytree(source / "data", folder / "data")
                output(compressor(table.format), *visible_files(folder / "data"))
            else:
                job = replace(self.job(Run(input=text)), output=str(folder / "data"))
                output(*python("peers", job, "convert", table.format))
            return
        schema = self.generate(table, folder / "data")
        (folder / "schema").write_text(schema)
        job = Job(schema, table.format, str(folder / "data"), "", "biz_type", "", "")
        if table.shape != "feed":
            (folder / "digest").write_text(output(*python("check", job, "exact")))
            return
        # Its cases derive columns, so the right rows are those that DuckDB makes of it.
        job = replace(job, output=str(folder / "derived"), codec="zstd", select="derived")
        output(*python("peers", job, "duckdb"))
        written = replace(job, input=job.output, schema=output_schema(job))
        (folder / "digest").write_text(output(*python("check", written, "cast")))
        shutil.rmtree(job.output)

    def generate(self, table: Input, folder: Path) -> str:
        """Writes a table as text, and returns its schema."""
        if table.shape in REAL_KEYS:
            return output(sys.executable, "-m", "bench.real", table.shape, str(self.count(table)), folder)
        flags = {"shape": table.shape, "format": table.format, "files": table.files, "apps": table.apps}
        flags |= {"rows": self.count(table), "hot": table.hot}
        return output(self.program("./bench/generate"), *(f"-{k}={v}" for k, v in flags.items()), folder)

    def job(self, run: Run) -> Job:
        """The run's job on local folders, with its input in the page cache and no output yet."""
        folder, out = self.input(run.input), self.scratch / "out"
        shutil.rmtree(out, ignore_errors=True)
        for path in visible_files(folder / "data"):
            checksum(path)
        format = "text" if run.input.format in COMPRESSORS else run.input.format
        schema = (folder / "schema").read_text()
        return Job(schema, format, str(folder / "data"), str(out), run.key, run.codec, run.sort_by, run.select)

    def check(self, run: Run, job: Job, exact: bool) -> int:
        """Fails unless the job's output holds its input's rows. Returns the output's bytes."""
        if run.iceberg:
            job, exact = snapshot_of(job), False  # it has no smallint
        files = visible_files(Path(job.output))
        seen = (run, *((path.parent.name, checksum(path)) for path in files))
        if seen not in self.checked:  # a repeat often writes the very same bytes
            written = replace(job, input=job.output, format="jsonl" if run.tool == "cat" else job.format)
            written = replace(written, schema=output_schema(job))
            got = output(*python("check", written, "exact" if exact else "cast"))
            want = (self.input(run.input) / "digest").read_text()
            if got != want:
                raise Failed(f"wrong rows: their count and hash are {got}, not {want}")
            self.checked.add(seen)
        return sum(path.stat().st_size for path in files)

    def cluster(self, *flags: str) -> dict[str, str]:
        """The environment of a cluster started with these flags. Only one runs at a time."""
        if flags != self.cluster_flags:
            self.stop_cluster()
            exports = shlex.split(self.control("start", "--full-speed", *flags))
            self.cluster_env = dict(word.split("=", 1) for word in exports if word != "export")
            self.cluster_env["PATH"] = self.cluster_env["PATH"].replace("$PATH", os.environ["PATH"])
            self.cluster_flags = flags
            if FAR_CLUSTER in flags:
                self.start_relay()
        return self.cluster_env

    def daemons(self) -> dict[str, Any]:
        return dict(json.loads((self.scratch / "cluster/cluster.json").read_text())["daemons"])

    def start_relay(self) -> None:
        url, datanode = self.cluster_env["ORCFAN_TEST_HDFS"], " ".join(self.daemons()["datanode1"]["command"])
        ports = re.findall(r"(?://|dfs\.datanode\.address=)localhost:(\d+)", f"{url} {datanode}")
        self.relay = subprocess.Popen([self.program("./bench/relay"), *ports], stdout=subprocess.PIPE)
        if not (self.relay.stdout and self.relay.stdout.readline()):
            raise Failed("the relay did not start")
        self.cluster_env["ORCFAN_TEST_HDFS"] = url.replace("localhost", "127.0.0.2")

    def container_cpu(self) -> float:
        """Waits for all containers to end, and returns the CPU seconds of those that the NodeManagers have run."""
        ticks = 0
        for pid in (daemon["pid"] for name, daemon in self.daemons().items() if name.startswith("nodemanager")):
            while str(pid) in (stat[PARENT] for stat in map(process_stat, Path("/proc").glob("[0-9]*")) if stat):
                time.sleep(0.5)
            ticks += sum(map(int, process_stat(Path(f"/proc/{pid}"))[CHILDREN_CPU]))
        return ticks / os.sysconf("SC_CLK_TCK")

    def stop_cluster(self) -> None:
        if self.relay:
            self.relay.kill()
            self.relay.communicate()
            self.relay = None
        if (self.scratch / "cluster").exists():
            self.control("stop")
        self.cluster_flags, self.cluster_env, self.uploaded = (), {}, set()

    def control(self, *arguments: str) -> str:
        return output(ROOT / "scripts/cluster", *arguments, env={"ORCFAN_CLUSTER_DIR": str(self.scratch / "cluster")})

    def dfs(self, *arguments: str) -> None:
        output("hdfs", "dfs", *arguments, env=self.cluster_env)

    def on_hdfs(self, job: Job) -> Job:
        """The same job on the running cluster."""
        top, name = self.cluster_env["ORCFAN_TEST_HDFS"], Path(job.input).parent.name
        if name not in self.uploaded:
            self.dfs("-put", job.input, f"{top}/{name}")
            self.uploaded.add(name)
        self.dfs("-rm", "-r", "-f", "-skipTrash", f"{top}/out")
        return replace(job, input=f"{top}/{name}", output=f"{top}/out")
