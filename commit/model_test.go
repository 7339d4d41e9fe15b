package commit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"time"

	"orcfan/commit/attempt"
	"orcfan/commit/internal/env"
	"orcfan/commit/internal/relpath"
	"orcfan/storage"
	"orcfan/storage/memfs"
)

const out = "/w/out"

var (
	background = context.Background()
	testStart  = time.Now()
)

// command is a job as a scheduler would run it, again and again.
type command struct {
	mode      Mode
	method    Method
	partition string
	// keys are the folders below the partition that it writes to.
	keys    []string
	inputs  []string
	rolled  bool
	rejects bool
	// filtersAll is set if the inputs have rows though the job writes none.
	filtersAll bool
	// undoes is the input whose first job an undo takes back.
	undoes string
	// exchanges asks for a model that does.
	exchanges bool
}

// run is one job that a command began.
type run struct {
	*command
	inputs   []string
	files    []string
	replaces []string
	// undone is the run that an undo takes back.
	undone   *run
	isUndone bool
}

// model is a table, what it ought to hold, and the first broken promise. It
// learns of commits by watching the file system, and shares no logic with the
// planner.
type model struct {
	files  *memfs.FS
	random *rand.Rand
	runs   map[string]*run
	// want are the paths that the committed jobs leave, and loads how often
	// each input was appended.
	want      map[string]bool
	loads     map[string]int
	committed []string
	// emptyTargets are the partitions of jobs that wrote no file, which may be empty folders.
	emptyTargets []string
	// dropped are the paths that a drop took out.
	dropped map[string]bool
	// failed are the jobs that were reported to have published nothing.
	failed    []string
	violation string
	// exchanges is set for storage that can, as a local disk can and HDFS cannot.
	exchanges bool
	// spawn, if set, runs a rival attempt as a process of its own.
	spawn func(func(*Store))
	// otherWatch, if set, stands in for watch.
	otherWatch memfs.Hook
}

func newModel(seed uint64) *model {
	m := &model{
		files: memfs.New(), random: rand.New(rand.NewPCG(seed, 0)),
		runs: map[string]*run{}, want: map[string]bool{}, loads: map[string]int{}, dropped: map[string]bool{},
	}
	m.files.Mkdir(background, "/w")
	return m
}

func (m *model) failf(format string, args ...any) {
	if m.violation == "" {
		m.violation = fmt.Sprintf(format, args...)
	}
}

// table returns the table as one process sees it: through a hook, one call at a
// time, in a seeded order.
func (m *model) table(hook memfs.Hook) *Store {
	fsys := m.files.With(func(call memfs.Call, apply func() error) error {
		if call.Op == "exchange" && !m.exchanges {
			return errors.ErrUnsupported
		}
		watched := func() error { return m.watch(call, apply) }
		if m.otherWatch != nil {
			watched = func() error { return m.otherWatch(call, apply) }
		}
		if hook == nil {
			return watched()
		}
		return hook(call, watched)
	})
	return newStore(&env.Env{
		FS:     fsys,
		Now:    func() time.Time { return testStart },
		Random: m.random.Uint64,
		Sleep:  func(context.Context, time.Duration) {},
		Each: func(n int, do func(int) error) error {
			for start, i := m.random.IntN(max(n, 1)), 0; i < n; i++ {
				if err := do((start + i) % n); err != nil {
					return err
				}
			}
			return nil
		},
	}, out)
}

// later makes a table take every running job for dead.
func later(t *Store) *Store {
	t.env.Now = func() time.Time { return time.Now().Add(2 * deadAfter) }
	return t
}

func (m *model) source(name string) Source {
	name = "/w/" + name
	if storage.WriteFile(background, m.files, name, []byte(name)) == nil {
		m.files.Sync(background, name)
	}
	info, _ := m.files.Stat(background, name)
	return Source{FS: m.files, Name: name, Info: info}
}

// execute does what `orcfan run` does.
func (m *model) execute(t *Store, c *command) (*Receipt, error) {
	for {
		if receipt, err := m.executeOnce(t, c); !errors.Is(err, ErrConflict) {
			return receipt, err
		}
	}
}

func (m *model) executeOnce(t *Store, c *command) (*Receipt, error) {
	if _, err := t.Recover(background); err != nil {
		return nil, err
	}
	if c.mode == Undo || c.mode == Drop {
		return m.executeRemoval(t, c)
	}
	r := &run{command: c}
	request := Request{Mode: c.mode, Method: c.method, Partition: c.partition, Settings: strings.Join(c.keys, " ")}
	var sources Files
	for _, name := range c.inputs {
		sources = append(sources, m.source(name))
	}
	request.Sources = sources
	folders := make([]string, len(c.keys))
	for i, key := range c.keys {
		folders[i] = path.Join(c.partition, key)
	}
	if c.mode == Compact {
		request.Replaces = map[string]OldFile{}
		folders = slices.DeleteFunc(folders, func(folder string) bool {
			entries, _ := m.files.List(background, relpath.Join(out, folder))
			entries = slices.DeleteFunc(entries, func(e storage.Info) bool { return storage.Hidden(e.Name) })
			for _, entry := range entries {
				request.Replaces[relpath.Join(folder, entry.Name)] = OldFile{Info: entry}
				r.replaces = append(r.replaces, relpath.Join(folder, entry.Name))
			}
			return len(entries) == 0
		})
	}
	load, err := t.Prepare(background, request)
	if err != nil {
		return nil, err
	}
	if load.Done != nil {
		return load.Done, nil
	}
	for _, i := range load.Pending {
		r.inputs = append(r.inputs, c.inputs[i])
	}
	job, err := load.Begin(background)
	if err != nil {
		return nil, err
	}
	defer job.Abort(background)
	m.runs[job.ID()] = r

	var tasks [2][]string
	for i, folder := range folders {
		tasks[i%2] = append(tasks[i%2], relpath.Join(folder, "part-0-"+job.ID()))
		if c.rolled {
			tasks[i%2] = append(tasks[i%2], relpath.Join(folder, "part-1-"+job.ID()))
		}
	}
	r.files = slices.Concat(tasks[:]...)
	var winners []*Manifest
	for i, files := range tasks {
		task := "01"[i : i+1]
		if m.spawn != nil && m.random.IntN(4) == 0 {
			m.spawn(func(t *Store) { runAttempt(attempt.NewStage(t.env, job.dir), task, files, c.rejects) })
		}
		winner, err := runAttempt(job.Stage, task, files, c.rejects)
		if err != nil && !storage.IsPermanent(err) {
			winner, err = runAttempt(job.Stage, task, files, c.rejects)
		}
		if err != nil {
			return nil, err
		}
		winners = append(winners, winner)
	}
	return m.commitJob(job, winners)
}

func (m *model) commitJob(job *Job, winners []*Manifest) (*Receipt, error) {
	var summary Summary
	if m.runs[job.ID()].filtersAll {
		summary.RowsIn, summary.RowsFiltered = 1, 1
	}
	receipt, err := job.Commit(background, winners, summary)
	if err != nil && !errors.Is(err, ErrUnfinished) || err == nil && receipt.JobID != job.ID() {
		m.failed = append(m.failed, job.ID())
	}
	if err == nil && !slices.Contains(m.committed, receipt.JobID) {
		m.failf("job %s is reported as committed, but is not", receipt.JobID)
	}
	return receipt, err
}

// runAttempt writes files that tell it from its rivals, each in two pieces.
func runAttempt(stage *Stage, task string, files []string, rejects bool) (*Manifest, error) {
	a, err := stage.NewAttempt(background, task)
	if err != nil {
		return nil, err
	}
	defer a.Abort(background)
	write := func(w *Writer, err error) error {
		if err != nil {
			return err
		}
		defer w.Abort()
		w.Write([]byte(a.ID()))
		w.Write([]byte("."))
		return w.Finish(1)
	}
	for _, file := range files {
		if err := write(a.Create(background, file, "")); err != nil {
			return nil, err
		}
	}
	if rejects {
		if err := write(a.CreateRejects(background, task)); err != nil {
			return nil, err
		}
	}
	return a.Commit(background, nil)
}

// after returns what the table must hold once a run has committed.
func (m *model) after(r *run) map[string]bool {
	next := maps.Clone(m.want)
	maps.DeleteFunc(next, func(old string, _ bool) bool {
		switch {
		case r.mode == Undo || r.mode == Drop:
			return r.removes(old)
		case len(r.files) == 0 && !r.filtersAll:
			return false
		case r.mode == Replace:
			return strings.HasPrefix(old, r.partition)
		case r.mode == Overwrite:
			return slices.ContainsFunc(r.files, func(file string) bool { return path.Dir(file) == path.Dir(old) })
		}
		return slices.Contains(r.replaces, old)
	})
	for _, file := range r.files {
		next[file] = true
	}
	return next
}

func (m *model) commit(id string) {
	r := m.runs[id]
	for old := range m.want {
		if r.mode == Error && strings.HasPrefix(old, r.partition) {
			m.failf("mode error added to %s", old)
		}
	}
	for _, old := range r.replaces {
		if !m.want[old] {
			m.failf("the rows of %s came back by compaction", old)
		}
	}
	if r.mode == Undo || r.mode == Drop {
		m.commitRemoval(r)
	}
	if len(r.files) == 0 && r.mode.Loads() {
		m.emptyTargets = append(m.emptyTargets, r.partition)
	}
	for _, input := range r.inputs {
		if m.loads[input]++; m.loads[input] > 1 && r.mode == Append {
			m.failf("%s was loaded twice", input)
		}
	}
	m.want, m.committed = m.after(r), append(m.committed, id)
}

func inView(name string) bool {
	rel, inside := strings.CutPrefix(name, out)
	return inside && !strings.Contains(rel, "/.") && !strings.Contains(rel, RejectedDir)
}

// watch checks the promises around each call that could break one.
func (m *model) watch(call memfs.Call, apply func() error) error {
	if (call.Op == "removeall" || call.Op == "trash") && strings.Contains(call.Name, committingDir) || call.Op == "trash" {
		m.checkDeletion(call.Name)
	}
	if err := apply(); err != nil || call.Op == "stat" || call.Op == "list" || call.Op == "open" || call.Op == "read" {
		return err
	}
	switch {
	case call.Op == "rename" && call.To == out:
		m.commit(path.Base(path.Dir(call.Name)))
		m.checkView(true)
	case call.Op == "rename" && strings.HasSuffix(call.Name, receiptFile):
		m.commit(jobInName.FindString(call.To))
		m.checkView(true)
	case call.Op == "rename" && strings.Contains(call.Name, committingDir) && strings.Contains(call.To, "/"+trashDir+"/"):
		m.checkDeletion(call.To)
		m.checkView(true)
	case (call.Op == "rename" || call.Op == "exchange") && (inView(call.Name) || inView(call.To)):
		m.checkView(false)
	case inView(call.Name) && call.Name != out && slices.Contains([]string{"create", "mkdir", "remove", "removeall", "trash"}, call.Op):
		m.failf("%s %s: only a rename may change what readers see", call.Op, call.Name)
	}
	return nil
}

// checkDeletion is promise 3: old data outlives any failure.
func (m *model) checkDeletion(name string) {
	trees := []string{name}
	if !strings.HasSuffix(name, oldDir) {
		trees = []string{path.Join(name, planDir, oldDir), path.Join(name, attempt.TreeDir)}
	}
	for _, tree := range trees {
		storage.Walk(background, m.files, tree, func(rel string, _ storage.Info) error {
			if m.want[rel] {
				m.failf("%s is being deleted, though no committed job replaced it", rel)
			}
			return nil
		})
	}
}

// checkView is promise 2: what a reader sees. A table that is at rest, or a
// folder that has a marker, must hold just what the committed jobs wrote.
func (m *model) checkView(atRest bool) {
	var merging *run
	if entries, _ := m.files.List(background, out+"/"+storage.WorkDir+"/"+committingDir); len(entries) > 0 && !atRest {
		merging = m.runs[jobInName.FindString(entries[0].Name)]
	}
	next := m.want
	if merging != nil {
		next = m.after(merging)
		atRest, _ = storage.Exists(background, m.files, relpath.Join(relpath.Join(out, merging.partition), Marker))
	}
	seen := 0
	var look func(folder string)
	look = func(folder string) {
		entries, _ := m.files.List(background, relpath.Join(out, folder))
		shown, going, coming := 0, false, false
		for _, entry := range entries {
			if storage.Hidden(entry.Name) {
				continue
			}
			rel := relpath.Join(folder, entry.Name)
			if shown++; entry.IsDir() {
				look(rel)
				continue
			}
			if entry.BeingWritten || entry.Size == 0 || !m.want[rel] && (atRest || !next[rel]) {
				m.failf("readers can see %s, which is half-made or not committed", rel)
			}
			seen++
			going, coming = going || !next[rel], coming || !m.want[rel]
		}
		if going && coming {
			m.failf("%s shows old and new rows together", folder)
		}
		mayBeEmpty := folder == "" || slices.Contains(m.emptyTargets, folder) ||
			merging != nil && (merging.mode == Compact || len(merging.files) == 0 && merging.mode.Loads() && folder == merging.partition)
		if shown == 0 && !mayBeEmpty {
			m.failf("readers can see the empty folder %s", folder)
		}
	}
	look("")
	if merging != nil && m.exchanges && merging.mode != Append {
		m.checkWhole(merging, next)
	}
	if (atRest || merging == nil) && seen != len(m.want) {
		m.failf("readers see %d files of a table at rest, not %d", seen, len(m.want))
	}
}

// checkWhole wants each folder that a run replaces all of to show either all
// its old files or all its new ones.
func (m *model) checkWhole(r *run, next map[string]bool) {
	for _, file := range r.files {
		in := func(files map[string]bool) []string {
			return slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return path.Dir(name) != path.Dir(file) })
		}
		isWhole := func(files []string) bool {
			return !slices.ContainsFunc(files, func(name string) bool {
				there, _ := storage.Exists(background, m.files, relpath.Join(out, name))
				return !there
			})
		}
		old := in(m.want)
		if !slices.ContainsFunc(old, func(name string) bool { return next[name] }) && !isWhole(old) && !isWhole(in(next)) {
			m.failf("readers miss rows of %s", path.Dir(file))
		}
	}
}

// checkEnd is promise 1, once every process has ended: the receipts, the files
// and the outcomes that were reported all agree, and nothing else is left.
func (m *model) checkEnd() {
	t := later(m.table(nil))
	if _, err := t.Recover(background); err != nil {
		m.failf("recovery: %v", err)
	}
	m.checkView(true)
	for _, id := range m.failed {
		if slices.Contains(m.committed, id) {
			m.failf("job %s is committed, but was reported as failed", id)
		}
	}
	receipts, err := t.Receipts(background)
	if err != nil || len(receipts) != len(m.committed) {
		m.failf("%d receipts for %d commits: %v", len(receipts), len(m.committed), err)
		return
	}
	live := Live(receipts)
	if len(live) != len(m.want) {
		m.failf("the receipts list %d files, not %d", len(live), len(m.want))
	}
	for i, receipt := range receipts {
		if receipt.Seq != i+1 || receipt.JobID != m.committed[i] {
			m.failf("commit %d was job %s, but its receipt says %d, %s", i+1, m.committed[i], receipt.Seq, receipt.JobID)
		}
		for _, file := range receipt.Rejects {
			live[file.Path] = file
		}
		for _, id := range receipt.RejectsRemoved {
			maps.DeleteFunc(live, func(name string, _ File) bool { return strings.HasPrefix(name, attempt.RejectsDir(id)) })
			if left, _ := storage.Exists(background, m.files, t.at(attempt.RejectsDir(id))); left {
				m.failf("the rejects of job %s are still there", id)
			}
		}
	}
	for _, file := range live {
		data, err := storage.ReadFile(background, m.files, relpath.Join(out, file.Path))
		var sum Checksum
		if sum.Write(data); err != nil || sum.String() != file.Checksum {
			m.failf("%s is not the file that its receipt lists: %v", file.Path, err)
		}
	}
	for _, dir := range []string{t.work(jobsDir), t.work(committingDir), t.work(trashDir), t.besideDir()} {
		if left, _ := m.files.List(background, dir); len(left) > 0 {
			m.failf("%s/%s is left behind", dir, left[0].Name)
		}
	}
}

// rerun runs a command with no faults, as a scheduler's last try.
func (m *model) rerun(c *command) {
	_, err := m.execute(m.table(nil), c)
	if _, refused := errors.AsType[*Refusal](err); refused && (c.mode == Error || c.method == Rename) {
		return // rightly, if another job has been there
	}
	if err != nil && !m.rightlyRefused(c, err) {
		m.failf("the rerun failed: %v", err)
	}
	for _, input := range c.inputs {
		if m.loads[input] == 0 {
			m.failf("%s was never loaded", input)
		}
	}
}
