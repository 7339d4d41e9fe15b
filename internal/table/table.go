// Package table knows what is already in an output folder.
//
// [Describe] learns a table's [Shape] from a sample of its folders and from its
// latest receipt, at a cost that does not grow with the table. The methods of
// [Table] then refuse a job that would harm it. [List] walks all of it, for the
// commands that must see every file.
package table

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"orcfan/schema"
	"orcfan/storage"
)

// Table is an output folder as it was found.
type Table struct {
	// Shape is zero unless HasData or Declared.
	Shape
	// HasData reports whether a reader would see a file.
	HasData bool
	// Declared is nil for a table that is known by its path alone.
	Declared *Declaration

	fs           storage.FS
	root, dir    string
	recorded     *Shape           // that of the latest receipt, or nil
	fromReceipt  bool             // the Shape is the recorded one, which the files do not contradict
	sampledNames map[int][]string // names of the folders met while sampling, by level
	// readError is why some folder or file could not be looked at. That matters
	// only if nothing else describes the table: the job may never touch it.
	readError error

	// What the names of the sampled files say of buckets.
	bucketFile, numberedFile string
	hasUnnumberedFile        bool
}

// Describe looks at the table in root, or in the subfolder of one of root's
// named outputs. The folder need not exist. It refuses a table that another
// system manages, since that system would ignore or misread our files.
func Describe(ctx context.Context, fsys storage.FS, root, folder string) (*Table, error) {
	t, err := sample(ctx, fsys, root, folder)
	if err != nil {
		return nil, err
	}
	return t.unlessUnreadable()
}

func (t *Table) unlessUnreadable() (*Table, error) {
	if t.readError != nil && t.Columns == nil && t.Format != Text {
		return nil, fmt.Errorf("cannot learn the columns of the table in %s: %w", t.URL(), t.readError)
	}
	return t, nil
}

// Recorded returns the shape in the latest receipt that has one, or nil.
func (t *Table) Recorded() *Shape { return t.recorded }

func sample(ctx context.Context, fsys storage.FS, root, folder string) (*Table, error) {
	t := &Table{fs: fsys, root: root, dir: path.Join(root, folder), sampledNames: map[int][]string{}}
	if err := refuseInsideUnsupported(ctx, fsys, t.dir); err != nil {
		return nil, err
	}
	info, err := fsys.Stat(ctx, t.dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return t, nil
	case err != nil:
		return nil, err
	case !info.IsDir():
		return nil, fmt.Errorf("%s is a file; a table is a folder", t.URL())
	}
	recorded, written, err := lastRecordedShape(ctx, fsys, root, folder)
	if err != nil {
		return nil, err
	}
	t.recorded = recorded
	s := sampler{Table: t, knownFile: written}
	if _, err := s.descend(ctx, nil, info, sampledFolders); err != nil {
		return nil, err
	}
	switch {
	case recorded != nil && t.HasData:
		t.useRecordedShape(*recorded)
	case recorded != nil && s.readError != nil:
		t.Shape, t.HasData, t.fromReceipt = *recorded, true, true
	}
	return t, nil
}

// useRecordedShape takes a receipt's shape, which says more than the files do,
// unless the files contradict it.
func (t *Table) useRecordedShape(recorded Shape) {
	if !sameLayout(t.Keys, recorded.Keys) || t.Format != "" && t.Format != recorded.Format {
		return
	}
	if recorded.widen(t.Columns) {
		t.Shape, t.fromReceipt = recorded, true
	}
}

// URL returns the table's folder as a user would write it.
func (t *Table) URL() string { return t.fs.URL(t.dir) }

// DescribeListed returns a table whose own metadata lists its files and gives its columns, which are nil if it is yet to be created.
func DescribeListed(ctx context.Context, fsys storage.FS, dir string, columns *schema.Type) (*Table, error) {
	t := &Table{fs: fsys, root: dir, dir: dir}
	if columns == nil {
		return t, nil
	}
	recorded, _, err := lastRecordedShape(ctx, fsys, dir, "")
	if t.Format, t.Columns, t.HasData = ORC, columns, true; recorded != nil {
		t.Timezone, t.Inferred = recorded.Timezone, recorded.Inferred
		if recorded.Columns != nil && recorded.Columns.Equal(columns) { // or an engine has altered the table
			t.Input = recorded.Input
		}
	}
	return t, err
}
