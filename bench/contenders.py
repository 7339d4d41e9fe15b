"""Runs one side of a case: orcfan, or a peer."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from .cases import Run
from .job import Job
from .process import ROOT, Cost, measure, output
from .selects import select_list
from .workspace import FAR_CLUSTER, Workspace, compressor, python

CLUSTERS = {"hdfs": "--datanodes=1", "far": FAR_CLUSTER, "yarn": "--yarn"}


def perform(space: Workspace, run: Run) -> Cost:
    """Runs a job once, checks its rows and returns what it cost."""
    job, ours = space.job(run), run.tool in OURS
    tool = OURS[run.tool] if ours else PROGRAMS.get(run.tool, peer)
    if run.where == "local":
        space.stop_cluster()
        cost = tool(space, run, job)
    else:
        space.cluster(CLUSTERS[run.where])
        remote = space.on_hdfs(job)
        if run.tool.endswith("put"):
            remote = replace(remote, input=job.input)
        if run.tool.endswith("get"):
            remote = replace(remote, output=job.output)
        before = space.container_cpu()
        cost = tool(space, run, remote)
        if run.where == "yarn":  # the work is done in other processes
            cost = replace(cost, cpu_seconds=space.container_cpu() - before, peak_memory=None)
        if remote.output != job.output:
            space.dfs("-get", "-t", "4", remote.output, job.output)
    size = space.check(run, job, exact=ours)
    if not run.tool.endswith("_read"):
        cost.bytes = size
    return cost


def environment(space: Workspace, run: Run) -> dict[str, str]:
    return {} if run.where == "local" else space.cluster_env


def orcfan(space: Workspace, run: Run, job: Job) -> Cost:
    flags = [f"--schema={job.schema}", f"--key={job.key}", f"--compression={job.codec}", *run.flags]
    if run.iceberg:
        flags.append("--table-format=iceberg")
    if job.sort_by:
        flags.append(f"--sort-by={job.sort_by}")
    if job.select:
        flags.append(f"--select={select_list(job)}")
    if run.where == "yarn":
        words = ["run", "--engine=yarn", *flags, "-o", job.output, job.input]
        cost, printed = measure(space.program("."), *words, env=environment(space, run), messages=True)
        cost.program_cpu_seconds = float(re.findall(r"([\d.]+) s of CPU time", printed)[-1])
        return cost
    return measure(space.program("."), "run", *flags, "-o", job.output, job.input, env=environment(space, run))[0]


def named(space: Workspace, _: Run, job: Job) -> Cost:
    file = space.scratch / "job.yaml"
    file.write_text(json.dumps({"schema": job.schema, "outputs": {"all": {"key": job.key, "compression": job.codec}}}))
    return measure(space.program("."), "run", "--job", file, "-o", job.output, job.input)[0]


def verify(space: Workspace, run: Run, job: Job) -> Cost:
    orcfan(space, run, job)
    return measure(space.program("."), "verify", job.output)[0]


def loads(space: Workspace, _: Run, job: Job) -> Cost:
    """Appends each input file in a job of its own."""
    append = (space.program("."), "run", "--mode=append", f"--schema={job.schema}", f"--key={job.key}")
    costs = [measure(*append, "-o", job.output, file)[0] for file in job.files()]
    return Cost(sum(cost.seconds for cost in costs), sum(cost.cpu_seconds or 0 for cost in costs))


def compact(space: Workspace, run: Run, job: Job) -> Cost:
    loads(space, run, job)
    return measure(space.program("."), "compact", job.output)[0]


def cat(space: Workspace, _: Run, job: Job) -> Cost:
    os.mkdir(job.output)
    with Path(job.output, "all.jsonl").open("wb") as file:
        return measure(space.program("."), "cat", job.input, to=file)[0]


def library(space: Workspace, run: Run, job: Job) -> Cost:
    os.mkdir(job.output)
    action, name = ("write", "all.orc") if run.tool == "library_write" else ("read", "all.arrow")
    _, seconds = measure(space.program("./bench/library"), action, job.files()[0], f"{job.output}/{name}")
    return Cost(float(seconds))


def library_job(space: Workspace, _: Run, job: Job) -> Cost:
    cost, printed = measure(space.program("./bench/scaling"), job.schema, job.key, job.input, job.output)
    cost.remark = printed.strip()
    return cost


def transfer(space: Workspace, run: Run, job: Job) -> Cost:
    return measure(space.program("./bench/transfer"), job.input, job.output, env=environment(space, run))[0]


def dfs(space: Workspace, run: Run, job: Job) -> Cost:
    """hdfs dfs -put or -get, less the time of a command that moves no data."""
    env = environment(space, run)
    start_up = measure("hdfs", "dfs", "-test", "-e", "/", env=env)[0]
    cost = measure("hdfs", "dfs", run.tool.replace("dfs_", "-"), job.input, job.output, env=env)[0]
    cost.seconds -= start_up.seconds
    return cost


def bzip2(_: Workspace, __: Run, job: Job) -> Cost:
    """Only unpacks the input, on one core."""
    os.mkdir(job.output)
    with Path(job.output, "all.txt").open("wb") as file:
        return measure(compressor("bzip2"), "-dc", *job.files(), to=file)[0]


def peer(space: Workspace, run: Run, job: Job) -> Cost:
    command = python("iceberg" if run.iceberg else "peers", job, run.tool)
    cost, printed = measure(*command, env=environment(space, run) | {"TZ": "UTC"})
    if run.tool.startswith("cpp_"):  # the rest of the process only loads and saves
        return Cost(float(printed))
    if not run.whole_process:
        cost.seconds = float(printed.split()[-1])
    return cost


def mapreduce(space: Workspace, run: Run, job: Job) -> Cost:
    """SplitByKey.java, on YARN or with Hadoop's local runner."""
    java, hadoop, orc = map(Path, output(ROOT / "scripts/tools", "java", "hadoop", "orc2").splitlines())
    libraries = [str(jar) for jar in orc.glob("*.jar") if not jar.name.startswith(("hadoop-", "slf4j-"))]
    jar, classes = space.scratch / "SplitByKey.jar", space.scratch / "classes"
    classpath = ":".join([str(jar), *libraries, f"{hadoop}/*"])
    if not jar.exists():
        output(java / "bin/javac", "-proc:none", "-cp", classpath, "-d", classes, ROOT / "bench/SplitByKey.java")
        output(java / "bin/jar", "--create", "--file", jar, "-C", classes, ".")
    env = environment(space, run)
    command: list[str | Path]
    if run.where == "yarn":
        env = env | {"HADOOP_CLASSPATH": ":".join(libraries)}
        command = ["hadoop", "jar", jar, "SplitByKey", "-libjars", ",".join(libraries)]
    else:
        command = [java / "bin/java", "-Xmx6g", "-Duser.timezone=UTC", "-cp", classpath, "SplitByKey"]
        command += [f"-Dhadoop.tmp.dir={space.scratch}/mapreduce"]
    cost, printed = measure(*command, job.schema, job.key, job.codec.upper(), job.input, job.output, env=env)
    if run.where == "local" and not run.whole_process:
        cost.seconds = float(printed)
    return cost


OURS: dict[str, Callable[[Workspace, Run, Job], Cost]] = {
    "orcfan": orcfan,
    "named": named,
    "verify": verify,
    "loads": loads,
    "compact": compact,
    "cat": cat,
    "library_write": library,
    "library_read": library,
    "library_job": library_job,
    "put": transfer,
    "get": transfer,
}
PROGRAMS = {"mapreduce": mapreduce, "dfs_put": dfs, "dfs_get": dfs, "bzip2_read": bzip2}
