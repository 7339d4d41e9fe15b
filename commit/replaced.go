package commit

import (
	"context"
	"regexp"
	"slices"

	"github.com/zeebo/xxh3"

	"orcfan/commit/internal/env"
	"orcfan/commit/internal/relpath"
	"orcfan/commit/ledger"
)

// jobInName finds the id of the job that wrote a file.
var jobInName = regexp.MustCompile(`\d{8}T\d{6}-[0-9a-f]{12}`)

// rowCounts is the part of a Receipt that gives each file's rows.
type rowCounts struct {
	Version int `json:"version"`
	Files   []struct {
		Path string
		Rows int64
	} `json:"files"`
}

func (r *rowCounts) EndsBefore(member string) bool { return member == "inputs" }

func (r *rowCounts) Versions() (found, newest int) { return r.Version, ledger.Version }

// replacedIn describes what goes from each folder. It reads only the receipts
// of jobs that wrote a file which goes, and whose rows the job has not given.
func (s *Store) replacedIn(ctx context.Context, root *folder, snapshot *ledger.Snapshot) ([]Replaced, error) {
	var folders []*folder
	writers := map[string]bool{}
	for f := range root.all {
		if len(f.old) > 0 {
			folders = append(folders, f)
		}
		for _, info := range f.old {
			if f.wanted[info.Name].Rows == 0 {
				writers[jobInName.FindString(info.Name)] = true
			}
		}
	}
	jobs := slices.DeleteFunc(slices.Clone(snapshot.Jobs), func(job *ledger.Entry) bool { return !writers[job.ID] })
	known := map[uint64]int64{} // by a hash of the path, which is a fifth of the memory
	for _, job := range jobs {  // one at a time, since each can list 100,000 files
		var listed rowCounts
		if err := env.IgnoreMissing(s.env.Load(ctx, s.work(ledger.ReceiptName(job.Seq, job.ID)), &listed)); err != nil {
			return nil, err
		}
		for _, file := range listed.Files {
			known[xxh3.HashString(file.Path)] = file.Rows
		}
	}
	replaced := make([]Replaced, len(folders))
	return replaced, s.env.Each(len(folders), func(i int) error {
		f := folders[i]
		r := Replaced{Folder: f.path, RowsBefore: new(int64), Dropped: len(f.files) == 0 && !f.kept}
		for _, file := range f.files {
			r.RowsAfter += file.Rows
		}
		for _, info := range f.old {
			r.Files, r.Bytes = append(r.Files, info.Name), r.Bytes+info.Size
			if r.RowsBefore == nil {
				continue
			}
			rows, counted := f.wanted[info.Name].Rows, true
			if rows == 0 {
				rows, counted = s.rowsOf(ctx, relpath.Join(f.path, info.Name), known)
			}
			if *r.RowsBefore += rows; !counted {
				r.RowsBefore = nil
			}
		}
		replaced[i] = r
		return nil
	})
}

func (s *Store) rowsOf(ctx context.Context, rel string, known map[uint64]int64) (rows int64, counted bool) {
	if rows, found := known[xxh3.HashString(rel)]; found || s.CountRows == nil {
		return rows, found
	}
	rows, err := s.CountRows(ctx, s.at(rel))
	return rows, err == nil // a damaged file is a good reason to overwrite
}
