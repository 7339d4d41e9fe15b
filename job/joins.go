package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"orcfan/commit"
	"orcfan/hdfsout"
	"orcfan/internal/input/record"
	"orcfan/internal/orc/meta"
	"orcfan/internal/table"
	"orcfan/orcreader"
	"orcfan/schema"
	"orcfan/storage"
)

// join is the small files of one folder, in order, and how Compact is to store their rows.
type join struct {
	folder string
	// target is the folder that was asked for, as a path from the output's.
	target string
	files  []smallFile
	output *output
}

type smallFile struct {
	storage.Info
	path string
	rows int64
	// seq and checksum are from its receipt, if it has one.
	seq      int
	checksum string
}

func (j *join) bytes() (n int64) {
	for _, file := range j.files {
		n += file.Size
	}
	return n
}

// checkSum keeps a changed file from getting a new, clean checksum.
func (f smallFile) checkSum(stored storage.File, name string) error {
	if f.checksum == "" {
		return nil
	}
	var sum commit.Checksum
	if _, err := io.Copy(&sum, io.NewSectionReader(stored, 0, stored.Size())); err != nil {
		return err
	}
	if sum.String() != f.checksum {
		return storage.Permanent(fmt.Errorf("%s has changed since it was committed; see orcfan verify, and load its rows again", name))
	}
	return nil
}

// goneMeansConflict makes Compact start again when another job has replaced a file.
func goneMeansConflict(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return storage.Permanent(&commit.Refusal{Reason: err.Error(), Conflict: true})
	}
	return err
}

// planJoins finds what there is to join in scope, a path below the destination.
func (d *destination) planJoins(ctx context.Context, scope string) ([]*join, error) {
	receipts, err := d.table.Receipts(ctx)
	if err != nil {
		return nil, err
	}
	names, known := map[string]string{}, map[string]smallFile{}
	for _, receipt := range receipts {
		for _, out := range receipt.Outputs {
			names[out.Folder] = out.Name
		}
		for _, file := range receipt.Files {
			known[file.Path] = smallFile{seq: receipt.Seq, checksum: file.Checksum}
		}
	}
	if len(names) == 0 {
		names[""] = ""
	}
	var joins []*join
	for _, folder := range slices.Sorted(maps.Keys(names)) {
		if !table.Overlap(scope, folder) {
			continue
		}
		layout := d.layouts[0]
		layout.Name, layout.Folder = names[folder], folder
		found, err := d.joinsIn(ctx, layout, max(scope, folder), known, len(names) == 1)
		if err != nil {
			return nil, err
		}
		joins = append(joins, found...)
	}
	return joins, nil
}

// joinsIn plans the joins of one output, in the Partition below one of its folders.
func (d *destination) joinsIn(ctx context.Context, layout namedLayout, below string, known map[string]smallFile, alone bool) ([]*join, error) {
	t, err := table.Describe(ctx, d.fsys, d.dir, layout.Folder)
	if err != nil || !t.HasData {
		return nil, err
	}
	if t.Format != table.ORC {
		err := fmt.Errorf("%s holds %s files, and compact joins only ORC", t.URL(), t.Format)
		if alone {
			return nil, err
		}
		d.Progress.note(err.Error())
		return nil, nil
	}
	style := hiveStyle
	if len(t.Keys) > 0 && t.Keys[0].Bare {
		style = bareStyle
	}
	fixed, _, err := hdfsout.PartitionFolder(d.Partition, style, t.KeyNames()...)
	if err != nil {
		return nil, &UsageError{err}
	}
	below = path.Join(below, fixed)
	partitions, err := table.List(ctx, d.fsys, path.Join(d.dir, below))
	if err != nil {
		return nil, err
	}
	if len(partitions) == 0 {
		d.Progress.note("there is no data in " + d.fsys.URL(path.Join(d.dir, below)))
	}
	target, _ := table.Within(layout.Folder, below)
	var joins []*join
	for _, partition := range partitions {
		j := &join{folder: path.Join(below, partition.Folder), target: target, output: &output{namedLayout: layout}}
		for _, info := range partition.Files {
			if info.Size > 0 && info.Size < int64(layout.FileSize)/2 && !info.BeingWritten {
				file := known[path.Join(j.folder, info.Name)]
				file.Info, file.path = info, path.Join(j.folder, info.Name)
				j.files = append(j.files, file)
			}
		}
		if len(j.files) > 1 {
			slices.SortStableFunc(j.files, func(a, b smallFile) int { return cmp.Compare(a.seq, b.seq) })
			joins = append(joins, j)
		}
	}
	return d.readFooters(ctx, joins)
}

// readFooters settles each join's output, and drops the joins that have no rows.
func (d *destination) readFooters(ctx context.Context, joins []*join) ([]*join, error) {
	err := storage.InParallel(ctx, joins, func(ctx context.Context, _ int, j *join) error { return goneMeansConflict(d.settle(ctx, j)) })
	if err != nil {
		return nil, err
	}
	alike := map[string]*output{} // so that they share an encoder
	for _, j := range joins {
		o := j.output
		key := fmt.Sprint(o.stored, o.Compression, o.Bloom)
		if alike[key] == nil {
			o.rows, o.columns = o.stored, make([]int, len(o.stored.Fields))
			for i := range o.columns {
				o.columns[i] = i
			}
			if err := cmp.Or(o.encodeAsORC(), o.carrySortColumns()); err != nil {
				return nil, &UsageError{err}
			}
			alike[key] = o
		}
		j.output = alike[key]
	}
	return slices.DeleteFunc(joins, func(j *join) bool {
		return !slices.ContainsFunc(j.files, func(f smallFile) bool { return f.rows > 0 })
	}), nil
}

// settle gives a join the widest schema of its files, and the last one's codec and bloom filters.
func (d *destination) settle(ctx context.Context, j *join) error {
	o, widest := j.output, ""
	for i := range j.files {
		file := &j.files[i]
		err := d.withORC(ctx, path.Join(d.dir, file.path), func(orc *orcreader.File) (err error) {
			file.rows = orc.Rows()
			joined := widen(o.stored, orc.Schema())
			if joined == nil {
				return fmt.Errorf("%s and %s cannot be joined: the columns of one must be the first of the other's", widest, orc.Name())
			} else if o.stored == nil || !joined.Equal(o.stored) {
				o.stored, widest = joined, orc.Name()
			}
			if i < len(j.files)-1 {
				return nil
			}
			o.Compression = cmp.Or(o.Compression, orc.Info().Compression)
			if o.Bloom == nil {
				o.Bloom, err = bloomColumns(orc, o.stored)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// widen returns the columns that hold the rows of both, or nil. Hive's _colN stands for any name.
func widen(a, b *schema.Type) *schema.Type {
	if a == nil {
		return b
	}
	if len(b.Fields) > len(a.Fields) {
		a, b = b, a
	}
	fields := slices.Clone(a.Fields)
	for i, field := range b.Fields {
		unnamed := record.Positional(i)
		if fields[i].Name == unnamed {
			fields[i].Name = field.Name
		}
		if !fields[i].Type.Equal(field.Type) || field.Name != unnamed && !strings.EqualFold(fields[i].Name, field.Name) {
			return nil
		}
	}
	return schema.StructOf(fields...)
}

// bloomColumns returns the columns that have bloom filters in a file, by their names in wide.
func bloomColumns(orc *orcreader.File, wide *schema.Type) (names []string, err error) {
	if len(orc.Stripes()) == 0 {
		return nil, nil
	}
	layout, err := orc.Layout(0)
	if err != nil {
		return nil, err
	}
	at := 0
	for i, field := range orc.Schema().Fields {
		if !field.Type.Kind.IsNested() && layout.Columns[at].BloomFilter {
			names = append(names, wide.Fields[i].Name)
		}
		at += meta.CountColumns(field.Type)
	}
	return names, nil
}
