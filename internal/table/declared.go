package table

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"orcfan/commit"
	"orcfan/internal/table/bucket"
	"orcfan/schema"
	"orcfan/storage"
)

// Declaration is what a metastore says of an ORC table. Where it and the files differ, it holds.
type Declaration struct {
	// Name is DB.NAME.
	Name    string
	Columns *schema.Type
	Keys    []schema.Field
	// Compression is "" if the table names no codec that orcfan writes.
	Compression string
	Bloom       []string
	// Buckets is nil if the table has none. It refers to Columns.
	Buckets *bucket.Scheme
	// SortBy is the order within a bucket.
	SortBy []SortColumn
}

// SortColumn is a place among a Declaration's Columns.
type SortColumn struct {
	Column     int
	Descending bool
}

// OrderFor spells SortBy as --sort-by takes it, for files with the given columns.
// Those may have other names than the table's, and lack the last.
func (d *Declaration) OrderFor(columns *schema.Type) (order []string) {
	for _, key := range d.SortBy {
		if key.Column >= len(columns.Fields) {
			continue
		}
		name := "`" + columns.Fields[key.Column].Name + "`"
		if key.Descending {
			name += " desc"
		}
		order = append(order, name)
	}
	return order
}

// OwnLocation is a partition that is not in the folder that its values spell.
type OwnLocation struct {
	Values []string
	// Folder is a path from the table's. If the partition is outside that, Err says so.
	Folder string
	Err    error
}

// DescribeDeclared is Describe for a table that a metastore may declare; declaration returns nil if it does not.
// That is asked after the files are sampled, since other jobs declare a column before their files show it.
func DescribeDeclared(ctx context.Context, fsys storage.FS, root, folder string, declaration func() (*Declaration, error)) (*Table, error) {
	t, err := sample(ctx, fsys, root, folder)
	if err != nil {
		return nil, err
	}
	d, err := declaration()
	if err != nil {
		return nil, err
	}
	if d == nil {
		return t.unlessUnreadable()
	}
	found := t.Shape
	if t.recorded != nil && !t.fromReceipt {
		found = *t.recorded // it may know how the keys are derived
	}
	found.Undeclared = t.columnsAfter(len(d.Columns.Fields), d.Keys)
	found.widen(d.Columns) // to learn which columns some files lack
	t.Shape, t.Declared = found, d
	t.Format, t.Columns, t.Text = ORC, d.Columns, nil
	t.Added = min(t.Added, len(d.Columns.Fields)-1)
	t.Keys = make([]Key, len(d.Keys))
	for i, key := range d.Keys {
		t.Keys[i] = Key{Name: key.Name}
		if i < len(found.Keys) && strings.EqualFold(found.Keys[i].Name, key.Name) {
			t.Keys[i] = found.Keys[i] // with the letter case of its folders
		}
		t.Keys[i].Type, t.Keys[i].Bare, t.Keys[i].Fixed = key.Type, false, false
	}
	return t, nil
}

// columnsAfter returns the columns that some files have after their first n, or nil.
// Some writers keep the keys there too, and those do not count.
func (s Shape) columnsAfter(n int, keys []schema.Field) *schema.Type {
	if s.Columns == nil || isPositional(s.Columns) {
		return nil
	}
	fields := slices.Clone(s.Columns.Fields)
	if s.Undeclared != nil {
		for _, field := range s.Undeclared.Fields {
			if s.Columns.Index(field.Name) < 0 {
				fields = append(fields, field)
			}
		}
	}
	fields = slices.DeleteFunc(fields[min(n, len(fields)):], func(f schema.Field) bool { return schema.StructOf(keys...).Index(f.Name) >= 0 })
	if len(fields) == 0 {
		return nil
	}
	return schema.StructOf(fields...)
}

// undeclaredProblem keeps a new column from taking a place that the files use for another.
func (t *Table) undeclaredProblem(job Shape) string {
	if t.Undeclared == nil || job.Columns == nil || len(job.Columns.Fields) <= len(t.Columns.Fields) {
		return ""
	}
	inFiles, added := t.columnsAfter(len(t.Columns.Fields), nil), schema.StructOf(job.Columns.Fields[len(t.Columns.Fields):]...)
	if inFiles == nil || Union(inFiles, added) != nil {
		return ""
	}
	var columns []string
	for _, field := range inFiles.Fields {
		columns = append(columns, fmt.Sprintf("`%s` %s", field.Name, field.Type))
	}
	list := strings.Join(columns, ", ")
	if t.Declared == nil {
		return fmt.Sprintf("its files end in dropped columns (%s), and a new column would show their values; "+
			"first declare the table with those at its end, and name it with --table, or pass --new-columns ignore", list)
	}
	return fmt.Sprintf("its files end in columns that %s lacks, and a new column would show their values; "+
		"first run ALTER TABLE %[1]s ADD COLUMNS (%s), or pass --new-columns ignore", t.Declared.Name, list)
}

// noteBucketSigns looks at the names of a partition's files. Hive numbers the
// files of any table, but a table with buckets has no other files, and more than one number.
func (t *Table) noteBucketSigns(files []storage.Info) {
	for _, file := range files {
		number, isNumbered := bucket.OfFile(file.Name)
		switch {
		case bucket.IsBucketFile(file.Name):
			t.bucketFile = file.Name
		case !isNumbered:
			t.hasUnnumberedFile = true
		case number > 0:
			t.numberedFile = file.Name
		}
	}
}

// CheckBuckets refuses to change a table by its path if it has, or may have,
// Hive's buckets. notBucketed is the user's word that it has none; once a job
// has written to the table, its receipt stands for that word.
func (t *Table) CheckBuckets(ctx context.Context, notBucketed bool) error {
	switch {
	case t.Declared != nil:
		return nil
	case t.bucketFile != "":
		return fmt.Errorf("%s belongs to a bucketed table, as %s shows, and only the metastore knows its buckets; name the table with --table",
			t.URL(), t.bucketFile)
	case notBucketed || t.numberedFile == "" || t.hasUnnumberedFile || t.recorded != nil || t.Format != ORC && t.Format != Text:
		return nil
	}
	latest, err := commit.NewStore(t.fs, t.root).Latest(ctx)
	if err != nil || latest != nil && latest.Mode == commit.Compact { // which records no shape
		return err
	}
	return fmt.Errorf("the files in %s are numbered, like %s, so they may be Hive's buckets, and other files beside those break every query; "+
		"name the table with --table, or pass --not-bucketed once if SHOW CREATE TABLE has no CLUSTERED BY", t.URL(), t.numberedFile)
}
