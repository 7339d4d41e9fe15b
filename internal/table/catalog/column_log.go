package catalog

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"

	"orcfan/internal/table"
	"orcfan/schema"
	"orcfan/storage"
)

// A metastore lets the last writer win, so two jobs could each put their own
// column in one place, and a late call could take a column away. Each change of
// columns is therefore first logged in the work folder, where only one job can
// take the next number. The table's entry counts the changes that it has. A late
// call lowers that count, and a user who drops a column does not.
const (
	changeCountProperty = "orcfan.column.changes"
	changeFile          = "columns.json"
)

func (b *Binding) changeCount() int {
	count, _ := strconv.Atoi(b.entry.Parameters[changeCountProperty])
	return count
}

// nextChange names the folder of the change that follows the entry. A change
// does not apply to a table that was created anew, or that a user has given other columns.
func (b *Binding) nextChange() string {
	return b.stateFile(fmt.Sprintf("columns-%d-%d-%016x", b.entry.Created(), b.changeCount()+1, digestOf(b.entry.Storage.Columns)))
}

// replayColumns gives a newly read entry the logged changes that it lacks.
func (b *Binding) replayColumns(ctx context.Context) error {
	b.stored, b.unsent = b.declaredColumns(), nil
	for {
		change := b.nextChange()
		data, err := storage.ReadFile(ctx, b.fs, path.Join(change, changeFile))
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			return err
		}
		columns := new(schema.Type)
		if json.Unmarshal(data, columns) != nil || len(columns.Fields) < len(b.entry.Storage.Columns) {
			return fmt.Errorf("%s is damaged; delete it", b.fs.URL(change))
		}
		if err := b.setColumns(columns); err != nil {
			return err
		}
	}
}

// logColumns makes columns the next change. If another job was first, the error
// matches fs.ErrExist, and the entry must be read anew.
func (b *Binding) logColumns(ctx context.Context, columns *schema.Type) error {
	change, draft := b.nextChange(), b.stateFile("draft-"+rand.Text())
	if err := b.setColumns(columns); err != nil {
		return err
	}
	defer b.fs.RemoveAll(ctx, draft)
	if err := b.fs.Mkdir(ctx, draft, storage.WithMode(0o755)); err != nil {
		return err
	}
	if err := b.writeJSON(ctx, path.Join(draft, changeFile), columns); err != nil {
		return err
	}
	return b.fs.Rename(ctx, draft, change) // a folder, since a file would replace another
}

// setColumns makes the next change in our copy of the entry. The new columns start with its present ones.
func (b *Binding) setColumns(columns *schema.Type) error {
	entry := b.entry
	if err := setSparkSchema(entry, b.declaredColumns(), columns); err != nil {
		return err
	}
	b.unsent = append(b.unsent, b.nextChange())
	entry.Parameters[changeCountProperty] = strconv.Itoa(b.changeCount() + 1)
	if table.HasCapitals(columns.Fields) {
		entry.Parameters[table.PositionalProperty] = "true"
	}
	entry.Storage.Columns = columnsOf(columns.Fields, entry.Storage.Columns)
	return nil
}
