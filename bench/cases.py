"""What the benchmark measures, and the targets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Input:
    shape: str = "events"
    format: str = "text"  # or csv, tsv, jsonl, orc, arrow, parquet, avro; or text in gzip, bzip2 or sequence
    scale: float = 1  # its rows as a multiple of --rows
    rows: int = 0  # or a fixed number
    files: int = 1
    apps: int = 2000
    hot: float = 0


@dataclass(frozen=True)
class Run:
    """One side of a case."""

    tool: str = "orcfan"  # a key of contenders.OURS, or a peer
    input: Input = Input()
    key: str = "biz_type"
    codec: str = "zlib"
    sort_by: str = ""
    select: str = ""  # or derived, of the shape feed; or renamed
    flags: tuple[str, ...] = ()  # for orcfan alone
    where: str = "local"  # or hdfs, far (HDFS 2 ms away), yarn
    iceberg: bool = False  # write an Iceberg table, on the local disk
    whole_process: bool = False  # count the peer's start-up too


@dataclass(frozen=True)
class Rival:
    label: str
    run: Run
    target: float = 0  # its time should be at least this multiple of orcfan's


@dataclass(frozen=True)
class Case:
    name: str
    ours: Run
    rivals: tuple[Rival, ...]


def against(name: str, ours: Run, **targets: float) -> Case:
    """The same job, done by peers."""
    return Case(name, ours, tuple(Rival(peer, replace(ours, tool=peer), target) for peer, target in targets.items()))


def beside(name: str, ours: Run, label: str, other: Run, times_at_most: float = 0) -> Case:
    """Two jobs, both done by orcfan."""
    return Case(name, ours, (Rival(f"orcfan, {label}", other, times_at_most and 1 / times_at_most),))


KEYS = {"few": "biz_type", "many": "app_id"}  # 25 and 2,000 values
FLAT_SHAPES = {"events": 1, "integers": 1, "doubles": 1, "prose": 0.25, "wide": 0.25}
REAL_KEYS = {  # the tables of real.py
    "lineitem": {"few": "l_shipmode", "many": "l_shipdate"},
    "store_sales": {"few": "ss_store_sk", "many": "ss_sold_date_sk"},
    "flights": {"few": "carrier", "many": "tailnum"},
    "english": {"few": "letter"},
    "source": {"few": "folder"},
    "logs": {"few": "daemon"},
}
FREE_TEXT = ("prose", "english", "source", "logs")


def tables() -> Iterator[Case]:
    """Hive text to ORC, for each table, number of keys and codec."""
    for shape in (*FLAT_SHAPES, *REAL_KEYS):
        for size, key in REAL_KEYS.get(shape, KEYS).items():
            zlib = Run(input=Input(shape, scale=FLAT_SHAPES.get(shape, 1)), key=key)
            zstd = replace(zlib, codec="zstd")
            if shape in FREE_TEXT:
                yield against(f"zlib/{shape}/{size}", zlib, pyarrow=5, clickhouse=0, spark=0, mapreduce=0)
                yield against(f"zstd/{shape}/{size}", zstd, pyarrow=2, clickhouse=0, duckdb=0)
            else:
                yield against(f"zlib/{shape}/{size}", zlib, pyarrow=8, clickhouse=5, spark=25, mapreduce=3)
                yield against(f"zstd/{shape}/{size}", zstd, pyarrow=5, clickhouse=3, duckdb=3)


def cases() -> Iterator[Case]:
    usual = Run()
    yield from tables()
    small_files = Run(input=Input(files=10_000))
    yield against("zlib/files/few", small_files, pyarrow=8, clickhouse=5, spark=25)

    for format, target in {"csv": 8, "tsv": 8, "jsonl": 6, "gzip": 6}.items():
        yield against(f"input/{format}", Run(input=Input(format=format)), pyarrow=target)
    yield against("input/orc", Run(input=Input(format="orc", files=8), key="app_id"), pyarrow=6, spark=0)
    for size, key in KEYS.items():
        yield against(f"input/parquet/{size}", Run(input=Input(format="parquet"), key=key), pyarrow=6)
    for format in ("avro", "sequence"):
        yield against(f"input/{format}", Run(input=Input(format=format)), spark=10)
    yield against("input/bzip2", Run(input=Input(format="bzip2", scale=0.25)), pyarrow=0, bzip2_read=2)
    yield against("input/nested", Run(input=Input("nested", "jsonl", scale=0.5)), pyarrow=6)
    yield against(
        "select/derived", Run(input=Input("feed", "jsonl"), codec="zstd", select="derived"), duckdb=3, spark=10
    )
    yield beside("select/renamed", Run(select="renamed"), "no --select", usual, 1.03)
    for size, table in {"one": Input(hot=1), "few": Input()}.items():
        yield beside(f"sort/{size}", Run(input=table, sort_by="user_id"), "unsorted", Run(input=table), 2)
    yield beside("sort/many", Run(key="app_id", sort_by="user_id"), "unsorted", Run(key="app_id"), 2)
    yield against("small", Run(input=Input(rows=100_000), whole_process=True), pyarrow=10, mapreduce=10)

    for size, key in KEYS.items():
        run = Run(key=key)
        yield against(f"hdfs/{size}", replace(run, where="hdfs"), spark={"few": 15, "many": 40}[size])
        yield beside(f"memory/{size}", replace(run, flags=("--memory=256M",)), "1G", run, 1.5)
        yield against(f"yarn/{size}", replace(run, input=Input(scale=2.5), where="yarn"), mapreduce=5)
    for size, key in KEYS.items():
        run = Run(key=key, iceberg=True)
        folder = Rival("orcfan, a Hive folder", Run(key=key), 1 / 1.1)
        yield Case(f"iceberg/{size}", run, (folder, Rival("spark", replace(run, tool="spark"), 10)))
    yield against("far/many", Run(key="app_id", where="far"), spark=10)
    yield against("far/write", Run("put", where="far"), dfs_put=1)
    yield against("far/read", Run("get", where="far"), dfs_get=1)

    for shape, scale in FLAT_SHAPES.items():
        write = Run("library_write", Input(shape, "arrow", scale=scale / 4))
        read = Run("library_read", Input(shape, "orc", scale=scale / 4))
        yield against(f"library/write/{shape}", write, cpp_write=2)
        yield against(f"library/read/{shape}", read, cpp_read=1.5)

    for size, key in KEYS.items():
        yield beside(f"library/job/{size}", Run("library_job", key=key), "the command", Run(key=key), 1.1)

    yield beside("scale/rows", Run(input=Input(scale=10)), "a tenth of the rows", usual, 10)
    yield beside("scale/keys", Run(input=Input(apps=20_000), key="app_id"), "a tenth of the keys", Run(key="app_id"))
    yield beside("scale/skew", Run(input=Input(hot=0.95)), "usual skew", usual)
    yield beside("scale/workers", Run(flags=("--workers=64",)), "2 workers", usual, 1.5)
    yield beside("speculate", usual, "off", Run(flags=("--speculate=off",)), 1.03)
    yield beside("named", Run("named"), "unnamed", usual, 1.03)

    yield beside("command/text", Run(codec="none", flags=("--format=text",)), "to ORC", usual)
    yield beside("command/verify", Run("verify"), "run", usual)
    for size, loads in {
        "few": Run("loads", Input(files=10)),
        "many": Run("loads", Input(files=2, apps=22_000, scale=0.25), key="app_id"),
    }.items():
        yield beside(f"command/compact/{size}", replace(loads, tool="compact"), "the loads", loads, 1)
    yield beside("command/cat", Run("cat", Input(format="orc", files=8)), "run", usual)
