package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"orcfan/commit"
	"orcfan/internal/hadoop/metastore"
	"orcfan/internal/table"
	"orcfan/storage"
)

// Update says what a job changed in the metastore.
type Update struct {
	// Table is DB.NAME.
	Table string `json:"table"`
	// Folder is that of the named output, or "".
	Folder string `json:"folder,omitempty"`
	// These count partitions.
	Added   int `json:"partitions_added"`
	Altered int `json:"partitions_altered"`
	Dropped int `json:"partitions_dropped"`
}

// maxRefusals is how often the server may refuse a change. It does so
// when another job changes the same table or partition at that moment.
const maxRefusals = 3

type unfinished struct {
	table *Binding
	cause error
}

func (u *unfinished) Error() string {
	return fmt.Sprintf("the files are committed, but the metastore's table %s is not yet up to date: %v; run the job again or `orcfan recover %s` to finish",
		u.table.Name, u.cause, u.table.fs.URL(u.table.root))
}

func (u *unfinished) Unwrap() []error { return []error{commit.ErrUnfinished, u.cause} }

// updater is one table's part in a call of Bindings.Update.
type updater struct {
	*Binding
	// wrote is set if the round in hand has sent a change.
	wrote bool
}

func (u *updater) run(ctx context.Context, own *commit.Receipt) error {
	markers, err := u.listMarkers(ctx)
	if err != nil {
		return err
	}
	from := u.link.Updated
	if own != nil && own.Seq > 0 {
		from = min(from, own.Seq-1)
	}
	for _, m := range markers {
		from = min(from, m.from)
	}
	changes, err := u.changesAfter(ctx, from)
	if err != nil {
		return err
	}
	if ready, err := u.ensureTable(ctx, changes); !ready || err != nil {
		return err
	}
	if changes.last == from && !u.link.Creating && len(markers) == 0 && len(u.unsent) == 0 {
		return nil
	}
	mine, err := u.addMarker(ctx, from)
	if err != nil {
		return err
	}
	if err := u.applyUntilCurrent(ctx, changes); err != nil {
		return err
	}
	if err := u.saveLink(ctx, changes.last, false); err != nil {
		return err
	}
	for _, m := range append(markers, mine) {
		if m.expired {
			u.fs.Remove(ctx, m.name) // one that stays only costs a later job some calls
		}
	}
	u.prepared = ""
	return nil
}

// ensureTable creates the table if no job has yet. A new table's changes are all
// its folders, whoever wrote them. It reports false if there is nothing to declare.
func (u *updater) ensureTable(ctx context.Context, changes *changes) (ready bool, err error) {
	if u.entry == nil {
		found, err := u.Describe(ctx)
		if err != nil || !found.HasData && u.entry == nil {
			return false, err
		}
		if err := (NewTable{Shape: found.Shape}).Check(); err != nil {
			return false, err
		}
		if err := u.remember(ctx); err != nil {
			return false, err
		}
		if err := u.create(ctx, NewTable{Shape: found.Shape}, nil); err != nil {
			return false, err
		}
	}
	if err := u.remember(ctx); err != nil || !u.link.Creating {
		return true, err
	}
	folders, err := u.listFolders(ctx)
	for _, folder := range folders {
		changes.in(folder).isNew = true
	}
	return true, err
}

// applyUntilCurrent applies changes. Another job may commit meanwhile, and our
// counts may then have replaced its newer ones. So after writing it looks for
// later receipts, and repeats its work on the folders that those changed.
func (u *updater) applyUntilCurrent(ctx context.Context, changes *changes) error {
	for refusals := 0; ; {
		u.wrote = false
		err := u.apply(ctx, changes)
		if isRefusal(err) && refusals < maxRefusals {
			refusals++
			continue
		}
		if err != nil || !u.wrote && refusals == 0 {
			return err
		}
		later, err := u.changesAfter(ctx, changes.last)
		if err != nil || later.last == changes.last {
			return err
		}
		maps.DeleteFunc(later.folders, func(folder string, _ *change) bool { return changes.folders[folder] == nil })
		changes, refusals = later, 0
	}
}

func (u *updater) apply(ctx context.Context, changes *changes) error {
	if err := u.refetch(ctx); err != nil {
		return err
	}
	if err := u.updateTable(ctx, changes); err != nil || len(u.entry.Keys) == 0 {
		return err
	}
	if err := u.findRemovedPartitions(ctx, changes); err != nil {
		return err
	}
	var search locationSearch
	isNew := func(folder string) bool { return changes.folders[folder].isNew }
	for batch := range slices.Chunk(slices.Sorted(maps.Keys(changes.folders)), u.entry.BatchSize()) {
		partitions, err := u.partitionsIn(ctx, batch, isNew, &search)
		if err == nil {
			err = u.updatePartitions(ctx, batch, partitions, changes)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findRemovedPartitions adds to the changes those partitions in the cleared folders whose own are gone.
// Trino fails every query that meets one.
func (u *updater) findRemovedPartitions(ctx context.Context, changes *changes) error {
	if len(changes.cleared) == 0 {
		return nil
	}
	var values []string
	if len(changes.cleared) == 1 {
		values = leadingValues(changes.cleared[0])
	}
	listings := map[string]map[string]bool{} // the names in each parent
	return u.eachPartition(ctx, values, func(p *metastore.Partition) error {
		folder, inside := u.folderAt(p.Storage.Location)
		isCleared := slices.ContainsFunc(changes.cleared, func(cleared string) bool { return table.Overlap(cleared, folder) })
		if !inside || !isCleared || folder == "" || changes.folders[folder] != nil {
			return nil
		}
		parent, name := path.Split(folder)
		if listings[parent] == nil {
			entries, err := u.fs.List(ctx, path.Join(u.dir(), parent))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			listings[parent] = map[string]bool{}
			for _, entry := range entries {
				listings[parent][entry.Name] = true
			}
		}
		if !listings[parent][name] {
			changes.in(folder).emptied = true
		}
		return nil
	})
}

// updateTable makes any logged changes of columns that the table lacks, and renews its own statistics.
func (u *updater) updateTable(ctx context.Context, changes *changes) error {
	hasKeys := len(u.entry.Keys) > 0
	if len(u.unsent) > 0 {
		if u.wrote = true; !hasKeys {
			changes.in("") // the entry takes its counts with it
		}
		if err := u.addColumns(ctx, u.declaredColumns()); err != nil {
			return err
		}
	}
	changed := false
	if c := changes.folders[""]; hasKeys {
		changed = len(changes.folders) > 0 && removeOtherStatistics(u.entry.Parameters)
	} else if c != nil {
		contents, err := u.count(ctx, "", c, u.entry.Parameters)
		if err != nil {
			return err
		}
		if err := u.refetch(ctx); err != nil { // counting can take long, and the entry goes back whole
			return err
		}
		if changed, err = u.setStatistics(ctx, u.entry.Parameters, "", contents, c); err != nil {
			return err
		}
	}
	if !changed {
		return nil
	}
	u.wrote = true
	return u.alter(ctx)
}

// updatePartitions makes the partitions of some folders true to what those hold.
func (u *updater) updatePartitions(ctx context.Context, folders []string, partitions map[string]*metastore.Partition, changes *changes) error {
	counted := make([]contents, len(folders))
	err := storage.InParallel(ctx, folders, func(ctx context.Context, i int, folder string) (err error) {
		var parameters map[string]string
		if p := partitions[folder]; p != nil {
			parameters = p.Parameters
		}
		counted[i], err = u.count(ctx, folder, changes.folders[folder], parameters)
		return err
	})
	if err != nil {
		return err
	}
	var added, altered []*metastore.Partition
	var dropped []string
	for i, folder := range folders {
		p, c := partitions[folder], changes.folders[folder]
		switch {
		case counted[i].isEmpty():
			// Unless a receipt says that it went, another job is swapping the folder, and will update it.
			if p != nil && c.emptied {
				dropped = append(dropped, u.partitionName(p.Values))
			}
		case p == nil:
			if p = u.newPartition(folder, counted[i]); p != nil {
				added = append(added, p)
			}
		default:
			changed, err := u.renew(ctx, p, counted[i], c)
			if err != nil {
				return err
			}
			if changed {
				altered = append(altered, p)
			}
		}
	}
	u.wrote = u.wrote || len(added)+len(altered)+len(dropped) > 0
	if err := u.client.DropPartitions(ctx, u.entry, dropped); err != nil {
		return err
	}
	u.done.Dropped += len(dropped)
	if err := u.client.AddPartitions(ctx, u.entry, added); err != nil {
		return err
	}
	u.done.Added += len(added)
	if err := u.client.AlterPartitions(ctx, u.entry, altered); err != nil {
		return err
	}
	u.done.Altered += len(altered)
	return nil
}

// newPartition returns nil for a folder that cannot be a partition of the table.
func (u *updater) newPartition(folder string, contents contents) *metastore.Partition {
	values, ok := u.valuesIn(folder)
	keys, _ := fieldsOf(u.entry.Keys)
	if !ok || u.checkValues(values, keys) != nil {
		u.note("the files in %s are not in a partition of %s, so no query sees them", u.fs.URL(path.Join(u.dir(), folder)), u.Name)
		return nil
	}
	p := &metastore.Partition{Values: values, Storage: u.entry.Storage, Parameters: map[string]string{}}
	p.Storage.Location = strings.TrimSuffix(u.entry.Storage.Location, "/") + "/" + folder
	contents.writeTo(p.Parameters)
	return p
}

// renew updates a partition's entry, and reports whether that changed.
func (u *updater) renew(ctx context.Context, p *metastore.Partition, contents contents, c *change) (bool, error) {
	changed, err := u.setStatistics(ctx, p.Parameters, u.partitionName(p.Values), contents, c)
	otherColumns := digestOf(p.Storage.Columns) != digestOf(u.entry.Storage.Columns)
	if c.overwritten && (otherColumns || u.checkStorage(p) != nil) {
		location := p.Storage.Location
		p.Storage, changed = u.entry.Storage, true
		p.Storage.Location = location
	} else if otherColumns && u.widensToTable(p) {
		p.Storage.Columns, changed = u.entry.Storage.Columns, true
	}
	return changed, err
}
