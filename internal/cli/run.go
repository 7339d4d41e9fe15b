package cli

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/urfave/cli/v2"

	"orcfan/internal/cli/gc"
	"orcfan/internal/plan"
	"orcfan/job"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "Split the inputs into one file per key, and commit them",
		ArgsUsage: "[FLAGS] {-o OUT | --table DB.NAME} INPUT...",
		Description: "Reads files, folders, globs or - (standard input), and writes one ORC file for each key under OUT. " +
			"The files appear only when all are whole, and running the same command again after any failure gives every row once. " +
			"A path is local, file:///PATH, hdfs://NAMENODE/PATH or hdfs:///PATH. Sizes are binary: 256M is 256 MiB.",
		UsageText: "orcfan run --table logs.events --mode append hdfs:///landing/events/\n" +
			"orcfan run --key 'dt=date(event_time)' --mode append -o out 'landing/*.csv.gz'\n" +
			"orcfan run --schema @events.schema --key biz_type -o hdfs:///warehouse/events logs/\n" +
			"orcfan run --partition dt=20181122 --key app_id --mode replace -o out landing/20181122/\n" +
			"orcfan run --job outputs.yaml logs/",
		Flags:  withCommonFlags(runFlags()...),
		Action: run,
	}
}

func run(c *cli.Context) error {
	spec, err := specOf(c)
	if err != nil {
		return err
	}
	if c.NArg() > 0 {
		spec.Inputs = c.Args().Slice()
	}
	spec.Stdin = c.App.Reader
	if !c.Bool("dry-run") {
		return runJob(c, spec, job.Run)
	}
	spec.Progress = &job.Progress{Note: func(message string) { notef(c, "%s", message) }}
	limitMemory(spec.Memory)
	preview, err := job.DryRun(c.Context, spec)
	if err != nil {
		return err
	}
	return printResult(c, preview, func(w io.Writer) (err error) {
		for _, part := range append([]*job.Preview{preview}, preview.Others...) {
			err = cmp.Or(err, previewOf(spec, part).write(w))
		}
		return err
	})
}

func limitMemory(memory job.Size) {
	gc.Limit(int64(max(plan.MemoryOrDefault(memory), plan.MinMemory)))
}

// runJob shows a job's progress and then its summary.
func runJob(c *cli.Context, spec job.Spec, do func(context.Context, job.Spec) (*job.Result, error)) error {
	spec.Command = recordedCommand(c)
	limitMemory(spec.Memory)
	outliveReaders()
	began := time.Now()
	var stopMeter func()
	spec.Progress, stopMeter = startMeter(c.App.ErrWriter)
	result, err := do(c.Context, spec)
	stopMeter()
	if err != nil {
		return err
	}
	for _, part := range append([]*job.Result{result}, result.Others...) {
		spec.Output = cmp.Or(part.Table, spec.Output, spec.Table)
		summary := summaryOf(spec, part, time.Since(began))
		summary.metastore(part.Metastore)
		// The job has committed, so a failure to say so must not give the exit code of one that has not.
		_ = summary.write(c.App.ErrWriter)
	}
	if c.Bool("json") {
		if err := printJSON(c, result); err != nil {
			notef(c, "orcfan: the job is committed, but its receipt could not be printed: %v", err)
		}
	}
	return nil
}
