package job

import (
	"context"
	"path"
	"slices"
	"sync"

	"orcfan/commit"
)

// DryRun plans a job and makes the checks that Run makes before any work. It
// changes nothing. It reads only the start of the input, unless an overwrite
// finds data: then it reads all, to learn which keys it would replace.
func DryRun(ctx context.Context, spec Spec) (*Preview, error) {
	d, err := openForLoad(ctx, spec)
	if err != nil {
		return nil, err
	}
	defer d.mounts.Close()
	return withRoom(ctx, d.config, d.preview)
}

func (d *destination) preview(ctx context.Context) (*Preview, error) {
	l, err := d.prepare(ctx)
	if err != nil {
		return nil, err
	}
	p := &Preview{
		Reading: l.reading, Done: l.Done, InputFiles: len(l.files), InputBytes: l.inputBytes(), Workers: d.budget.Workers,
	}
	if l.Done != nil {
		return p, nil
	}
	p.SplitSize = l.splitOptions().Size
	if l.Engine == "yarn" {
		p.SplitSize = l.yarnSplitSize()
		p.Workers = int((l.source.TextBytes() + p.SplitSize - 1) / p.SplitSize) // its mappers
	}
	for _, o := range l.tables {
		out := PreviewOutput{Name: o.Name, URL: d.fsys.URL(path.Join(d.dir, o.root)), Format: o.Format, Keys: o.Keys, Where: o.Where}
		if !o.isText() {
			out.Columns = o.stored
		}
		p.Outputs = append(p.Outputs, out)
	}
	p.Replaced, err = l.Load.Preview(ctx, nil)
	if err != nil || len(p.Replaced) == 0 || commit.Mode(l.Mode) != commit.Overwrite && !l.source.Empty() {
		return p, err
	}
	folders, err := l.folders(ctx)
	if err != nil || len(folders) == 0 { // a job that writes no rows deletes nothing
		p.Replaced = nil
		return p, err
	}
	p.Replaced, err = l.Load.Preview(ctx, folders)
	return p, err
}

// folders runs the split tasks, and keeps only the folders that their pieces are for.
func (l *load) folders(ctx context.Context) ([]string, error) {
	if l.source.Empty() {
		return nil, nil
	}
	var sink keySink
	_, err := splitEach(ctx, newLocalRun(l.plan), l.inputBytes(), func(int) *keySink { return &sink })
	var folders []string
	for key := range sink.keys.Range {
		if number, folder := parsePieceKey(key.(string)); number < len(l.tables) {
			folders = append(folders, path.Join(l.tables[number].root, folder))
		}
	}
	slices.Sort(folders)
	return folders, err
}

// keySink drops pieces, and notes their keys.
type keySink struct{ keys sync.Map }

func (s *keySink) Put(key string, _ ...[]byte) error {
	s.keys.Store(key, nil)
	return nil
}
