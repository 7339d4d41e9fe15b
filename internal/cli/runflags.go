package cli

import (
	"slices"

	"github.com/urfave/cli/v2"
)

// runFlags are named as the settings of a job.Spec, which is how specOf finds their fields.
func runFlags() []cli.Flag {
	const output, input, rows, commit, running = "Output", "Input", "Rows", "Commit", "Running"
	return slices.Concat([]cli.Flag{
		valueFlag(output, "output o", "`OUT` the table's folder"),
		listFlag(output, "key k", "`KEY` a column; NAME=COL; or NAME= with date(COL), hour(COL), month(COL) or format(COL,'yyyyMMdd'). Repeat it for nested folders"),
		listFlag(output, "partition", "`NAME=VALUE` a fixed folder above the keys; repeatable"),
		valueFlag(output, "format", "`FORMAT` orc (default), or text to pass the input's lines through unchanged"),
		valueFlag(output, "dir-style", "`STYLE` hive (default) names folders NAME=VALUE; bare, by the value alone"),
		valueFlag(output, "null-key", "`NAME` the folder for null and empty keys (default: __HIVE_DEFAULT_PARTITION__)"),
		valueFlag(output, "max-keys", "`N` stop early past this many keys (default: 100000)"),
	}, fileFlags(output), []cli.Flag{
		valueFlag(input, "schema", "`SCHEMA` 'a int, b string', struct<a:int,b:string> or @FILE (default: the table's, else the input's, else inferred)"),
		valueFlag(input, "input-format", "`FORMAT` text (Hive's), csv, tsv, jsonl or orc (default: by suffix, else orc by its first bytes, else text)"),
		valueFlag(input, "delimiter", "`CHAR` what separates fields, such as ';', '\\t' or '\\001' (default: by format)"),
		valueFlag(input, "escape", "`CHAR` what shields the next byte in Hive text, or a quote in CSV (default: none)"),
		valueFlag(input, "null", "`TEXT` how a null field is written (default: by format)"),
		switchFlag(input, "no-header", "the first line of CSV or TSV is a row"),
		valueFlag(input, "encoding", "`NAME` the text's encoding, such as gbk or windows-1252 (default: UTF-8)"),
		valueFlag(input, "timezone", "`ZONE` what times with an offset are converted to; others stay as written (default: UTC)"),
		valueFlag(input, "date-order", "`ORDER` dmy or mdy, for dates such as 01/02/2024"),

		listFlag(rows, "columns", "`A,B` the columns to keep, in order"),
		valueFlag(rows, "where", "`CONDITION` the rows to keep, as in \"amount > 0 and app in ('a', 'b')\""),
		valueFlag(rows, "bad-rows", "`ACTION` fail (default); reject keeps them in OUT/_rejected; skip only counts them; null does what Hive does"),
		valueFlag(rows, "max-bad-rows", "`LIMIT` fail past this count or share, such as 100 or 0.5%"),

		valueFlag(commit, "mode", "`MODE` when the target holds data: error (default), append, overwrite (only the keys written) or replace (all under --partition, or all of OUT)"),
		switchFlag(commit, "force", "load the files named on the command line even if a receipt shows them as loaded"),
		valueFlag(commit, "load-id", "`ID` name the load, so that a rerun from standard input or with --force is known as one"),
		valueFlag(commit, "commit", "`METHOD` auto (default); rename insists on one atomic rename; merge moves files in under a journal"),
		switchFlag(commit, "no-success-marker", "write no _SUCCESS"),

		valueFlag(running, "job", "`FILE` a YAML file with these settings, and named outputs; flags override it"),
		switchFlag(running, "dry-run", "print the schema, the plan and what would be replaced; write nothing"),
	}, resourceFlags(running), []cli.Flag{
		valueFlag(running, "split-size", "`SIZE` the input that one task reads (default: follows --memory)"),
		valueFlag(running, "engine", "`ENGINE` local (default) or yarn"),
		valueFlag(running, "queue", "`NAME` the YARN queue"),
	})
}

// fileFlags shape the files that run and compact write.
func fileFlags(group string) []cli.Flag {
	return []cli.Flag{
		valueFlag(group, "compression", "`CODEC` zlib (default; none for text), zstd, snappy, lz4 or none. Hive up to 3.1 cannot read zstd"),
		listFlag(group, "sort-by", "`A,B` the order of rows within a key; 'A desc' reverses it"),
		listFlag(group, "bloom", "`A,B` the columns that get a bloom filter"),
		valueFlag(group, "file-size", "`SIZE` where a key's file rolls (default: 1G)"),
	}
}

func resourceFlags(group string) []cli.Flag {
	return []cli.Flag{
		valueFlag(group, "memory", "`SIZE` the process's peak resident size, 128M at least (default: 1G)"),
		valueFlag(group, "workers", "`N` tasks at once (default: the cores)"),
		valueFlag(group, "spill-dir", "`DIR` where rows wait that do not fit in memory (default: the system's temporary folder)"),
		valueFlag(group, "speculate", "`MODE` auto (default) twins stragglers; always races two attempts of every task; off"),
	}
}
