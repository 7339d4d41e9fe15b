package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"orcfan/storage"
)

const (
	heartbeatEvery = 30 * time.Second
	// deadAfter is the silence after which a job on another machine is swept.
	// It leaves room for the five minutes that Kerberos lets clocks differ by.
	deadAfter = 15 * time.Minute
)

// Recovery says what Recover or Undo found to do. Each list holds job ids.
type Recovery struct {
	// Finished are the interrupted commits that are now complete.
	Finished []string `json:"finished"`
	// Undone are those that were reversed or refused, and published nothing.
	Undone []string `json:"undone"`
	// Swept are the dead jobs whose staging was deleted.
	Swept []string `json:"swept"`
	// Running are the jobs that were left alone.
	Running []string `json:"running"`
}

// Recover finishes a commit that is under way, whether or not its process is
// alive, and sweeps away dead jobs. It is safe at any time.
func (t *Table) Recover(ctx context.Context) (*Recovery, error) { return t.recover(ctx, false) }

// Undo is Recover, but reverses the commit unless its last move has been made.
func (t *Table) Undo(ctx context.Context) (*Recovery, error) {
	if err := unlessMissing(t.checkUndo(ctx)); err != nil {
		return nil, err
	}
	return t.recover(ctx, true)
}

// checkUndo refuses to take back a folder that another tool has written to since.
func (t *Table) checkUndo(ctx context.Context) error {
	id, err := t.Committing(ctx)
	if id == "" {
		return err
	}
	p, err := t.readPlan(ctx, id)
	if err != nil {
		return err
	}
	for _, s := range p.Steps {
		for _, rel := range s.In {
			waiting, err := t.exists(ctx, under(t.committing(id, treeDir), cmp.Or(s.Witness, rel)))
			if err == nil && !waiting && s.Joined == nil && !strings.Contains(rel, id) {
				err = storage.Walk(ctx, t.fs, t.at(rel), func(name string, info storage.Info) error {
					if info.IsDir() || strings.Contains(info.Name, id) {
						return nil
					}
					return refuse("undoing job %s would delete %s, which it did not write; move that file away first", id, t.url(under(rel, name)))
				})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *Table) recover(ctx context.Context, undo bool) (*Recovery, error) {
	r := &Recovery{[]string{}, []string{}, []string{}, []string{}}
	_, exists, err := t.stat(ctx)
	if err != nil {
		return nil, err
	}
	if exists {
		settled, err := t.settleAll(ctx, undo)
		if err != nil {
			return nil, err
		}
		for _, id := range settled {
			book, err := t.readLedger(ctx, nil)
			if err != nil {
				return nil, err
			}
			if book.last(func(job *entry) bool { return job.id == id }) != nil {
				r.Finished = append(r.Finished, id)
				t.note("finished the commit of job " + id)
			} else {
				r.Undone = append(r.Undone, id)
				t.note("job " + id + " was taken out of its commit, and published nothing")
			}
		}
		t.sweep(ctx, t.work(""), r)
	}
	if found, _ := t.exists(ctx, t.beside()); found {
		t.sweep(ctx, t.beside(), r)
		t.removeBeside(ctx)
	}
	return r, ctx.Err()
}

// sweep clears a work folder of dead jobs and trash. What it cannot clear, such
// as another user's, stands in nobody's way.
func (t *Table) sweep(ctx context.Context, work string, r *Recovery) {
	trash, _ := t.list(ctx, under(work, trashDir))
	for _, entry := range trash {
		t.destroy(ctx, under(work, trashDir)+"/"+entry.Name)
	}
	slots, _ := t.list(ctx, under(work, jobsDir))
	for _, slot := range slots {
		id, owner, _ := strings.Cut(slot.Name, "@")
		name, beat := under(work, jobsDir)+"/"+slot.Name, slot.ModTime
		job, exists, err := t.lookUp(ctx, under(name, id))
		if exists {
			beat = job.ModTime
		}
		if err != nil || !hasExited(owner) && t.now().Sub(beat) < deadAfter {
			r.Running = append(r.Running, id)
		} else if t.discard(ctx, work, name) == nil {
			r.Swept = append(r.Swept, id)
			t.note("swept away the staged files of dead job " + id)
		}
	}
}

// discard fences a folder, by moving it to the trash of its work folder, and
// then deletes it. It fails only if the folder may still be where it was.
func (t *Table) discard(ctx context.Context, work, name string) error {
	trashed := under(work, trashDir) + "/" + path.Base(name)
	err := t.move(ctx, name, trashed)
	for try := 0; errors.Is(err, fs.ErrNotExist) && try < tries; try++ { // beside a table, the trash comes and goes
		if err = unlessMissing(t.mkdir(ctx, under(work, trashDir))); err == nil {
			err = t.move(ctx, name, trashed)
		}
	}
	if err == nil {
		t.destroy(ctx, trashed)
	}
	return err
}

// destroy deletes an entry of the trash. The data that a done job replaced goes
// to the user's own trash, where there is one.
func (t *Table) destroy(ctx context.Context, name string) {
	if strings.HasSuffix(name, doneSuffix) {
		var kept string
		err := t.retry(ctx, func() (err error) {
			kept, err = t.fs.Trash(ctx, name+"/"+planDir+"/"+oldDir, t.dir)
			return err
		})
		if err != nil {
			t.note(fmt.Sprintf("replaced data is left in %s: %v", t.fs.URL(name), err))
			return
		}
		if kept != "" {
			t.note("the replaced data is in " + t.fs.URL(kept))
		}
	}
	t.removeAll(ctx, name)
}

// removeBeside removes the work folder beside the table, if it is empty.
func (t *Table) removeBeside(ctx context.Context) {
	for _, name := range []string{under(t.beside(), jobsDir), under(t.beside(), trashDir), t.beside()} {
		if unlessMissing(t.retry(ctx, func() error { return t.fs.Remove(ctx, name) })) != nil {
			return
		}
	}
}

// slotName names the folder around a job's, after the process that owns it, so
// that a rerun on the same machine need not wait to know that the job is dead.
func slotName(id string) string { return id + "@" + machine() + strconv.Itoa(os.Getpid()) }

// machine is the same for processes that can see each other's ids.
var machine = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return digest(host, string(boot), namespace)[:12] + "-"
})

func hasExited(owner string) bool {
	number, here := strings.CutPrefix(owner, machine())
	pid, err := strconv.Atoi(number)
	return here && err == nil && pid > 0 && syscall.Kill(pid, 0) == syscall.ESRCH
}
