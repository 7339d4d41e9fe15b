package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"time"

	"orcfan/storage"
)

// Job is a load under way, in the process that is to commit it.
type Job struct {
	*Stage
	table  *Table
	intent intent
	// pending has, for each of the receipt's inputs, its index in Request.Sources.
	pending []int
	// work is the work folder that the job stages in: the table's, or the one beside it.
	work string
	// parents are the folders above the table that the job had to make, outermost first.
	parents       []string
	stopHeartbeat context.CancelFunc
	ended         bool
}

func (j *Job) slot() string { return path.Dir(j.dir) }

// Begin makes the job's hidden folder. The job must end in Commit or Abort.
func (l *Load) Begin(ctx context.Context) (*Job, error) {
	t := l.table
	now := t.now().UTC()
	// No "_" in the id: engines take a file named like N_N for a bucket.
	id := fmt.Sprintf("%s-%012x", now.Format("20060102T150405"), t.random()>>16)
	j := &Job{Stage: &Stage{store: t.store}, table: t, intent: l.intent, pending: l.Pending, stopHeartbeat: func() {}}
	j.intent.Receipt.JobID, j.intent.Receipt.Started = id, now
	if j.intent.Receipt.Load == "" {
		j.intent.Receipt.Load = digest(id)
	}
	// The work folder beside a new table vanishes whenever another job leaves it empty.
	const setUpTries = 20
	err := j.setUp(ctx, id)
	for try := 1; errors.Is(err, fs.ErrNotExist) && try < setUpTries; try++ {
		err = j.setUp(ctx, id)
	}
	if err != nil {
		j.Abort(ctx)
		return nil, err
	}
	beating, stop := context.WithCancel(ctx)
	j.stopHeartbeat = stop
	go j.heartbeat(beating)
	return j, nil
}

// setUp is the only place where a job makes folders outside its own.
func (j *Job) setUp(ctx context.Context, id string) error {
	t := j.table
	mode, exists, err := t.stat(ctx)
	if err != nil {
		return err
	}
	work := t.work("")
	if exists {
		if err = j.checkTargets(ctx); err == nil {
			err = t.setUp(ctx, mode)
		}
	} else {
		work = t.beside()
		if err = j.makeParents(ctx, path.Dir(t.dir)); err == nil {
			err = t.mkdirs(ctx, work, under(work, jobsDir))
		}
	}
	j.work, j.dir = work, under(work, jobsDir)+"/"+slotName(id)+"/"+id
	if err == nil {
		err = t.mkdirs(ctx, j.slot(), j.dir)
	}
	if err == nil && exists {
		// A partition may be closed to some who can read the table; so are its staged files.
		err = t.chmod(ctx, j.dir, writersOnly(mode))
	}
	if err != nil {
		return err
	}
	return t.mkdir(ctx, under(j.dir, temporaryDir))
}

// writersOnly returns a mode that lets in only those whom this one lets write.
func writersOnly(mode fs.FileMode) fs.FileMode {
	write := mode&0o022 | 0o200
	return write<<1 | write | write>>1
}

// checkTargets finds a target that cannot be written to before the work is done.
func (j *Job) checkTargets(ctx context.Context) error {
	for _, target := range j.intent.targets() {
		err := j.table.checkFolder(ctx, j.table.at(target))
		for errors.Is(err, fs.ErrNotExist) && target != "" {
			target, _ = split(target)
			err = j.table.checkFolder(ctx, j.table.at(target))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *Job) makeParents(ctx context.Context, dir string) error {
	err := j.table.checkFolder(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) && dir != "/" {
		if err = j.makeParents(ctx, path.Dir(dir)); err == nil {
			j.parents = append(j.parents, dir)
			err = j.mkdir(ctx, dir)
		}
	}
	return err
}

// checkFolder turns what no retry cures into a Refusal.
func (t *Table) checkFolder(ctx context.Context, dir string) error {
	return refuseIfPermanent(t.retry(ctx, func() error { return t.fs.CheckFolder(ctx, dir) }))
}

func refuseIfPermanent(err error) error {
	if storage.IsPermanent(err) {
		return refuse("%v", err)
	}
	return err
}

// heartbeat keeps the time of the job's folder fresh, by the file system's clock.
func (j *Job) heartbeat(ctx context.Context) {
	ticker := time.NewTicker(heartbeatEvery)
	defer ticker.Stop()
	for name := under(j.dir, "heartbeat"); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			j.fs.Mkdir(ctx, name)
			j.fs.Remove(ctx, name)
		}
	}
}

// Abort stops the job's attempts from ever committing, and deletes its folder,
// even if ctx has ended. After Commit it does nothing.
func (j *Job) Abort(ctx context.Context) {
	if j.ended {
		return
	}
	ctx, cancel := tidying(ctx)
	defer cancel()
	if err := j.leave(ctx); err != nil {
		j.table.note(fmt.Sprintf("the staged files of job %s are left for the next run to sweep: %v", j.ID(), err))
	}
}

// leave fences the job and clears its staging. Once it has succeeded, the job
// is committing or committed already, or never will be.
func (j *Job) leave(ctx context.Context) error {
	j.ended = true
	j.stopHeartbeat()
	if j.dir == "" {
		return nil
	}
	if err := j.table.discard(ctx, j.work, j.slot()); err != nil {
		return err
	}
	if j.work == j.table.beside() {
		j.table.removeBeside(ctx)
		for i := len(j.parents) - 1; i >= 0; i-- {
			j.fs.Remove(ctx, j.parents[i]) // if nothing has come to be in it
		}
	}
	return nil
}
