package commit_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"orcfan/commit"
	"orcfan/internal/table/iceberg"
	"orcfan/internal/testenv"
	"orcfan/orcwriter"
	"orcfan/schema"
	"orcfan/storage"
	"orcfan/storage/memfs"
)

const tableDir = "/w/out"

var ctx = context.Background()

// order is a job as a scheduler would run it, again and again. An undo is of the table's first job.
type order struct {
	mode  commit.Mode
	keys  []string
	input string
}

// expectation is what one job must do to the table if it commits.
type expectation struct {
	order
	files, removes []string
}

// lake is an Iceberg table, and a check of each version that becomes current.
type lake struct {
	*commit.Simulation
	jobs              map[string]*expectation
	live, everLive    map[string]bool
	committed, failed []string
	loads             map[string]int
	violation         string
	// forgetsClaims takes one of the protocol's supports away.
	forgetsClaims bool
}

func newLake(seed int) *lake {
	l := &lake{jobs: map[string]*expectation{}, live: map[string]bool{}, everLive: map[string]bool{}, loads: map[string]int{}}
	l.Simulation = commit.NewSimulation(seed, func(call memfs.Call, apply func() error) error {
		if l.forgetsClaims && strings.Contains(call.Name, "/claim-") {
			return nil
		}
		err := apply()
		if err == nil && call.Op == "rename" && strings.HasSuffix(call.To, ".metadata.json") {
			l.checkVersion()
		}
		return err
	})
	return l
}

func (l *lake) failf(format string, args ...any) {
	if l.violation == "" {
		l.violation = fmt.Sprintf(format, args...)
	}
}

func (l *lake) read() (*iceberg.Version, map[string]bool) {
	live := map[string]bool{}
	v, err := iceberg.InFolder(l.Files, tableDir).Current(ctx, nil)
	if err == nil {
		err = v.EachFile(ctx, func(f *iceberg.File) error {
			if _, err := l.Files.Stat(ctx, path.Join(tableDir, f.Path)); err != nil || live[f.Path] {
				return fmt.Errorf("%s is listed twice, or is missing: %v", f.Path, err)
			}
			live[f.Path] = true
			return nil
		})
	}
	if err != nil {
		l.failf("a query fails: %v", err)
	}
	return v, live
}

func (l *lake) checkVersion() {
	v, live := l.read()
	want := maps.Clone(l.live)
	for id, job := range l.jobs {
		if v == nil || !v.Has(id) || slices.Contains(l.committed, id) {
			continue
		}
		if l.loads[job.input]++; job.mode == commit.Append && l.loads[job.input] > 1 || job.mode == commit.Error && len(want) > 0 {
			l.failf("job %s loaded %s again, or into a table that held data", id, job.input)
		}
		if job.mode == commit.Compact && slices.ContainsFunc(job.removes, func(old string) bool { return !want[old] }) {
			l.failf("job %s brought rows back by compaction", id)
		}
		maps.DeleteFunc(want, func(old string, _ bool) bool {
			isKey := slices.Contains(job.keys, strings.TrimPrefix(path.Dir(old), "data/k="))
			return job.mode == commit.Replace || slices.Contains(job.removes, old) || isKey && (job.mode == commit.Overwrite || job.mode == commit.Drop)
		})
		for _, file := range job.files {
			want[file] = true
		}
		l.committed = append(l.committed, id)
	}
	for file := range live {
		if strings.Contains(file, "foreign") && !l.everLive[file] {
			want[file] = true
		}
	}
	if !maps.Equal(live, want) {
		l.failf("the table holds %v, want %v", slices.Sorted(maps.Keys(live)), slices.Sorted(maps.Keys(want)))
	}
	l.live = live
	maps.Copy(l.everLive, live)
}

func withCatalog(s *commit.Store) *commit.Store {
	s.Catalog = iceberg.Catalog(func(iceberg.Address) (*iceberg.Table, error) { return iceberg.InFolder(s.FS(), tableDir), nil })
	return s
}

func planFor(fsys storage.FS) (*iceberg.Layout, *iceberg.Target, error) {
	v, err := iceberg.InFolder(fsys, tableDir).Current(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	return v.Plan(iceberg.Job{Columns: schema.StructOf(schema.Field{Name: "k", Type: schema.Of(schema.String)}), Keys: []iceberg.Key{iceberg.KeyOf("k", "k")}})
}

func writeORC(to io.Writer, layout *iceberg.Layout) error {
	file, err := orcwriter.NewFile(to, layout.Columns, orcwriter.Options{Compression: orcwriter.None})
	if err != nil {
		return err
	}
	return file.Close()
}

func (l *lake) prepare(s *commit.Store, job *expectation) (*commit.Load, error) {
	request := commit.Request{Mode: job.mode, Replaces: map[string]commit.OldFile{}, Target: (&iceberg.Target{}).Encode()}
	switch job.mode {
	case commit.Undo:
		job.removes = l.jobs[l.committed[0]].files
		return s.PrepareUndo(ctx, l.committed[0], commit.Origin{})
	case commit.Drop:
		return s.PrepareDrop(ctx, commit.DropRequest{Choose: func(context.Context) ([]commit.Output, []string, error) {
			return nil, []string{"data/k=" + job.keys[0]}, nil
		}})
	case commit.Compact:
		for _, old := range slices.Sorted(maps.Keys(l.live)) {
			if path.Dir(old) == "data/k="+job.keys[0] {
				request.Replaces[old], job.removes = commit.OldFile{}, append(job.removes, old)
			}
		}
	default:
		name := "/w/" + job.input
		storage.WriteFile(ctx, l.Files, name, []byte(name))
		l.Files.Sync(ctx, name, "/w")
		info, _ := l.Files.Stat(ctx, name)
		request.Sources = commit.Files{{FS: l.Files, Name: name, Info: info}}
	}
	return s.Prepare(ctx, request)
}

func (l *lake) runOnce(s *commit.Store, o order) error {
	if _, err := withCatalog(s).Recover(ctx); err != nil {
		return err
	}
	layout, target, err := planFor(s.FS())
	if err != nil {
		return err
	}
	expected := &expectation{order: o}
	load, err := l.prepare(s, expected)
	if err != nil || load.Done != nil {
		return err
	}
	load.SetTarget(target.Encode())
	job, err := load.Begin(ctx)
	if err != nil {
		return err
	}
	defer job.Abort(ctx)
	l.jobs[job.ID()] = expected
	a, err := job.NewAttempt(ctx, "0")
	for i := 0; err == nil && o.mode != commit.Drop && i < len(o.keys); i++ {
		name := "data/k=" + o.keys[i] + "/" + job.ID()
		var w *commit.Writer
		if w, err = a.Create(ctx, name, ""); err == nil {
			if err = writeORC(w, layout); err == nil {
				err = w.Finish(1)
			}
		}
		expected.files = append(expected.files, name)
	}
	if err != nil {
		return err
	}
	winner, err := a.Commit(ctx, nil)
	if err != nil {
		return err
	}
	receipt, err := job.Commit(ctx, []*commit.Manifest{winner}, commit.Summary{})
	if err != nil && !errors.Is(err, commit.ErrUnfinished) || err == nil && receipt.JobID != job.ID() {
		l.failed = append(l.failed, job.ID())
	}
	if err == nil && !slices.Contains(l.committed, receipt.JobID) {
		l.failf("job %s is reported as committed, but is not", receipt.JobID)
	}
	return err
}

func (l *lake) run(s *commit.Store, o order) (err error) {
	for err = commit.ErrConflict; errors.Is(err, commit.ErrConflict) && !errors.Is(err, commit.ErrUnfinished); {
		err = l.runOnce(s, o)
	}
	return err
}

// insert adds a file as another engine does, which takes no turn and knows of no journal.
func (l *lake) insert(s *commit.Store, key string) {
	layout, target, err := planFor(s.FS())
	if err != nil || target.UUID == "" {
		return
	}
	name := fmt.Sprint("data/k=", key, "/foreign-", l.Random.Uint64())
	storage.MkdirAll(ctx, l.Files, path.Dir(path.Join(tableDir, name)))
	w, _ := l.Files.Create(ctx, path.Join(tableDir, name))
	writeORC(w, layout)
	w.Close()
	if v, err := iceberg.InFolder(s.FS(), tableDir).Current(ctx, target); err == nil && v.LastSeq() > 0 {
		keepsProperty := &commit.Receipt{Mode: commit.Append, Seq: v.LastSeq(), JobID: l.committed[v.LastSeq()-1], Files: []commit.File{{Path: name, Rows: 1}}}
		v.Swap(ctx, &commit.Change{Receipt: keepsProperty})
	}
}

// finish runs some orders again with no faults, and checks that all that was reported and recorded agrees with the table.
func (l *lake) finish(orders ...order) string {
	for _, o := range orders {
		err := l.run(l.Store(nil), o)
		if mayBeRefused := o.mode == commit.Error || o.mode == commit.Undo; mayBeRefused && errors.As(err, new(*commit.Refusal)) {
			continue
		}
		if err != nil || o.input != "" && l.loads[o.input] == 0 {
			l.failf("the rerun of %v did not load it: %v", o, err)
		}
	}
	s := withCatalog(l.Store(nil).Later())
	_, err := s.Recover(ctx)
	receipts, _ := s.Receipts(ctx)
	if !slices.EqualFunc(receipts, l.committed, func(r *commit.Receipt, id string) bool { return r.JobID == id }) || err != nil {
		l.failf("there are %d receipts for the commits %v: %v", len(receipts), l.committed, err)
	}
	if slices.ContainsFunc(l.failed, func(id string) bool { return slices.Contains(l.committed, id) }) {
		l.failf("one of %v is committed, but was reported as failed", l.failed)
	}
	if _, live := l.read(); !maps.Equal(live, l.live) {
		l.failf("a version was lost")
	}
	named := maps.Clone(l.everLive)
	storage.Walk(ctx, l.Files, tableDir+"/data", func(rel string, info storage.Info) error {
		if !info.IsDir() && !named["data/"+rel] && !strings.Contains(rel, "foreign") {
			l.failf("%s is left behind", rel)
		}
		delete(named, "data/"+rel)
		return nil
	})
	if len(named) > 0 {
		l.failf("snapshots name %v, which were deleted", named)
	}
	return l.violation
}

var firstOrder = order{commit.Append, []string{"a", "b"}, "first"}

func TestEveryCallOfASnapshotCanFail(t *testing.T) {
	for _, o := range []order{
		{commit.Error, []string{"a", "b"}, "x"}, {commit.Append, []string{"a", "c"}, "x"}, {commit.Overwrite, []string{"a", "c"}, "x"},
		{commit.Replace, []string{"c"}, "x"}, {commit.Compact, []string{"a"}, ""}, {commit.Undo, nil, ""}, {commit.Drop, []string{"a"}, ""},
	} {
		t.Run(string(o.mode), func(t *testing.T) {
			t.Parallel()
			for call, struck := 0, new(true); *struck; call++ {
				for kind := range commit.FaultKinds {
					if !testenv.Long() && call%commit.FaultKinds != kind {
						continue // a short run breaks each call in one way
					}
					l := newLake(call)
					if o.mode != commit.Error {
						l.run(l.Store(nil), firstOrder)
					}
					hook, flag, fatal := commit.FaultAt(kind, call)
					l.run(l.Store(hook), o)
					if struck = flag; fatal {
						l.Files.PowerCut()
						l.forgetUnsynced()
					}
					if call%2 == 0 {
						withCatalog(l.Store(nil)).RollBack(ctx)
					}
					if violation := l.finish(o); violation != "" || !*struck && call < 60 {
						t.Fatalf("fault %d at call %d: %s", kind, call, violation)
					}
				}
			}
		})
	}
}

// forgetUnsynced takes back the last commit if a power cut has, which it may until the commit is reported.
func (l *lake) forgetUnsynced() {
	v, live := l.read()
	if last := len(l.committed) - 1; last >= 0 && v != nil && !v.Has(l.committed[last]) {
		job := l.jobs[l.committed[last]]
		maps.DeleteFunc(l.everLive, func(name string, _ bool) bool { return slices.Contains(job.files, name) })
		l.loads[job.input]--
		l.committed, l.live = l.committed[:last], live
	}
}

// play runs three jobs beside another engine and some recoveries.
func (l *lake) play() string {
	modes := []commit.Mode{commit.Append, commit.Append, commit.Overwrite, commit.Replace, commit.Error}
	if l.Random.IntN(4) > 0 {
		l.run(l.Store(nil), firstOrder)
		modes = append(modes, commit.Compact, commit.Undo, commit.Drop)
	}
	key := func() string { return string(rune('a' + l.Random.IntN(3))) }
	var unfinished []order
	for _, input := range []string{"x", "y", "x"} {
		o := order{modes[l.Random.IntN(len(modes))], []string{key()}, ""}
		if o.mode.Loads() {
			o.input = fmt.Sprint(input, o.mode)
		} else if o.mode == commit.Undo {
			o.keys = nil
		}
		l.Start(l.Random.IntN(200), func(s *commit.Store) {
			if l.run(s, o) != nil {
				unfinished = append(unfinished, o)
			}
		})
		l.Start(l.Random.IntN(400), func(s *commit.Store) { l.insert(s, key()) })
		l.Start(l.Random.IntN(600), func(s *commit.Store) { withCatalog(s).RollBack(ctx) })
	}
	l.Start(l.Random.IntN(400), func(s *commit.Store) { withCatalog(s.Later()).Recover(ctx) })
	l.RunAll()
	return l.finish(unfinished...)
}

func TestSimulationOfSnapshots(t *testing.T) {
	t.Parallel()
	histories := 150
	if testenv.Long() {
		histories = 600
	}
	for seed := range histories {
		if violation := newLake(seed).play(); violation != "" {
			t.Fatalf("history %d: %s", seed, violation)
		}
	}
}

// A process stalls just before its swap, and wakes once its job has been rolled back.
func TestLateSwapNeedsItsClaim(t *testing.T) {
	for _, forgetsClaims := range []bool{false, true} {
		l, o, stalled := newLake(0), order{commit.Append, []string{"a"}, "x"}, false
		l.run(l.Store(nil), firstOrder)
		l.forgetsClaims = forgetsClaims
		l.run(l.Store(func(call memfs.Call, apply func() error) error {
			if strings.HasSuffix(call.To, ".metadata.json") && !stalled {
				stalled = true
				withCatalog(l.Store(nil)).RollBack(ctx)
			}
			return apply()
		}), o)
		if violation := l.finish(o); (violation != "") != forgetsClaims {
			t.Errorf("with forgetsClaims %v, the violation is %q", forgetsClaims, violation)
		}
	}
}
