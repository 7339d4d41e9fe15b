// Package job splits records into one file per key, exactly once. It is the
// library's front door, and the command's too: a Spec goes in to Run, and a
// Result with the job's receipt comes out.
//
// A job has three stages. Planning (load.go, plan.go) settles what to read and
// how each output stores it. An engine (local.go, yarn.go) runs the split tasks
// (split.go), which group rows by folder into pieces, and then the write tasks
// (write.go), which turn pieces into files. Package commit publishes those.
package job

import (
	"context"
	"errors"
	"fmt"

	"orcfan/commit"
	"orcfan/speculative"
)

// engine runs a job's tasks, up to but not including the job's commit.
type engine struct {
	// check, if set, refuses a job that the engine cannot run.
	check func(*config) error
	run   func(context.Context, *load, *commit.Stage) (outcome, error)
}

// engines are by name. The default sorts first.
var engines = map[string]engine{
	"local": {run: runLocal},
	"yarn":  {check: checkYARN, run: runYARN},
}

// outcome is what a job's tasks did.
type outcome struct {
	tally     tally
	manifests []*commit.Manifest
	attempts  commit.Attempts
	twins     []speculative.Twin
}

// Run runs a job. A *UsageError is a fault in the Spec. An error that matches
// commit.ErrUnfinished leaves a commit for the next run to finish; after any
// other, nothing was published or removed. The end of ctx stops the job until
// its commit begins.
func Run(ctx context.Context, spec Spec) (*Result, error) {
	d, err := openForLoad(ctx, spec)
	if err != nil {
		return nil, err
	}
	defer d.mounts.Close()
	return d.untilSettled(ctx, d.run)
}

func (d *destination) run(ctx context.Context) (*Result, error) {
	l, err := d.prepare(ctx)
	if err != nil {
		return nil, err
	}
	if l.Done != nil {
		return &Result{Receipt: l.Done, Table: d.Output, Reading: l.reading}, nil
	}
	job, err := l.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer job.Abort(ctx)
	var done outcome
	if !l.source.Empty() {
		if done, err = engines[d.Engine].run(ctx, l, job.Stage); err != nil {
			return nil, err
		}
	}
	d.Progress.begin(Committing, 0)
	winners := done.manifests
	done.manifests = nil // the commit needs their memory once it has gathered them
	receipt, err := job.Commit(ctx, winners, l.summary(ctx, done))
	if err != nil {
		return nil, err
	}
	return &Result{Receipt: receipt, Table: d.Output, Reading: l.reading, Twins: done.twins}, nil
}

// maxRestarts bounds how often other jobs can make this one start again.
const maxRestarts = 20

// untilSettled finishes what dead jobs left, and then tries until no other job gets in the way.
func (d *destination) untilSettled(ctx context.Context, try func(context.Context) (*Result, error)) (*Result, error) {
	for restarts := 0; ; restarts++ {
		d.Progress.begin(Planning, 0)
		if _, err := d.table.Recover(ctx); err != nil {
			return nil, err
		}
		result, err := withRoom(ctx, d.config, try)
		if !errors.Is(err, commit.ErrConflict) || errors.Is(err, commit.ErrUnfinished) {
			return result, err
		}
		if restarts == maxRestarts || d.readsStream {
			return nil, fmt.Errorf("%w; run the job again", err)
		}
		d.Progress.note(fmt.Sprintf("%v; starting again", err))
	}
}
