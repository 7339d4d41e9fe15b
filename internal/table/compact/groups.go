package compact

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"orcfan/internal/input/record"
	"orcfan/internal/orc/meta"
	"orcfan/internal/plan"
	"orcfan/internal/spec"
	"orcfan/schema"
)

// group is files of one folder that agree, in the order that they were loaded.
type group struct {
	folder *folder
	// number counts the groups of a folder, or of a bucket, that are rewritten, from 0.
	number      int
	files       []*file
	columns     *schema.Type
	conventions meta.Conventions
}

// findGroups returns the groups that are worth rewriting.
func (p *Planner) findGroups(ctx context.Context, folders []*folder) ([]*group, error) {
	var joinable [][]*file
	for _, f := range folders {
		joinable = append(joinable, p.byBucket(f, p.filesOf(f))...)
	}
	pool := newPool()
	if err := p.describeFiles(ctx, joinable, pool); err != nil {
		return nil, err
	}
	var all []*group
	for _, files := range joinable {
		number := 0
		for _, g := range p.groupFiles(files, pool) {
			if len(g.files) > 1 || g.files[0].smallStripes {
				g.number, all = number, append(all, g)
				number++
			}
		}
	}
	return all, p.checkPartitions(ctx, all)
}

// filesOf returns a folder's files in the order that they were loaded.
func (p *Planner) filesOf(dir *folder) (files []*file) {
	for _, info := range dir.files {
		f := &file{OldFile: plan.OldFile{Info: info, Path: path.Join(dir.path, info.Name)}, folder: dir}
		if f.committed = p.receipts.find(f.Path); f.committed.seq > 0 {
			f.Checksum = f.committed.checksum.String()
		}
		if !p.excluded[f.Path] {
			files = append(files, f)
		}
	}
	slices.SortStableFunc(files, func(a, b *file) int { return cmp.Compare(a.committed.seq, b.committed.seq) })
	return files
}

// groupFiles puts each file of one folder in the first group that it agrees with.
func (p *Planner) groupFiles(files []*file, pool *pool) (groups []*group) {
	var rowless []*file
	for _, f := range files {
		switch {
		case f.columns == nil:
		case f.Rows == 0:
			rowless = append(rowless, f)
		default:
			at := slices.IndexFunc(groups, func(g *group) bool { return g.disagreement(f) == "" })
			if at >= 0 {
				groups[at].add(f, pool)
				continue
			}
			if len(groups) > 0 {
				p.note(fmt.Sprintf("%s is not joined with %s: %s", p.url(f.Path), groups[0].files[0].Name, groups[0].disagreement(f)))
			}
			groups = append(groups, &group{folder: f.folder, files: []*file{f}, columns: f.columns, conventions: f.conventions})
		}
	}
	if len(groups) > 0 { // files without rows have nothing to disagree about
		groups[0].files = append(rowless, groups[0].files...)
	}
	return groups
}

// disagreement says why a file cannot join the group, or is "".
func (g *group) disagreement(f *file) string {
	ours, theirs := &g.conventions, &f.conventions
	switch {
	case ours.Calendar != theirs.Calendar:
		return "they are marked with different calendars"
	case ours.FromJava != theirs.FromJava:
		return "their writers count old days and times differently"
	case ours.Timezone != theirs.Timezone:
		return fmt.Sprintf("they were written in different time zones, %q and %q", theirs.Timezone, ours.Timezone)
	case widen(g.columns, f.columns) == nil:
		return "the columns of one must be the first of the other's, with the same types and type attributes"
	}
	if name := cmp.Or(missingItem(ours, theirs), missingItem(theirs, ours)); name != "" {
		return fmt.Sprintf("their user metadata differs in %.80q", name)
	}
	return ""
}

// queryIDs are the user metadata in which Trino and Presto name the query that wrote a file.
// No reader looks at them, and no two loads have the same.
var queryIDs = []string{"trino_query_id", "presto_query_id"}

// missingItem returns the name of user metadata that a has and b lacks, or has with another value.
func missingItem(a, b *meta.Conventions) string {
	for _, item := range a.UserMetadata {
		same := func(other meta.UserMetadataItem) bool {
			return other.Name == item.Name && bytes.Equal(other.Value, item.Value)
		}
		if !slices.Contains(queryIDs, item.Name) && !slices.ContainsFunc(b.UserMetadata, same) {
			return item.Name
		}
	}
	return ""
}

func (g *group) add(f *file, pool *pool) {
	if g.columns != f.columns {
		g.columns = pool.columns(widen(g.columns, f.columns))
	}
	g.conventions.KeepCommonMetadata(&f.conventions)
	g.files = append(g.files, f)
}

// widen returns the columns that hold the rows of both, or nil. Hive's _colN stands for any name.
func widen(a, b *schema.Type) *schema.Type {
	if a == b {
		return a
	}
	if len(b.Fields) > len(a.Fields) {
		a, b = b, a
	}
	wide := *a
	wide.Fields = slices.Clone(a.Fields)
	for i, field := range b.Fields {
		unnamed, ours := record.Positional(i), &wide.Fields[i]
		if ours.Name == unnamed {
			ours.Name = field.Name
		}
		if !ours.Type.Identical(field.Type) || field.Name != unnamed && !strings.EqualFold(ours.Name, field.Name) {
			return nil
		}
	}
	if !slices.Equal(a.Attributes, b.Attributes) {
		return nil
	}
	return &wide
}

// layout returns the user's settings, with the last file's codec and bloom filters unless they name others.
func (g *group) layout() spec.Output {
	layout, last := g.folder.output.layout, g.files[len(g.files)-1]
	layout.Compression = cmp.Or(layout.Compression, last.compression)
	if d := g.folder.output.declared; d != nil && len(d.SortBy) > 0 {
		layout.SortBy = d.OrderFor(g.columns)
	}
	if layout.Bloom == nil {
		for _, column := range last.bloom {
			layout.Bloom = append(layout.Bloom, g.columns.Fields[column].Name)
		}
	}
	if g.conventions.Timezone == "" { // what a time hashes to would depend on the reader's zone
		layout.Bloom = slices.DeleteFunc(slices.Clone(layout.Bloom), func(name string) bool {
			at := g.columns.Index(name)
			return at >= 0 && g.columns.Fields[at].Type.Kind == schema.Timestamp
		})
	}
	return layout
}
