package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/zeebo/xxh3"

	"orcfan/commit"
	"orcfan/internal/hadoop/metastore"
	"orcfan/internal/table"
	"orcfan/schema"
	"orcfan/storage"
)

// declaredColumns returns the columns of an entry that fetch has accepted.
func (b *Binding) declaredColumns() *schema.Type {
	fields, _ := fieldsOf(b.entry.Storage.Columns)
	return schema.StructOf(fields...)
}

// hasColumns reports whether the columns in the metastore read files of the given ones.
func (b *Binding) hasColumns(columns *schema.Type) bool {
	wanted := table.Union(b.stored, columns)
	return len(b.unsent) == 0 && wanted != nil && wanted.Equal(b.stored)
}

// addColumns widens the table's columns so that they read files of the given
// ones. If another job has taken their place, the error is a commit conflict.
func (b *Binding) addColumns(ctx context.Context, columns *schema.Type) error {
	var own string // the change that this call has logged
	for refusals := 0; !b.hasColumns(columns); {
		declared := b.declaredColumns()
		wanted := table.Union(declared, columns)
		if wanted == nil {
			return &commit.Refusal{Reason: fmt.Sprintf("the columns of %s changed while the job ran", b.Name), Conflict: true}
		}
		var err error
		if change := b.nextChange(); !wanted.Equal(declared) {
			if err = b.logColumns(ctx, wanted); err == nil {
				own = change
			}
		}
		if err == nil {
			err = b.alter(ctx)
		}
		if isRefusal(err) {
			refusals++
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
		if err := b.refetch(ctx); err != nil {
			return err
		}
		if refusals > maxRefusals && !b.hasColumns(columns) {
			return b.withdraw(ctx, own, err)
		}
	}
	return nil
}

// withdraw takes our own change out of the log, where it would fail every later job,
// and explains the server's refusal. A change that another job made or followed must stay.
func (b *Binding) withdraw(ctx context.Context, own string, refusal error) error {
	left := b.unsent
	if n := len(left); n > 0 && left[n-1] == own && b.fs.RemoveAll(ctx, own) == nil {
		left = left[:n-1]
	}
	err := fmt.Errorf("cannot change the columns of %s: %w", b.Name, refusal)
	if len(left) > 0 {
		return fmt.Errorf("%w; if the table is not to have those columns, delete %s while no job runs", err, b.fs.URL(left[0]))
	}
	return err
}

// alter sends the table's entry back. That undoes any change of columns that
// another job has made since the entry was read, so it then makes those again.
func (b *Binding) alter(ctx context.Context) error {
	for {
		if err := b.client.AlterTable(ctx, b.entry); err != nil {
			return err
		}
		b.noteNewColumns()
		b.stored, b.unsent = b.declaredColumns(), nil
		if overtaken, err := storage.Exists(ctx, b.fs, b.nextChange()); !overtaken || err != nil {
			return err
		}
		if err := b.refetch(ctx); err != nil || len(b.unsent) == 0 {
			return err
		}
	}
}

// isRefusal reports whether the server answered with an error, as opposed to not answering.
func isRefusal(err error) bool { return errors.As(err, new(*metastore.Error)) }

func (b *Binding) noteNewColumns() {
	for i, field := range b.declaredColumns().Fields {
		if i >= len(b.stored.Fields) {
			b.note("added the column %s %s to %s", field.Name, field.Type, b.Name)
		} else if !field.Type.Equal(b.stored.Fields[i].Type) {
			b.note("widened the column %s of %s to %s", field.Name, b.Name, field.Type)
		}
	}
}

func (b *Binding) note(format string, args ...any) {
	if b.options.Notify != nil {
		b.options.Notify(fmt.Sprintf(format, args...))
	}
}

// widensToTable reports whether the table's columns read the files of a
// partition, which has columns of its own. Their names may differ.
func (b *Binding) widensToTable(p *metastore.Partition) bool {
	own, err := fieldsOf(p.Storage.Columns)
	declared := b.declaredColumns().Fields
	common := min(len(own), len(declared))
	return err == nil && slices.EqualFunc(own[:common], declared[:common], func(a, b schema.Field) bool { return table.Widens(a.Type, b.Type) })
}

// digestOf is the same for columns with the same names and types.
func digestOf(columns []metastore.Column) uint64 {
	var hash xxh3.Hasher
	for _, column := range columns {
		hash.WriteString(column.Name + "\x00" + column.Type + "\x00")
	}
	return hash.Sum64()
}
