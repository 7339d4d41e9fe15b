// Package compact plans a compaction: which files of a table to rewrite
// together, and how to store their rows.
//
// A Planner lists the table in batches of folders (folders.go). For each batch
// it learns how the files are stored (samples.go, footers.go) and groups those
// that agree (groups.go). A batch is one commit, so memory does not grow with
// the table.
package compact

import (
	"context"
	"fmt"
	"path"
	"sync"

	"orcfan/commit"
	"orcfan/internal/plan"
	"orcfan/internal/spec"
)

// maxNotes is how many files are named as left alone or apart.
const maxNotes = 20

// Planner plans the batches of one compaction, in turn.
type Planner struct {
	to plan.Destination
	// scope is the path below the destination that is compacted.
	scope    string
	receipts receiptIndex
	// excluded are the paths of the files whose values turned out not to be copyable.
	excluded map[string]bool

	noting sync.Mutex
	noted  map[string]bool
}

// NewPlanner reads the table's receipts.
func NewPlanner(ctx context.Context, to plan.Destination, scope string) (*Planner, error) {
	p := &Planner{to: to, scope: scope, receipts: newReceiptIndex(), excluded: map[string]bool{}, noted: map[string]bool{}}
	return p, p.receipts.update(ctx, to.Commits, scope)
}

// Compaction is a Plan, and what its commit needs.
type Compaction struct {
	Plan    *plan.Plan
	Request commit.Request
	Summary commit.Summary
}

// Plan finds what there is to rewrite in a batch, and returns nil if there is
// nothing. Called again for the same batch, it looks at the folders anew.
func (p *Planner) Plan(ctx context.Context, s *plan.Settings, b *Batch) (*Compaction, error) {
	if p.to.Iceberg != nil {
		return p.planIceberg(ctx, s, b)
	}
	if b.planned {
		if err := p.list(ctx, b.folders); err != nil {
			return nil, err
		}
	}
	b.planned = true
	if err := p.receipts.update(ctx, p.to.Commits, p.scope); err != nil {
		return nil, err
	}
	groups, err := p.findGroups(ctx, b.folders)
	if err != nil || len(groups) == 0 {
		return nil, err
	}
	planned, err := newPlan(ctx, s, p.to, groups)
	if err != nil {
		return nil, err
	}
	c := &Compaction{Plan: planned, Request: requestFor(groups), Summary: summaryOf(groups)}
	c.Request.Origin = s.Origin(p.to)
	return c, nil
}

// Preview returns the files that a compaction would rewrite, by folder.
func (p *Planner) Preview(ctx context.Context, s *plan.Settings) (folders []commit.Replaced, err error) {
	for batch, err := range p.Batches(ctx, s) {
		var c *Compaction
		if err == nil {
			c, err = p.Plan(ctx, s, batch)
		}
		if err != nil {
			return nil, err
		}
		if c == nil {
			continue
		}
		for _, g := range c.Plan.Groups {
			if len(folders) == 0 || folders[len(folders)-1].Folder != g.Folder {
				folders = append(folders, commit.Replaced{Folder: g.Folder, RowsBefore: new(int64)})
			}
			folder := &folders[len(folders)-1]
			for _, file := range g.Files {
				folder.Files = append(folder.Files, path.Base(file.Path))
				folder.Bytes += file.Info.Size
				folder.RowsAfter += file.Rows
			}
			*folder.RowsBefore = folder.RowsAfter
		}
	}
	return folders, nil
}

// Exclude leaves a file out of later plans, and says why.
func (p *Planner) Exclude(file *plan.CannotCopyError) {
	p.excluded[file.Path] = true
	p.note("left alone: " + file.Error())
}

// note passes a message on once, unless there have been too many.
func (p *Planner) note(message string) {
	p.noting.Lock()
	defer p.noting.Unlock()
	if p.noted[message] || len(p.noted) > maxNotes {
		return
	}
	p.noted[message] = true
	if len(p.noted) > maxNotes {
		message = "more files are left alone; compact one partition to see which"
	}
	p.to.Note(message)
}

func newPlan(ctx context.Context, s *plan.Settings, to plan.Destination, groups []*group) (*plan.Plan, error) {
	var outputs []*plan.Output
	var planned []plan.Group
	numbers := map[string]int{} // groups that are stored alike share an output, and so an encoder
	for _, g := range groups {
		layout := g.layout()
		key := fmt.Sprintf("%q %p %s %q %v %d", layout.Folder, g.columns, layout.Compression, layout.Bloom, g.conventions, g.number)
		if _, known := numbers[key]; !known {
			o, err := plan.NewCompactionOutput(len(outputs), layout, g.columns, &g.conventions)
			if err != nil {
				return nil, err
			}
			o.Buckets = g.folder.output.buckets()
			if g.number > 0 {
				o.NameSuffix = fmt.Sprint("-", g.number)
			}
			numbers[key], outputs = o.Number, append(outputs, o)
		}
		files := make([]plan.OldFile, len(g.files))
		for i, f := range g.files {
			files[i] = f.OldFile
		}
		planned = append(planned, plan.Group{Output: numbers[key], Folder: g.folder.path, Bucket: g.files[0].bucket, Files: files})
	}
	return plan.NewCompaction(ctx, s, to, outputs, planned)
}

func requestFor(groups []*group) commit.Request {
	r := commit.Request{Mode: commit.Compact, Partition: groups[0].folder.output.target, Replaces: map[string]commit.OldFile{}}
	lastOutput := ""
	for _, g := range groups {
		o := g.folder.output
		if o.target != r.Partition { // the outputs spell their folders differently
			r.Partition = ""
		}
		if o.layout.Folder != lastOutput {
			r.Folders, lastOutput = append(r.Folders, o.layout.Folder), o.layout.Folder
		}
		for _, f := range g.files {
			r.Replaces[f.Path] = commit.OldFile{Info: f.Info, Rows: f.Rows}
		}
	}
	return r
}

func summaryOf(groups []*group) (s commit.Summary) {
	for i, g := range groups {
		if o := g.folder.output; i == 0 || o != groups[i-1].folder.output {
			s.Outputs = append(s.Outputs, commit.Output{Name: o.layout.Name, Folder: o.layout.Folder, Where: spec.WithoutSecrets(o.where)})
		}
		for _, f := range g.files {
			for _, counts := range []*commit.Counts{&s.Counts, &s.Outputs[len(s.Outputs)-1].Counts} {
				counts.RowsIn += f.Rows
				counts.RowsWritten += f.Rows
			}
		}
	}
	return s
}
