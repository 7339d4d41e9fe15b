package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"

	"orcfan/commit/attempt"
	"orcfan/commit/internal/relpath"
	"orcfan/storage"
	"orcfan/storage/local"
	"orcfan/storage/memfs"
)

// site is a table on some file system, with a folder for inputs beside it.
type site struct {
	*Store
	t testing.TB
	// tasks is how many a job has at most; 4 by default.
	tasks int
}

func inMemory(t testing.TB) (site, *memfs.FS) {
	files := memfs.New()
	return site{Store: NewStore(files, out), t: t}, files
}

func onDisk(t testing.TB) site { return site{Store: NewStore(local.New(), t.TempDir()+"/out"), t: t} }

func (s site) through(fsys storage.FS) site { return site{Store: NewStore(fsys, s.dir), t: s.t} }

func (s site) ok(errs ...error) {
	s.t.Helper()
	if err := errors.Join(errs...); err != nil {
		s.t.Fatal(err)
	}
}

// put writes a file as another tool would, and returns it as a source.
func (s site) put(rel, text string) Source {
	s.t.Helper()
	name := path.Join(s.dir, rel)
	s.ok(storage.MkdirAll(background, s.env.FS, path.Dir(name)), s.env.FS.RemoveAll(background, name), storage.WriteFile(background, s.env.FS, name, []byte(text)))
	return s.source(rel)
}

func (s site) source(rel string) Source {
	s.t.Helper()
	name := path.Join(s.dir, rel)
	info, err := s.env.FS.Stat(background, name)
	s.ok(err)
	return Source{FS: s.env.FS, Name: name, Info: info}
}

// staged is a job whose tasks are done.
type staged struct {
	*Job
	winners []*Manifest
	summary Summary
}

// stage writes one row of text to each folder.
func (s site) stage(load *Load, text string, folders ...string) staged {
	s.t.Helper()
	job, err := load.Begin(background)
	s.ok(err)
	s.t.Cleanup(func() { job.Abort(background) })
	result := staged{Job: job}
	for share := range slices.Chunk(folders, (len(folders)-1)/cmp.Or(s.tasks, 4)+1) {
		a, err := job.NewAttempt(background, fmt.Sprint(len(result.winners)))
		s.ok(err)
		s.ok(s.env.Each(len(share), func(i int) error {
			w, err := a.Create(background, relpath.Join(share[i], "part-"+job.ID()), "")
			if err != nil {
				return err
			}
			fmt.Fprintln(w, text)
			return w.Finish(1)
		}))
		winner, err := a.Commit(background, nil)
		s.ok(err)
		result.winners = append(result.winners, winner)
	}
	return result
}

func (j staged) commit() (*Receipt, error) { return j.Commit(background, j.winners, j.summary) }

// begin stages a job that reads a stream, unless the request has sources.
func (s site) begin(request Request, text string, folders ...string) staged {
	s.t.Helper()
	load, err := s.prepare(request)
	s.ok(err)
	return s.stage(load, text, folders...)
}

func (s site) prepare(request Request) (*Load, error) {
	if request.Sources == nil {
		request.Sources = Files{{Name: "-"}}
	}
	return s.Prepare(background, request)
}

func (s site) try(request Request, text string, folders ...string) (*Receipt, error) {
	s.t.Helper()
	if _, err := s.Recover(background); err != nil {
		return nil, err
	}
	load, err := s.prepare(request)
	if err != nil {
		return nil, err
	}
	if load.Done != nil {
		return load.Done, nil
	}
	return s.stage(load, text, folders...).commit()
}

func (s site) run(request Request, text string, folders ...string) *Receipt {
	s.t.Helper()
	receipt, err := s.try(request, text, folders...)
	s.ok(err)
	return receipt
}

// holds compares the visible files, as "folder:text", and any empty folder.
func (s site) holds(want ...string) {
	s.t.Helper()
	var got []string
	s.ok(storage.Walk(background, s.env.FS, s.dir, func(rel string, info storage.Info) error {
		if !info.IsDir() {
			data, err := storage.ReadFile(background, s.env.FS, s.at(rel))
			got = append(got, File{Path: rel}.Folder()+":"+strings.TrimSpace(string(data)))
			return err
		}
		file, err := s.firstFile(background, []string{rel})
		if file == "" {
			got = append(got, rel+":")
		}
		return err
	}))
	if slices.Sort(got); !slices.Equal(got, want) {
		s.t.Errorf("the table holds %q, want %q", got, want)
	}
}

func (s site) has(rel string) bool {
	exists, err := s.env.Exists(background, path.Join(s.dir, rel))
	s.ok(err)
	return exists
}

func (s site) refused(err error, words string) {
	s.t.Helper()
	if _, is := errors.AsType[*Refusal](err); !is || errors.Is(err, ErrUnfinished) || !strings.Contains(err.Error(), words) {
		s.t.Errorf("got %v, want a refusal that says %q", err, words)
	}
}

func want[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func describe(replaced []Replaced) (lines string) {
	for _, r := range replaced {
		lines += fmt.Sprintf("%s %d>%d %v;", r.Folder, *cmp.Or(r.RowsBefore, new(int64(-1))), r.RowsAfter, r.Dropped)
	}
	return lines
}

func TestNewTable(t *testing.T) {
	s := onDisk(t)
	receipt := s.run(Request{Partition: "dt=1"}, "A", "dt=1/k=a", "dt=1/k=b")
	s.holds("dt=1/k=a:A", "dt=1/k=b:A")
	want(t, "the receipt", fmt.Sprintln(receipt.Seq, receipt.State, receipt.Commit, receipt.Keys, receipt.Added), "1 committed rename 2 [dt=1/k=a dt=1/k=b]\n")
	want(t, "the checksum", receipt.Files[0].Checksum, "crc32c:76360199")
	want(t, "the markers", [2]bool{s.has("dt=1/" + Marker), s.has(Marker)}, [2]bool{true, false})
	beside, _ := s.env.List(background, path.Dir(s.dir))
	want(t, "the number of entries in the table's parent", len(beside), 1)

	_, err := s.try(Request{Partition: "dt=1"}, "B", "dt=1/k=c")
	s.refused(err, "already holds data")
	want(t, "the commit", s.run(Request{Partition: "dt=2", NoMarker: true}, "B", "dt=2/k=a").Commit, Merge)
	want(t, "a marker", s.has("dt=2/"+Marker), false)
}

func TestAbortLeavesNothing(t *testing.T) {
	top := onDisk(t)
	s := site{Store: NewStore(top.env.FS, top.dir+"/deep/down"), t: t}
	job := s.begin(Request{}, "A", "k=a")
	zombie, err := Attach(s.env.FS, job.Handle()).NewAttempt(background, "late")
	s.ok(err)
	job.Abort(background)
	if _, err := zombie.Create(background, "k=b/"+job.ID(), ""); !storage.IsPermanent(err) {
		t.Errorf("an attempt of an aborted job got %v", err)
	}
	left, _ := s.env.List(background, path.Dir(top.dir))
	want(t, "the number of entries left", len(left), 0)
}

func TestEmptyFolderIsNotReplaced(t *testing.T) {
	s := onDisk(t)
	job := s.begin(Request{}, "A", "k=a", "k=b")
	s.ok(storage.MkdirAll(background, s.env.FS, s.at("k=a")))
	before := [2]uint64{s.source("").Info.Inode, s.source("k=a").Info.Inode}
	receipt, err := job.commit()
	s.ok(err)
	s.holds("k=a:A", "k=b:A")
	want(t, "the commit", receipt.Commit, Merge)
	want(t, "the inodes", [2]uint64{s.source("").Info.Inode, s.source("k=a").Info.Inode}, before)
}

func TestEmptyInput(t *testing.T) {
	s := onDisk(t)
	s.run(Request{}, "")
	want(t, "the marker", s.has(Marker), true)
	s.run(Request{}, "A", "dt=1")
	s.run(Request{Mode: Overwrite}, "B", "dt=2")
	for _, request := range []Request{{Mode: Overwrite}, {Mode: Replace}, {Mode: Replace, Partition: "dt=1"}} {
		s.run(request, "")
		s.holds("dt=1:A", "dt=2:B")
	}
	s.run(Request{Partition: "dt=3", NoMarker: true}, "")
	s.holds("dt=1:A", "dt=2:B")
	s.run(Request{Partition: "dt=3"}, "")
	want(t, "the empty partition's marker", s.has("dt=3/"+Marker), true)
	added := s.run(Request{Mode: Append, Partition: "dt=3"}, "C", "dt=3").Added
	want(t, "what its first rows add", strings.Join(added, " "), "dt=3")
}

func TestOverwriteAndReplace(t *testing.T) {
	s := onDisk(t)
	s.run(Request{}, "A", "dt=1/app=a", "dt=1/app=b", "dt=2/app=a")
	s.run(Request{Mode: Append}, "B", "dt=1/app=a")
	receipt := s.run(Request{Mode: Overwrite, Partition: "dt=1"}, "C", "dt=1/app=a")
	s.holds("dt=1/app=a:C", "dt=1/app=b:A", "dt=2/app=a:A")
	want(t, "what went", describe(receipt.Replaced), "dt=1/app=a 2>1 false;")

	s.put("dt=1/app=c/000000_0", "from Hive")
	load, err := s.prepare(Request{Mode: Replace, Partition: "dt=1"})
	s.ok(err)
	preview, err := load.Preview(background, []string{"dt=1/app=a"})
	s.ok(err)
	want(t, "the preview", describe(preview), "dt=1/app=a 1>0 false;dt=1/app=b 1>0 true;dt=1/app=c -1>0 true;")

	s.CountRows = func(context.Context, string) (int64, error) { return 7, nil }
	receipt = s.run(Request{Mode: Replace, Partition: "dt=1"}, "D", "dt=1/app=a")
	s.holds("dt=1/app=a:D", "dt=2/app=a:A")
	want(t, "what went", describe(receipt.Replaced), "dt=1/app=a 1>1 false;dt=1/app=b 1>0 true;dt=1/app=c 7>0 true;")
	s.run(Request{Mode: Replace}, "E", "dt=3/app=a")
	s.holds("dt=3/app=a:E")
}

func TestNamedOutputs(t *testing.T) {
	s := onDisk(t)
	request := Request{Mode: Replace, Folders: []string{"all", "errors"}, Partition: "dt=1"}
	s.run(request, "A", "all/dt=1/k=a", "errors/dt=1")
	s.put("other/dt=1/f", "kept")
	s.run(request, "B", "all/dt=1/k=b")
	s.holds("all/dt=1/k=b:B", "errors/dt=1:", "errors:", "other/dt=1:kept")
	want(t, "the marker of the output with no rows", s.has("errors/dt=1/"+Marker), true)
	want(t, "the marker", s.has("all/dt=1/"+Marker), true)
	if _, err := s.try(request, "C", "other/dt=1"); err == nil || !strings.Contains(err.Error(), "outside the job's folders") {
		t.Errorf("a file outside the targets gave %v", err)
	}
}

func TestOtherJobsStagingIsLeftAlone(t *testing.T) {
	s := onDisk(t)
	s.run(Request{}, "A", "dt=1/k=a", "dt=2/k=a")
	theirs := []string{"_temporary/0/f", "dt=1/k=a/_temporary/0/f", "dt=2/.spark-staging-1/f"}
	for _, name := range theirs {
		s.put(name, "theirs")
	}
	s.run(Request{Mode: Replace}, "B", "dt=1/k=a", "dt=2/k=b")
	s.holds("dt=1/k=a:B", "dt=2/k=b:B")
	for _, name := range theirs {
		want(t, name, s.has(name), true)
	}
	job := s.begin(Request{Mode: Append}, "C", "dt=3/k=a")
	s.ok(s.env.FS.RemoveAll(background, s.at("_temporary")))
	_, err := job.commit()
	s.ok(err)
}

func TestCommitByRenameOnly(t *testing.T) {
	s, _ := inMemory(t)
	s.run(Request{Method: Rename, Partition: "dt=1"}, "A", "dt=1/k=a")
	want(t, "the commit", s.run(Request{Method: Rename, Partition: "dt=2"}, "B", "dt=2/k=a", "dt=2/k=b").Commit, Rename)
	_, err := s.try(Request{Method: Rename, Mode: Append}, "C", "dt=3/k=a")
	s.refused(err, "needs a new folder")

	job := s.begin(Request{Method: Rename, Mode: Append, Partition: "dt=3"}, "C", "dt=3/k=a", "dt=3/k=b")
	s.run(Request{Mode: Append}, "D", "dt=3/k=c")
	_, err = job.commit()
	s.refused(err, "by one rename")
	s.holds("dt=1/k=a:A", "dt=2/k=a:B", "dt=2/k=b:B", "dt=3/k=c:D")
}

func TestRefusalsComeBeforeTheFirstMove(t *testing.T) {
	s, files := inMemory(t)
	s.run(Request{}, "A", "k=a", "k=b")
	own := s.put("k=b/input", "A")
	s.put("k=file", "A")

	_, err := s.try(Request{Mode: Overwrite, Sources: Files{own}}, "B", "k=a", "k=b")
	s.refused(err, "k=b/input, which is an input")
	_, err = s.try(Request{Mode: Append}, "B", "k=a", "k=file")
	s.refused(err, "k=file is a file")

	job := s.begin(Request{Mode: Append}, "B", "k=a")
	job.summary.Check = func(context.Context, []File, []Output) error { return refuse("the columns differ") }
	_, err = job.commit()
	s.refused(err, "columns differ")

	s.ok(files.Chmod(background, s.at("k=b"), 0o555))
	for _, mode := range []Mode{Append, Overwrite, Replace} {
		_, err = s.try(Request{Mode: mode}, "B", "k=a", "k=b")
		s.refused(err, "k=b: permission denied")
	}
	s.holds(":A", "k=a:A", "k=b:A", "k=b:A")
	want(t, "the marker", s.has(Marker), true)
}

func TestRacingJobsWithOtherColumnsConflict(t *testing.T) {
	s, _ := inMemory(t)
	s.ok(storage.MkdirAll(background, s.env.FS, s.dir))
	first, second := s.begin(Request{Mode: Append}, "A", "k=a"), s.begin(Request{Mode: Append}, "B", "k=b")
	first.summary.Outputs = []Output{{Counts: Counts{RowsWritten: 1}, Table: []byte(`"a int"`)}}
	second.summary.Outputs = []Output{{Counts: Counts{RowsWritten: 1}, Table: []byte(`"b string"`)}}
	second.summary.Check = func(context.Context, []File, []Output) error {
		_, err := first.commit() // just after the check has found the table empty
		return err
	}
	if _, err := second.commit(); !errors.Is(err, ErrConflict) {
		t.Errorf("got %v", err)
	}
	latest, err := s.LatestIn(background, "")
	s.ok(err)
	want(t, "the table's columns", string(latest.Outputs[0].Table), `"a int"`)
}

func TestCompactReplacesOnlyWhatItRead(t *testing.T) {
	s := onDisk(t)
	request := Request{Mode: Compact, Replaces: map[string]OldFile{}}
	for _, name := range []string{"k=a/1", "k=a/2"} {
		request.Replaces[name] = OldFile{Info: s.put(name, "A").Info}
	}
	job, late := s.begin(request, "AA", "k=a"), s.begin(request, "AA", "k=a")
	s.run(Request{Mode: Append, NoMarker: true}, "B", "k=a")
	_, err := job.commit()
	s.ok(err)
	if _, err := late.commit(); !errors.Is(err, ErrConflict) {
		t.Errorf("compacting files that are gone gave %v", err)
	}
	s.holds("k=a:AA", "k=a:B")
	want(t, "a marker", s.has(Marker), false)
}

func TestPublishedDataTakesItsPartitionsAccess(t *testing.T) {
	s, files := inMemory(t)
	s.run(Request{}, "A", "dt=1/k=a", "dt=2/k=a")
	s.ok(files.Chgrp(s.at("dt=1"), "day"), files.Chgrp(s.at("dt=1/k=a"), "key"), files.Chmod(background, s.at("dt=1/k=a"), 0o750))
	for _, mode := range []Mode{Append, Overwrite, Replace} {
		receipt := s.run(Request{Mode: mode}, "B", "dt=1/k=a", "dt=1/k="+string(mode)+"d", "dt=2/k=a")
		for _, file := range receipt.Files {
			wanted := map[string]string{"dt=1/k=a": "key", "dt=1/k=" + string(mode) + "d": "day"}[file.Folder()]
			for _, rel := range []string{file.Path, file.Folder()} {
				group, _ := files.InheritedACL(background, s.at(rel))
				want(t, "the group of "+rel, group, wanted)
			}
		}
		want(t, "the partition's mode", s.source("dt=1/k=a").Info.Mode.Perm(), 0o750)
	}
}

func TestAttempts(t *testing.T) {
	s := onDisk(t)
	s.run(Request{}, "")
	job := s.begin(Request{}, "")
	want(t, "the staging's mode", s.source(strings.TrimPrefix(job.dir, s.dir)).Info.Mode.Perm()&0o007, 0)
	if _, err := job.Manifests(background, "t"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a task with no winner gave %v", err)
	}
	var ids []string
	for i, stage := range []*Stage{Attach(s.env.FS, job.Handle()), job.Stage} {
		a, err := stage.NewAttempt(background, "t")
		s.ok(err)
		ids = append(ids, a.ID())
		for _, bad := range []string{"../ID", "/ID", "_k/ID", "k//ID", "k=\xff/ID", "k/part", ""} {
			if _, err := a.Create(background, strings.ReplaceAll(bad, "ID", job.ID()), ""); !storage.IsPermanent(err) {
				t.Errorf("the path %q gave %v", bad, err)
			}
		}
		w, err := a.CreateRejects(background, "dt=1/rows")
		s.ok(err)
		if _, err := a.Commit(background, nil); err == nil {
			t.Error("an attempt with an open file was let commit")
		}
		s.ok(w.Finish(1))
		winner, err := a.Commit(background, map[string]int{"attempt": i})
		s.ok(err)
		a.Abort(background)
		want(t, "the winner", winner.Attempt+string(winner.Counters), ids[0]+`{"attempt":0}`)
	}
	left, _ := s.env.List(background, relpath.Join(job.dir, attempt.TemporaryDir))
	want(t, "the number of losers left", len(left), 0)

	winners, err := job.Manifests(background, "t")
	s.ok(err)
	receipt, err := job.Commit(background, winners, Summary{})
	s.ok(err)
	want(t, "the mode of the rejects", s.source(receipt.Rejects[0].Path).Info.Mode.Perm(), 0o600)
	want(t, "the mode of their folder", s.source(attempt.RejectsDir(job.ID())).Info.Mode.Perm(), 0o700)
	s.holds()
}

func TestCommitChecksItsTasks(t *testing.T) {
	s, _ := inMemory(t)
	twice := s.begin(Request{}, "A", "k=a", "k=a")
	short := s.begin(Request{}, "A", "k=a")
	short.summary.Outputs = []Output{{Counts: Counts{RowsWritten: 2}}}
	for words, job := range map[string]staged{"both wrote": twice, "given 2 rows, but its files hold 1": short} {
		if _, err := job.commit(); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	want(t, "a table", s.has(""), false)
}
