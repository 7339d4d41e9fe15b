"""Runs a JSON list of jobs with Apache's C++ ORC, as pyarrow carries it.

Each job reads the ORC file "path" and writes it to "arrow" as an Arrow stream,
or else its error to "error". With "copy", the table is also written to that
ORC file, with the writer's "options".
"""

import json
import sys
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import orc


def run(job: dict[str, Any]) -> None:
    table = orc.read_table(job["path"])
    with pa.ipc.new_stream(job["arrow"], table.schema) as stream:
        stream.write_table(table)
    if job["copy"]:
        orc.write_table(table, job["copy"], **job["options"])


def main() -> None:
    for job in json.loads(Path(sys.argv[1]).read_text()):
        try:
            run(job)
        except (pa.ArrowException, OSError) as error:
            Path(job["error"]).write_text(str(error))


if __name__ == "__main__":
    main()
