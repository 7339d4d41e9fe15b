package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"orcfan/internal/table/hivepath"
	"orcfan/schema"
)

// Fit refuses a job whose files or folders would not read as part of the table.
// New columns at the end and wider types fit, and so does a job that is from before
// such a change. It returns the table's shape once the job has committed, for the receipt.
func (t *Table) Fit(job Shape) (Shape, error) {
	if !t.HasData && t.Declared == nil {
		return job, nil
	}
	if problem := cmp.Or(t.formatProblem(job), t.keyProblem(job), t.columnProblem(job), t.undeclaredProblem(job)); problem != "" {
		return Shape{}, fmt.Errorf("the job does not fit the table in %s: %s", t.URL(), problem)
	}
	merged := job
	merged.Keys = slices.Clone(job.Keys)
	for i, key := range t.Keys {
		merged.Keys[i].Type = mergeKeyType(key, job.Keys[i])
		merged.Keys[i].Expression = cmp.Or(job.Keys[i].Expression, key.Expression)
		if t.Declared != nil {
			merged.Keys[i].Type = key.Type
		}
	}
	if job.Format == ORC {
		merged.Columns, merged.Added, merged.Widened = t.Columns, t.Added, t.Widened
		merged.widen(job.Columns)
		if t.Undeclared != nil {
			merged.Undeclared = t.columnsAfter(len(merged.Columns.Fields), nil)
		}
		if t.Columns != nil {
			merged.New = len(merged.Columns.Fields) - len(t.Columns.Fields)
			merged.NewTypes = !slices.EqualFunc(t.Columns.Fields, merged.Columns.Fields[:len(t.Columns.Fields)], sameType)
		}
	}
	return merged, nil
}

func (t *Table) formatProblem(job Shape) string {
	switch {
	case t.Format != "" && t.Format != job.Format:
		return fmt.Sprintf("it holds %s files, and the job writes %s; choose another output or --format", t.Format, job.Format)
	case t.Text != nil && job.Text != nil && *t.Text != *job.Text:
		return fmt.Sprintf("its lines are %v, and the job's are %v; text is passed through unchanged, so choose another output", t.Text, job.Text)
	}
	return ""
}

func (s *TextShape) String() string {
	header := "no header"
	if s.Header {
		header = "a header"
	}
	return fmt.Sprintf("%s (delimiter %q, escape %q, null %q, %s)", s.Format, s.Delimiter, s.Escape, s.Null, header)
}

func (t *Table) keyProblem(job Shape) string {
	if sameLayout(t.Keys, job.Keys) {
		have, want := cmp.Or(t.NullKey, hivepath.NullValue), cmp.Or(job.NullKey, hivepath.NullValue)
		if t.fromReceipt && have != want && slices.ContainsFunc(job.Keys, func(k Key) bool { return !k.Fixed }) {
			return fmt.Sprintf("its null keys are in folders called %s, and the job's would be in %s; pass --null-key %s", have, want, have)
		}
		return ""
	}
	have, want := describeKeys(t.Keys), describeKeys(job.Keys)
	if strings.EqualFold(have, want) {
		return fmt.Sprintf("it has %s, and another of the job's tables has %s; write each by a job of its own", have, want)
	}
	return fmt.Sprintf("it has %s, and the job writes %s; give the table's keys in order with --partition and --key, or choose another output", have, want)
}

func (t *Table) columnProblem(job Shape) string {
	switch {
	case t.Columns == nil || job.Columns == nil:
		return ""
	case job.Format == Text:
		if job.Text != nil && job.Text.Header && !slices.EqualFunc(t.Columns.Names(), job.Columns.Names(), strings.EqualFold) {
			return fmt.Sprintf("its header is %s, and the job's is %s", nameList(t.Columns), nameList(job.Columns))
		}
		return ""
	}
	have, want := t.Columns.Fields, job.Columns.Fields
	n := commonColumns(t.Columns, job.Columns)
	for i := range n {
		// Readers could take a narrower type, but a job that gives one is likely a mistake.
		if !Widens(have[i].Type, want[i].Type) && !t.wasWidened(have[i].Name) && t.Declared == nil {
			n = i
			break
		}
	}
	hasAll, lacksOnlyAdded := n == len(have), n == len(want) && (n >= len(have)-t.Added || t.Declared != nil)
	switch {
	case hasAll || lacksOnlyAdded:
		return ""
	case n < len(want) && (strings.EqualFold(have[n].Name, want[n].Name) || isPositional(t.Columns) || isPositional(job.Columns)):
		return fmt.Sprintf("its column %s is of type %s, and the job's %s is %s; give that type in --schema, or load into a new table",
			have[n].Name, have[n].Type, want[n].Name, want[n].Type)
	case n == len(want) || job.Columns.Index(have[n].Name) < 0:
		return fmt.Sprintf("the job lacks its column %s; the table's columns are %s", have[n].Name, t.Columns)
	default:
		return fmt.Sprintf("its column %d is %s, and the job's is %s; readers match columns by position, and new ones go last, so pass --columns %s",
			n+1, have[n].Name, want[n].Name, nameList(t.tableOrder(job.Columns)))
	}
}

// tableOrder puts columns in the table's order, new ones last.
func (t *Table) tableOrder(columns *schema.Type) *schema.Type {
	place := func(f schema.Field) int {
		if at := t.Columns.Index(f.Name); at >= 0 {
			return at
		}
		return len(t.Columns.Fields)
	}
	fields := slices.Clone(columns.Fields)
	slices.SortStableFunc(fields, func(a, b schema.Field) int { return cmp.Compare(place(a), place(b)) })
	return schema.StructOf(fields...)
}

func sameType(a, b schema.Field) bool { return a.Type.Equal(b.Type) }

func nameList(columns *schema.Type) string { return strings.Join(columns.Names(), ",") }

// mergeKeyType returns a type that holds the values of both.
func mergeKeyType(table, job Key) *schema.Type {
	switch {
	case table.Type == nil || job.Type == nil:
		return cmp.Or(job.Type, table.Type)
	case job.Fixed:
		return table.Type
	case table.Fixed || table.Type.Equal(job.Type):
		return job.Type
	case table.Type.Kind.IsInteger() && job.Type.Kind.IsInteger():
		return schema.Of(max(table.Type.Kind, job.Type.Kind))
	}
	return schema.Of(schema.String)
}
