"""Times Trino reading every value of a table."""

import json
import time
import urllib.request
import uuid
from typing import Any

from .job import Job
from .peers import literal
from .process import Failed

SETTLED = 6  # scans in a row that are no quicker show that the JVM is warm


def query(url: str, sql: str) -> list[list[Any]]:
    headers = {"X-Trino-User": "bench", "X-Trino-Catalog": "hive"}
    request, rows = urllib.request.Request(f"{url}/v1/statement", sql.encode(), headers), []
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    while True:
        with opener.open(request) as response:
            page = json.load(response)
        if "error" in page:
            raise Failed(f"Trino: {page['error']['message']}")
        rows += page.get("data", [])
        if "nextUri" not in page:
            return rows
        request = urllib.request.Request(page["nextUri"], headers=headers)


def scan(url: str, job: Job, rows: int) -> float:
    """Returns the seconds of the quickest scan of the job's output."""
    columns = {name: kind.replace("string", "varchar") for name, kind in job.flat_columns().items()}
    columns[job.key] = columns.pop(job.key)  # Trino wants it last
    schema = f"s{uuid.uuid4().hex}"
    query(url, f"create schema {schema}")
    query(
        url,
        f"""create table {schema}.t ({", ".join(f"{name} {kind}" for name, kind in columns.items())})
            with (format = 'ORC', partitioned_by = array['{job.key}'],
                  external_location = {literal(f"file://{job.output}")})""",
    )
    query(url, f"call system.sync_partition_metadata('{schema}', 't', 'ADD')")
    times: list[float] = []
    while len(times) <= SETTLED or min(times) in times[-SETTLED:]:
        start = time.perf_counter()
        [[count, *_]] = query(url, f"select count(*), {', '.join(f'max({name})' for name in columns)} from {schema}.t")
        times.append(time.perf_counter() - start)
        if count != rows:
            raise Failed(f"Trino counts {count} rows of {rows}")
    return min(times)
