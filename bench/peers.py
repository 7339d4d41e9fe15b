"""Runs a job with a peer, tuned as its users would, and prints the job's own seconds.

    python -m bench.peers PEER JOB

The peer's start-up is left out of that time.
"""

import contextlib
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from .job import NULL_KEY, Job
from .process import ROOT, output
from .selects import select_list

CORES = os.cpu_count() or 1


@contextlib.contextmanager
def timed() -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(time.perf_counter() - start, flush=True)


class WithoutPandas:
    """Hides pandas, which chdb brings along: pyarrow would spend a small job's time importing it."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def pyarrow(job: Job) -> None:
    """Apache's C++ readers and ORC writer, with a thread for each core."""
    sys.meta_path.insert(0, WithoutPandas())
    import pyarrow as pa
    import pyarrow.acero
    import pyarrow.csv
    import pyarrow.dataset
    import pyarrow.json
    import pyarrow.orc

    from .tables import read_table, write_orc

    def write(key: Any, rows: Any) -> None:
        folder = Path(job.output, f"{job.key}={key.as_py() if key.is_valid else NULL_KEY}")
        folder.mkdir(parents=True)
        part = table.take(rows.values)
        write_orc(part.sort_by(job.sort_by) if job.sort_by else part, f"{folder}/part-0.orc", job.codec)

    with timed(), ThreadPoolExecutor(CORES) as pool:
        table = read_table(job).combine_chunks()
        keys = pa.table({"key": table[job.key], "row": pa.arange(0, len(table))})
        groups = keys.group_by("key", use_threads=False).aggregate([("row", "list")])
        table = table.drop_columns(job.key)
        list(pool.map(write, groups["key"], groups["row_list"]))


def duckdb(job: Job) -> None:
    """Writes Parquet, having no ORC writer. It shows what a tuned native engine reaches."""
    import duckdb as db

    connection = db.connect(config={"preserve_insertion_order": False})
    connection.execute("set partitioned_write_max_open_files = 100000; set enable_progress_bar = false")
    if job.format == "jsonl":
        fields = job.schema.replace("<", "(").replace(">", ")").replace(":", " ")
        columns = {name: str(kind) for name, kind in connection.sqltype(fields).children}
        rows = f"read_json($files, format = 'newline_delimited', columns = {columns})"
    else:
        rows = f"""read_csv($files, delim = '\x01', quote = '', header = false, nullstr = '\\N',
                            auto_detect = false, columns = {job.flat_columns()})"""
    with timed():
        connection.execute(
            f"""copy (select {select_list(job, duckdb=True)} from {rows})
                to {literal(job.output)}
                (format parquet, partition_by ({job.key}), compression {job.codec.replace("zlib", "gzip")})""",
            {"files": job.files()},
        )


CLICKHOUSE_TYPES = {
    "tinyint": "Int8",
    "smallint": "Int16",
    "int": "Int32",
    "bigint": "Int64",
    "float": "Float32",
    "double": "Float64",
    "boolean": "Bool",
    "string": "String",
    "date": "Date32",
    "timestamp": "DateTime64(3, 'UTC')",
}


def clickhouse(job: Job) -> None:
    """Ordering the rows by key first, or larger blocks, make it no faster."""
    from chdb import session

    structure = ", ".join(f"{n} Nullable({CLICKHOUSE_TYPES.get(t, t)})" for n, t in job.flat_columns().items())
    engine = session.Session()
    engine.query(
        f"""set format_csv_delimiter = '\x01', input_format_csv_detect_header = 0, precise_float_parsing = 1,
            input_format_csv_trim_whitespaces = 0, format_csv_allow_double_quotes = 0,
            output_format_orc_compression_method = '{job.codec}', output_format_orc_dictionary_key_size_threshold = 0.8,
            input_format_csv_empty_as_default = 0, output_format_orc_writer_time_zone_name = 'UTC'"""
    )
    with timed():
        engine.query(
            f"""insert into function file({literal(f"{job.output}/{job.key}={{_partition_id}}/part-0.orc")}, ORC)
                partition by ifNull(toString({job.key}), '{NULL_KEY}')
                select * from file({literal(job.input + "/*.txt")}, CSV, {literal(structure)})"""
        )


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def spark_session(format: str = "", settings: dict[str, str] | None = None) -> Any:
    """A session that can read and write a format."""
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    from pyspark.sql import SparkSession

    builder = (
        SparkSession.builder.master(f"local[{CORES}]")
        .config("spark.driver.memory", "6g")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.sql.shuffle.partitions", 4 * CORES)
        .config("spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version", "2")
        .config(map=dict(settings or {}))
    )
    if format == "avro":
        jars = Path(output(ROOT / "scripts/tools", "spark-avro"))
        builder.config("spark.driver.extraClassPath", str(next(jars.glob("spark-avro*.jar"))))
    if format == "sequence":  # through Hive's text parser, with a metastore in memory
        builder.enableHiveSupport().config(
            "spark.hadoop.javax.jdo.option.ConnectionURL", "jdbc:derby:memory:a;create=true"
        )
        builder.config("spark.driver.extraJavaOptions", "-Dderby.stream.error.file=/dev/null")
        builder.config("spark.sql.warehouse.dir", tempfile.gettempdir())
    session = builder.getOrCreate()
    session.sparkContext.setLogLevel("ERROR")
    return session


def spark_columns(job: Job) -> str:
    return ", ".join(f"{name} {kind}" for name, kind in job.flat_columns().items())


def spark_read(session: Any, job: Job) -> Any:
    if job.format == "sequence":
        return session.table("sequence")
    if job.format == "text":
        return session.read.csv(job.input, schema=spark_columns(job), sep="\x01", quote="", nullValue="\\N")
    if job.format == "jsonl":
        return session.read.json(job.input, schema=job.schema.removeprefix("struct<")[:-1].replace(":", " "))
    return session.read.format(job.format).load(job.input)


def spark_write(session: Any, job: Job) -> None:
    """Writes one file for each key, or with no key one in all."""
    rows = spark_read(session, job)
    if job.select:
        rows = session.sql(f"select {select_list(job)} from {{rows}}", rows=rows)
    writer = rows.repartition(job.key).write.partitionBy(job.key) if job.key else rows.coalesce(1).write
    writer.option("compression", job.codec).orc(job.output)


def spark(job: Job) -> None:
    session = spark_session(job.format)
    if job.format == "sequence":
        session.sql(
            f"create table sequence ({spark_columns(job)}) stored as sequencefile location {literal(job.input)}"
        )
    with timed():
        spark_write(session, job)
    stop_spark(session)


def stop_spark(session: Any) -> None:
    """Waits for the JVM, so that its memory counts as this process's."""
    gateway: Any = session.sparkContext._gateway
    session.stop()
    gateway.proc.communicate()


def cpp_write(job: Job) -> None:
    """Apache's C++ writer alone, from Arrow in memory to one file."""
    import pyarrow as pa

    from .tables import write_orc

    table = pa.ipc.open_stream(job.files()[0]).read_all()
    os.mkdir(job.output)
    with timed():
        write_orc(table, f"{job.output}/all.orc", job.codec)


def cpp_read(job: Job) -> None:
    """Apache's C++ reader alone, from one file to Arrow, a stripe at a time. Saves what it read, untimed."""
    import pyarrow.orc  # noqa: F401

    from .tables import read_batches

    with timed():
        for _ in read_batches(job, job.files()[0]):
            pass
    convert(job, "arrow")


def convert(job: Job, to: str) -> None:
    """Saves each input file as an Arrow, ORC or Parquet file."""
    import pyarrow as pa
    import pyarrow.parquet

    from .tables import read_batches, write_orc

    os.mkdir(job.output)
    for path in job.files():
        table, name = pa.Table.from_batches(read_batches(job, path)), f"{job.output}/{Path(path).stem}.{to}"
        if to == "orc":
            write_orc(table, name, job.codec)
        elif to == "parquet":
            pyarrow.parquet.write_table(table, name)
        else:
            with pa.ipc.new_stream(name, table.schema) as stream:
                stream.write_table(table)


def convert_with_spark(job: Job, to: str) -> None:
    """Saves the input as one Avro file or SequenceFile, in blocks of snappy."""
    session = spark_session(to)
    rows = spark_read(session, job).coalesce(1)
    if to == "avro":
        rows.write.format(to).save(job.output)
        return
    compress = "mapreduce.output.fileoutputformat.compress"
    session.conf.set("hive.exec.compress.output", "true")
    session.conf.set(f"{compress}.type", "BLOCK")
    session.conf.set(f"{compress}.codec", "org.apache.hadoop.io.compress.SnappyCodec")
    rows.createTempView("source")
    session.sql(f"insert overwrite directory {literal(job.output)} stored as sequencefile select * from source")


if __name__ == "__main__":
    if sys.argv[1] == "convert":
        (convert_with_spark if sys.argv[2] in ("avro", "sequence") else convert)(Job.from_arguments(), to=sys.argv[2])
    else:
        peers = (pyarrow, duckdb, clickhouse, spark, cpp_write, cpp_read)
        {peer.__name__: peer for peer in peers}[sys.argv[1]](Job.from_arguments())
