"""Prints the number of rows in a job's input folder and a hash of them, whatever their order.

    python -m bench.check exact|cast JOB

An output holds its input's rows when both print the same. Files are read by Apache's C++ readers.
A key's value is taken from the name of its folder. With "cast" a column may have another type
that holds the same values, since some peers lack a type.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from .job import NULL_KEY, Job
from .tables import arrow_schema, read_batches


def file_rows(job: Job, schema: pa.Schema, path: str, exact: bool) -> Iterator[pa.RecordBatch]:
    name, _, value = Path(path).parent.name.partition("=")
    previous = None  # the last value of the column that sorts the file
    for batch in read_batches(job, path):
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        if name == job.key:
            key = pa.scalar(None if value == NULL_KEY else unquote(value), pa.string())
            columns[name] = pa.repeat(key.cast(schema.field(name).type), len(batch))
        if columns.keys() != set(schema.names):
            sys.exit(f"{path} has the columns {', '.join(columns)}")
        if exact and (wrong := [field.name for field in schema if columns[field.name].type != field.type]):
            sys.exit(f"{path} has the wrong type in {', '.join(wrong)}")
        if job.sort_by:
            column = columns[job.sort_by] if previous is None else pa.concat_arrays([previous, columns[job.sort_by]])
            if pc.any(pc.less(column[1:], column[:-1])).as_py():
                sys.exit(f"{path} is not sorted by {job.sort_by}")
            previous = column[-1:]
        yield pa.record_batch([columns[field.name].cast(field.type) for field in schema], schema=schema)


def digest(job: Job, exact: bool) -> str:
    schema, rows, total = arrow_schema(job), 0, 0
    hashes = f"sum(hash({', '.join(schema.names)}))"
    batches = (batch for path in job.files() for batch in file_rows(job, schema, path, exact))
    while held := take(batches, 256 << 20):
        table = pa.Table.from_batches(held)
        rows += len(table)
        total += duckdb.from_arrow(table).aggregate(hashes).fetchall()[0][0] or 0
    return f"{rows} {total:x}"


def take(batches: Iterator[pa.RecordBatch], size: int) -> list[pa.RecordBatch]:
    taken = []
    while size > 0 and (batch := next(batches, None)) is not None:
        taken.append(batch)
        size -= batch.get_total_buffer_size()
    return taken


if __name__ == "__main__":
    print(digest(Job.from_arguments(), exact=sys.argv[1] == "exact"))
