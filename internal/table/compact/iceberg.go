package compact

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"orcfan/commit"
	"orcfan/internal/plan"
	"orcfan/internal/spec"
	"orcfan/internal/table/iceberg"
	"orcfan/storage"
)

// icebergBatches divides the partitions that have several small files.
func (p *Planner) icebergBatches(ctx context.Context, s *plan.Settings, yield func(*Batch, error) bool) {
	counts := map[string]int{}
	v, err := p.to.IcebergVersion(ctx)
	if err == nil {
		err = p.eachSmallFile(ctx, s, v, func(f *iceberg.File) { counts[f.Folder]++ })
	}
	if err != nil {
		yield(nil, err)
		return
	}
	batch := &Batch{partitions: map[string]bool{}}
	for _, folder := range slices.Sorted(maps.Keys(counts)) {
		if counts[folder] < 2 {
			continue
		}
		if batch.files >= batchFiles {
			if !yield(batch, nil) {
				return
			}
			batch = &Batch{partitions: map[string]bool{}}
		}
		batch.partitions[folder], batch.files = true, batch.files+counts[folder]
	}
	batch.Last = true
	yield(batch, nil)
}

// eachSmallFile visits the files that may be rewritten, and names the partitions that may not.
func (p *Planner) eachSmallFile(ctx context.Context, s *plan.Settings, v *iceberg.Version, visit func(*iceberg.File)) error {
	inFixed, err := v.InFixed(s.Spec.Partition)
	if err != nil {
		return &spec.UsageError{Err: err}
	}
	var matching []string
	if s.Spec.Where != "" {
		if matching, err = plan.MatchingPartitions(ctx, v, s.Spec.Where); err != nil {
			return err
		}
	}
	return v.EachFile(ctx, func(f *iceberg.File) error {
		_, matches := slices.BinarySearch(matching, f.Folder)
		if isFixed, _ := inFixed(f); !isFixed || !matches && s.Spec.Where != "" || f.Bytes >= int64(s.Outputs[0].FileSize)/2 || p.excluded[f.Path] {
			return nil
		}
		reason := ""
		switch {
		case f.HasDeletes:
			reason = "it has delete files"
		case !f.IsORC:
			reason = "they are not ORC"
		case !f.InCurrentSpec:
			reason = "the table has been partitioned otherwise since"
		case !f.Inside:
			reason = "they lie outside the table's folder"
		default:
			visit(f)
			return nil
		}
		p.note(fmt.Sprintf("left alone: files of %s, because %s; compact them with Trino or Spark", p.url(f.Folder), reason))
		return nil
	})
}

func (p *Planner) planIceberg(ctx context.Context, s *plan.Settings, b *Batch) (*Compaction, error) {
	v, err := p.to.IcebergVersion(ctx)
	if err != nil || len(b.partitions) == 0 {
		return nil, err
	}
	files := map[string][]*iceberg.File{}
	err = p.eachSmallFile(ctx, s, v, func(f *iceberg.File) {
		if b.partitions[f.Folder] {
			files[f.Folder] = append(files[f.Folder], f)
		}
	})
	if err != nil {
		return nil, err
	}
	output, target, err := plan.NewIcebergOutput(v, s.Outputs[0])
	if err != nil {
		return nil, err
	}
	c := &Compaction{Request: commit.Request{Mode: commit.Compact, Target: target.Encode(), Origin: s.Origin(p.to), Replaces: map[string]commit.OldFile{}}}
	var groups []plan.Group
	for _, folder := range slices.Sorted(maps.Keys(files)) {
		if len(files[folder]) < 2 {
			continue
		}
		slices.SortFunc(files[folder], func(a, b *iceberg.File) int {
			return cmp.Or(cmp.Compare(a.Sequence, b.Sequence), cmp.Compare(a.Path, b.Path))
		})
		group := plan.Group{Folder: folder}
		for _, f := range files[folder] {
			old := plan.OldFile{Info: storage.Info{Name: path.Base(f.Path), Size: f.Bytes}, Path: f.Path, Rows: f.Rows}
			if committed := p.receipts.find(f.Path); committed.seq > 0 {
				old.Checksum = committed.checksum.String()
			}
			group.Files, c.Request.Replaces[f.Path] = append(group.Files, old), commit.OldFile{Info: old.Info, Rows: old.Rows}
			c.Summary.RowsIn, c.Summary.RowsWritten = c.Summary.RowsIn+f.Rows, c.Summary.RowsWritten+f.Rows
		}
		groups = append(groups, group)
	}
	if len(groups) == 0 {
		return nil, nil
	}
	c.Summary.Outputs = []commit.Output{{Where: spec.WithoutSecrets(s.Spec.Where), Counts: c.Summary.Counts}}
	c.Plan, err = plan.NewCompaction(ctx, s, p.to, []*plan.Output{output}, groups)
	return c, err
}
