package compact

import (
	"bytes"
	"context"
	"maps"
	"path"
	"slices"

	"orcfan/commit"
	"orcfan/internal/plan"
	"orcfan/storage"
)

// sampledSize is the size up to which opening a file costs much, beside copying it.
const sampledSize = 1 << 20

// describeFiles fills in the files of a batch. All that one load wrote to one output have the same
// format, and its receipt gives their rows. So one sample stands for the small ones among them.
func (p *Planner) describeFiles(ctx context.Context, joinable [][]*file, pool *pool) error {
	var unknown []*file
	byOrigin := map[uint32][]*file{}
	for _, files := range joinable {
		for _, f := range files {
			if c := f.committed; c.origin > 0 && c.rows > 0 && len(files) > 1 && f.isSmall() && f.Size > 0 && f.Size <= sampledSize {
				byOrigin[c.origin] = append(byOrigin[c.origin], f)
			} else {
				unknown = append(unknown, f)
			}
		}
	}
	loads := slices.Collect(maps.Values(byOrigin))
	err := storage.InParallel(ctx, loads, func(ctx context.Context, i int, files []*file) (err error) {
		loads[i], err = p.describeBySample(ctx, files, pool)
		return err
	})
	if err != nil {
		return err
	}
	return storage.InParallel(ctx, slices.Concat(append(loads, unknown)...), func(ctx context.Context, _ int, f *file) error {
		return p.readFooter(ctx, f, pool)
	})
}

// describeBySample gives files the format of the first, if that is still as its load wrote it.
// Each of the others is checked as it is copied. It returns the files that are left to describe.
func (p *Planner) describeBySample(ctx context.Context, files []*file, pool *pool) ([]*file, error) {
	sample, others := files[0], files[1:]
	data, err := storage.ReadFile(ctx, p.to.FS, path.Join(p.to.Dir, sample.Path))
	if err != nil {
		return nil, plan.GoneMeansConflict(err)
	}
	if err := p.parseFooter(sample, bytes.NewReader(data), int64(len(data)), pool); err != nil {
		return nil, err
	}
	var sum commit.Checksum
	sum.Write(data)
	if sum != sample.committed.checksum || sample.columns == nil {
		return others, nil
	}
	for _, f := range others {
		f.format, f.Rows = sample.format, f.committed.rows
	}
	return nil, nil
}
