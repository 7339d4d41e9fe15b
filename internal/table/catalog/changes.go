package catalog

import (
	"context"
	"path"
	"slices"

	"orcfan/commit"
	"orcfan/internal/table"
)

// changes is what a run of receipts did to one table.
type changes struct {
	// last is the number of the last receipt.
	last int
	// folders are by their paths from the table's.
	folders map[string]*change
	// cleared are the folders in which they may have removed partitions without files, which no receipt lists.
	cleared []string
}

// change is what they did to one folder.
type change struct {
	// rows has the count of each file that they wrote and did not remove, by name.
	rows map[string]int64
	// isNew is set if the first of them to touch the folder made it.
	isNew bool
	// emptied is set if the last of them left it no file.
	emptied bool
	// overwritten is set if a job that knew the table's declaration replaced all its files.
	overwritten bool
	// rowsChanged is set unless all of them are compactions.
	rowsChanged bool
}

func (c *changes) in(folder string) *change {
	if c.folders[folder] == nil {
		c.folders[folder] = &change{}
	}
	return c.folders[folder]
}

// changesAfter reads the receipts that follow the one numbered seq.
func (b *Binding) changesAfter(ctx context.Context, seq int) (*changes, error) {
	c := &changes{last: seq, folders: map[string]*change{}}
	for receipt, err := range commit.NewStore(b.fs, b.root).Ledger().ReceiptsAfter(ctx, seq) {
		if err == nil {
			err = c.add(receipt, b.folder)
		}
		if err != nil {
			return nil, err
		}
	}
	return c, nil
}

// add takes in what a receipt says of the output in a folder.
func (c *changes) add(receipt *commit.Receipt, output string) error {
	shape, err := table.ShapeIn(receipt, output)
	if err != nil {
		return err
	}
	c.last = receipt.Seq
	byName, changesRows := shape != nil && shape.Metastore != "", receipt.Mode != commit.Compact
	isOurs := slices.ContainsFunc(receipt.Outputs, func(o commit.Output) bool { return o.Folder == output })
	if isOurs && (receipt.Mode == commit.Replace || receipt.Mode == commit.Drop) && !slices.Contains(c.cleared, receipt.Partition) {
		c.cleared = append(c.cleared, receipt.Partition)
	}
	for _, name := range receipt.Added {
		if folder, inside := table.Within(output, name); inside && c.folders[folder] == nil {
			c.in(folder).isNew = true
		}
	}
	for _, replaced := range receipt.Replaced {
		if folder, inside := table.Within(output, replaced.Folder); inside {
			f := c.in(folder)
			f.emptied, f.rowsChanged = replaced.Dropped && changesRows, f.rowsChanged || changesRows
			for _, name := range replaced.Files {
				delete(f.rows, name)
			}
		}
	}
	for _, file := range receipt.Files {
		if folder, inside := table.Within(output, file.Folder()); inside {
			f := c.in(folder)
			if f.rows == nil {
				f.rows = map[string]int64{}
			}
			f.rows[path.Base(file.Path)] = file.Rows
			f.emptied, f.rowsChanged = false, f.rowsChanged || changesRows
			f.overwritten = f.overwritten || byName && (receipt.Mode == commit.Overwrite || receipt.Mode == commit.Replace)
		}
	}
	return nil
}
