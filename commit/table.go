package commit

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"sync"

	"orcfan/storage"
)

// What a table's work folder holds.
const (
	jobsDir       = "jobs"
	committingDir = "committing"
	receiptsDir   = "receipts"
	trashDir      = "trash"
	ledgerFile    = "ledger"
)

const (
	// Marker is the empty file that a commit puts in place last.
	Marker = "_SUCCESS"
	// RejectedDir holds one private folder of rejected rows for each job that has any.
	RejectedDir = "_rejected"
)

// Table is the folder that jobs commit to. It need not exist yet.
type Table struct {
	// Note, if set, is told of events worth a line in a log, one at a time.
	Note func(message string)
	// CountRows, if set, counts the rows of a file that is being replaced and
	// that no receipt lists.
	CountRows func(ctx context.Context, name string) (int64, error)

	store
	dir    string
	noting sync.Mutex
}

// NewTable returns the table in dir, an absolute name, and touches nothing.
func NewTable(fsys storage.FS, dir string) *Table {
	return &Table{store: newStore(fsys), dir: path.Clean(dir)}
}

func (t *Table) note(message string) {
	if t.Note != nil {
		t.noting.Lock()
		defer t.noting.Unlock()
		t.Note(message)
	}
}

// under joins clean names; rel is "" for dir itself.
func under(dir, rel string) string {
	switch {
	case rel == "":
		return dir
	case dir == "" || dir == "/":
		return dir + rel
	}
	return dir + "/" + rel
}

// split is the reverse of under, for a relative name.
func split(rel string) (dir, base string) {
	dir, base = path.Split(rel)
	return dir[:max(len(dir)-1, 0)], base
}

func (t *Table) at(rel string) string { return under(t.dir, rel) }

func (t *Table) url(rel string) string { return t.fs.URL(t.at(rel)) }

// work names an entry of the work folder.
func (t *Table) work(rel string) string { return under(t.at(storage.WorkDir), rel) }

// beside is where jobs stage while the table's folder does not exist. Tables
// whose long names start alike may share it, which does no harm.
func (t *Table) beside() string {
	parent, name := path.Split(t.dir)
	const most = 60 // of up to 4 bytes each, in a name of 255
	letters := []rune(name)
	return parent + storage.WorkDir + "-" + string(letters[:min(len(letters), most)])
}

// stat describes the table's folder, if there is one.
func (t *Table) stat(ctx context.Context) (mode fs.FileMode, exists bool, err error) {
	info, exists, err := t.lookUp(ctx, t.dir)
	if exists && !info.IsDir() {
		return 0, false, refuse("%s is a file; the output must be a folder", t.url(""))
	}
	return info.Mode, exists, err
}

// setUp makes what is missing of the work folder of a table that exists.
func (t *Table) setUp(ctx context.Context, mode fs.FileMode) error {
	entries, err := t.list(ctx, t.work(""))
	if err == nil && len(entries) == 0 {
		err = t.share(ctx, t.work(""), mode)
	}
	for _, name := range []string{receiptsDir, trashDir, jobsDir} {
		if err == nil && !slices.ContainsFunc(entries, func(e storage.Info) bool { return e.Name == name }) {
			err = t.share(ctx, t.work(name), mode)
		}
	}
	return err
}

// share makes a folder that all who may write to the table may write to.
func (t *Table) share(ctx context.Context, name string, mode fs.FileMode) error {
	if err := t.mkdir(ctx, name); err != nil {
		return err
	}
	if err := t.chmod(ctx, name, mode); !errors.Is(err, fs.ErrPermission) { // another user made it first
		return err
	}
	return nil
}

// firstFile returns a visible file below the folders, or "".
func (t *Table) firstFile(ctx context.Context, folders []string) (found string, err error) {
	for _, folder := range folders {
		err = t.retry(ctx, func() error {
			return storage.Walk(ctx, t.fs, t.at(folder), func(rel string, info storage.Info) error {
				if info.IsDir() {
					return nil
				}
				found = under(folder, rel)
				return fs.SkipAll
			})
		})
		if err != nil || found != "" {
			break
		}
	}
	return found, err
}
