package plan

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"orcfan/commit"
	"orcfan/internal/input"
	"orcfan/internal/spec"
	"orcfan/internal/table"
	"orcfan/internal/table/catalog"
)

// fit refuses to write an output's folders into a table that they would harm.
// It returns the shape that the table has afterwards.
func (l *Load) fit(ctx context.Context, o *resolved, t *table.Table, folders []string) (table.Shape, error) {
	if err := o.checkDeclaration(t); err != nil {
		return table.Shape{}, err
	}
	if len(l.Files) == 0 && o.Text != nil { // with no file, nothing shows how its lines would lie
		return o.shape, nil
	}
	shape, err := t.Fit(o.shape)
	mode := commit.Mode(l.settings.Spec.Mode)
	replaces := mode == commit.Replace
	replacesAll := replaces && l.fixed.path == ""
	if replacesAll || mode == commit.Overwrite && len(shape.Keys) == 0 { // no old file stays
		shape.Undeclared = nil
	}
	if err == nil && !replacesAll {
		err = t.CheckDerivation(o.shape)
	}
	if err == nil {
		err = t.CheckBuckets(ctx, l.settings.Spec.NotBucketed)
	}
	if err == nil && l.to.Tables[o.Folder] != nil {
		err = catalog.NewTable{Shape: shape}.Check()
	}
	if d := t.Declared; err == nil && d != nil && len(shape.Columns.Fields) > len(d.Columns.Fields) && strings.EqualFold(l.settings.Spec.NewColumns, input.FailNewColumns) {
		err = input.NewColumnError(shape.Columns.Fields[len(d.Columns.Fields)].Name) // one that --schema or --select brings
	}
	ownLocations := l.ownLocations[o.Folder]
	folders = slices.DeleteFunc(folders, func(folder string) bool { return slices.Contains(ownLocations, folder) })
	if err == nil && replaces {
		err = t.CheckReplace(ctx, l.target, ownLocations...)
	}
	if err == nil {
		err = t.CheckSpelling(ctx, o.shape, folders)
	}
	return shape, o.Blame(err)
}

// ReceiptOutputs returns the outputs as the receipt describes them, without their counts.
func (l *Load) ReceiptOutputs() []commit.Output {
	outputs := make([]commit.Output, len(l.settings.Outputs))
	for i, o := range l.settings.Outputs {
		outputs[i] = commit.Output{Name: o.Name, Folder: o.Folder, Where: spec.WithoutSecrets(recordedCondition(o))}
	}
	for i, o := range l.tables {
		outputs[i].Table, _ = json.Marshal(o.shape)
	}
	return outputs
}

// CheckBeforePublishing looks at the tables again, now that the job's folders
// are known and other jobs may have changed them. It updates the outputs' shapes.
func (l *Load) CheckBeforePublishing(ctx context.Context, files []commit.File, outputs []commit.Output) error {
	if l.iceberg != nil { // its commit checks the version that it adds to
		return nil
	}
	tables, err := l.describeTables(ctx)
	if err != nil {
		return err
	}
	for i, o := range l.tables {
		shape, err := l.fit(ctx, o, tables[i], o.foldersOf(files))
		if err != nil {
			return err
		}
		outputs[i].Table, _ = json.Marshal(shape)
	}
	return nil
}

// foldersOf returns the folders of the output's files, as paths from its own.
func (o *resolved) foldersOf(files []commit.File) (folders []string) {
	for _, file := range files {
		if file.Output == o.Name {
			folders = append(folders, strings.TrimPrefix(strings.TrimPrefix(file.Folder(), o.Folder), "/"))
		}
	}
	return slices.Compact(folders)
}
