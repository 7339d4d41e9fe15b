"""Runs a JSON list of statements from standard input in Spark, and prints each one's rows as JSON."""

import json
import sys

from pyspark.sql import SparkSession

session = (
    SparkSession.builder.master("local[2]")
    .config("spark.sql.shuffle.partitions", 2)
    .config("spark.ui.enabled", "false")
    .config("spark.ui.showConsoleProgress", "false")
    .config("spark.driver.extraJavaOptions", "-XX:+UseSerialGC -XX:TieredStopAtLevel=1")
    .getOrCreate()
)
session.sparkContext.setLogLevel("OFF")
results = []
for statement in json.load(sys.stdin):
    try:
        results.append(session.sql(statement).collect())
    except Exception as error:
        raise SystemExit(f"{statement}\n{str(error)[:4000]}") from error
json.dump(results, sys.stdout, default=str)
session.stop()
