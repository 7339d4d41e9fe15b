package cli

import (
	"slices"

	"github.com/urfave/cli/v2"

	"orcfan/commit"
	"orcfan/job"
)

func compactCommand() *cli.Command {
	// These mean something else than they do for run.
	own := []cli.Flag{
		listFlag(ownFlags, "partition", "`NAME=VALUE` compact only this folder; repeatable"),
		valueFlag(ownFlags, "where", "`CONDITION` compact only the partitions whose keys meet it"),
		valueFlag(ownFlags, "compression", "`CODEC` as for run (default: that of the latest old file)"),
		switchFlag(ownFlags, "dry-run", "print what would be rewritten; change nothing"),
	}
	shared := slices.DeleteFunc(flagsFor("compact"), func(flag cli.Flag) bool {
		return slices.ContainsFunc(own, func(o cli.Flag) bool { return o.Names()[0] == flag.Names()[0] })
	})
	return &cli.Command{
		Name:      "compact",
		Usage:     "Join each partition's small files",
		ArgsUsage: "OUT",
		Description: "Rewrites each partition's small ORC files as one, through the same commit as run. " +
			"It replaces only the files that it read, so an append that lands meanwhile is kept.",
		UsageText: "orcfan compact hdfs:///warehouse/events\n" +
			"orcfan compact --where \"dt < '2024-03-01'\" --dry-run hdfs:///warehouse/events\n" +
			"orcfan compact --partition dt=20240301 --sort-by user_id hdfs:///warehouse/events",
		Flags:  withCommonFlags(slices.Concat(own, shared)...),
		Action: compact,
	}
}

func compact(c *cli.Context) error {
	spec, err := specForTable(c)
	if err != nil {
		return err
	}
	if c.Bool("dry-run") {
		return previewChange(c, spec, commit.Compact, job.DryRunCompact)
	}
	return runJob(c, spec, job.Compact)
}
