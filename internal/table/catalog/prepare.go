package catalog

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"orcfan/commit"
	"orcfan/internal/hadoop/metastore"
	"orcfan/internal/table"
	"orcfan/storage"
)

// Placement is where a job's files go in a table.
type Placement struct {
	// Moves gives, for each folder whose partition has a location of its own, that location.
	// Both are paths from the table's folder.
	Moves map[string]string

	// appended has the partitions that get more files, by name, with a digest of their columns.
	appended map[string]uint64
}

// Place finds the partitions of the sorted folders that a job writes, and refuses
// the job if a query could not read them afterwards. It changes nothing.
func (b *Binding) Place(ctx context.Context, mode commit.Mode, folders []string) (*Placement, error) {
	placement := &Placement{Moves: map[string]string{}, appended: map[string]uint64{}}
	if b.entry == nil || len(b.entry.Keys) == 0 {
		return placement, nil
	}
	keys, _ := fieldsOf(b.entry.Keys)
	var search locationSearch
	for batch := range slices.Chunk(folders, b.entry.BatchSize()) {
		partitions, err := b.partitionsNamedBy(ctx, batch)
		if err != nil {
			return nil, err
		}
		var unregistered []string
		for _, folder := range batch {
			if p := partitions[folder]; p != nil {
				err = b.placeIn(p, folder, mode, placement)
			} else if values, ok := b.valuesIn(folder); ok {
				unregistered, err = append(unregistered, folder), b.checkValues(values, keys)
			}
			if err != nil {
				return nil, err
			}
		}
		if err := b.checkFoldersAreFree(ctx, unregistered, &search); err != nil {
			return nil, err
		}
	}
	taken := map[string]bool{}
	for from, to := range placement.Moves {
		if _, isWritten := slices.BinarySearch(folders, to); isWritten || taken[to] {
			return nil, fmt.Errorf("the partition %s of %s is in %s, which is also the folder of another that the job writes; give it a location of its own", from, b.Name, to)
		}
		taken[to] = true
	}
	return placement, nil
}

func (b *Binding) placeIn(p *metastore.Partition, folder string, mode commit.Mode, placement *Placement) error {
	own, err := b.folderOf(p)
	if err != nil {
		return err
	}
	if own != folder {
		placement.Moves[folder] = own
	}
	if mode == commit.Overwrite || mode == commit.Replace { // the partition becomes like the table
		return nil
	}
	placement.appended[b.partitionName(p.Values)] = digestOf(p.Storage.Columns)
	return b.checkStorage(p)
}

// folderOf returns the path from the table's folder to a partition's.
func (b *Binding) folderOf(p *metastore.Partition) (string, error) {
	folder, inside := b.folderAt(p.Storage.Location)
	if !inside || folder == "" || slices.ContainsFunc(strings.Split(folder, "/"), storage.Hidden) {
		return "", fmt.Errorf("the partition %s of %s is in %s, which is not a visible folder inside the table's; "+
			"move its files into %s and ALTER TABLE … SET LOCATION, or drop the partition",
			b.partitionName(p.Values), b.Name, p.Storage.Location, b.url())
	}
	return folder, nil
}

// checkStorage refuses to add files to a partition that is from before its table was altered.
func (b *Binding) checkStorage(p *metastore.Partition) error {
	own, declared := p.Storage, b.entry.Storage
	var difference string
	switch {
	case !isORC(own):
		difference = "is not stored as ORC"
	case hasBuckets(own) != hasBuckets(declared),
		hasBuckets(own) && (own.Buckets != declared.Buckets || !slices.Equal(own.BucketColumns, declared.BucketColumns) || !slices.Equal(own.SortColumns, declared.SortColumns)):
		difference = "has other buckets than the table"
	case !b.widensToTable(p):
		difference = "has columns of other types than the table"
	default:
		return nil
	}
	return fmt.Errorf("the partition %s of %s %s, so it cannot take new files; load all its rows again with --mode overwrite, or rewrite it with INSERT OVERWRITE",
		b.partitionName(p.Values), b.Name, difference)
}

// checkFoldersAreFree refuses new partitions whose folders other partitions use.
func (b *Binding) checkFoldersAreFree(ctx context.Context, folders []string, search *locationSearch) error {
	exists := make([]bool, len(folders))
	err := storage.InParallel(ctx, folders, func(ctx context.Context, i int, folder string) (err error) {
		exists[i], err = storage.Exists(ctx, b.fs, path.Join(b.dir(), folder))
		return err
	})
	for i, folder := range folders {
		if err != nil || !exists[i] {
			continue
		}
		values, _ := b.valuesIn(folder)
		var owner string
		if owner, err = search.partitionAt(ctx, b, folder); owner != "" && owner != b.partitionName(values) {
			return fmt.Errorf("the job would write the new partition %s of %s, but its folder holds the partition %s; "+
				"spell the key as the metastore does, or give that partition another location", folder, b.Name, owner)
		}
	}
	return err
}

// CheckRewrite refuses to compact folders whose partitions are not stored as the table is.
func (b *Binding) CheckRewrite(ctx context.Context, folders []string) error {
	if b.entry == nil || len(b.entry.Keys) == 0 {
		return nil
	}
	var search locationSearch
	for batch := range slices.Chunk(folders, b.entry.BatchSize()) {
		partitions, err := b.partitionsIn(ctx, batch, func(string) bool { return false }, &search)
		if err != nil {
			return err
		}
		for _, p := range partitions {
			if err := b.checkStorage(p); err != nil {
				return err
			}
		}
	}
	return nil
}

// OwnLocations returns those partitions below a path of keys, such as dt=1, that have locations of their own.
func (b *Binding) OwnLocations(ctx context.Context, keys string) (located []table.OwnLocation, err error) {
	if b.entry == nil || len(b.entry.Keys) == 0 {
		return nil, nil
	}
	err = b.eachPartition(ctx, leadingValues(keys), func(p *metastore.Partition) error {
		folder, err := b.folderOf(p)
		if spelled, _ := b.valuesIn(folder); !slices.Equal(spelled, p.Values) {
			located = append(located, table.OwnLocation{Values: p.Values, Folder: folder, Err: err})
		}
		return nil
	})
	return located, err
}

// CheckReplace refuses to replace the partitions below a path of keys unless all
// of them are in the folder target. It returns those of their folders that are not named after their keys.
func (b *Binding) CheckReplace(ctx context.Context, keys, target string) (folders []string, err error) {
	located, err := b.OwnLocations(ctx, keys)
	for _, p := range located {
		if p.Err != nil {
			return nil, p.Err
		}
		if _, inside := table.Within(target, p.Folder); !inside {
			return nil, fmt.Errorf("the partition %s of %s is in %s, so replacing the folder %s would leave its rows; "+
				"give all its keys with --partition, or none", b.partitionName(p.Values), b.Name, p.Folder, target)
		}
		folders = append(folders, p.Folder)
	}
	return folders, err
}

// Prepare readies the metastore for a job's files, before they show: it creates
// the table, or gives it and the job's partitions the job's columns.
func (b *Binding) Prepare(ctx context.Context, job NewTable, folders []string, placement *Placement) error {
	wasLinked := b.link.Table != ""
	if err := b.remember(ctx); err != nil {
		return err
	}
	if b.entry == nil {
		err := b.create(ctx, job, folders)
		if isRefusal(err) && !wasLinked {
			b.fs.Remove(ctx, b.linkFile())
		}
		if err != nil {
			return err
		}
	}
	for _, folder := range placement.Moves { // a folder that a job makes is taken for a new partition's
		if err := storage.MkdirAll(ctx, b.fs, path.Join(b.dir(), folder)); err != nil {
			return err
		}
	}
	if b.hasColumns(job.Shape.Columns) && len(placement.lacking(b.entry.Storage.Columns)) == 0 {
		return nil
	}
	if b.prepared == "" { // entries go back whole, so they may replace the counts of other jobs
		m, err := b.addMarker(ctx, b.link.Updated)
		if err != nil {
			return err
		}
		b.prepared = m.name
	}
	if err := b.addColumns(ctx, job.Shape.Columns); err != nil {
		return err
	}
	return b.updatePartitionColumns(ctx, placement.lacking(b.entry.Storage.Columns))
}

// lacking returns the sorted names of the partitions that get more files, and have other columns than these.
func (p *Placement) lacking(columns []metastore.Column) (names []string) {
	wanted := digestOf(columns)
	for name, digest := range p.appended {
		if digest != wanted {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// create adds the table. The folder may hold partitions besides those that a job is about to write.
func (b *Binding) create(ctx context.Context, job NewTable, folders []string) error {
	if err := job.Check(); err != nil {
		return err
	}
	present, err := b.listFolders(ctx)
	if err != nil {
		return err
	}
	err = b.client.CreateTable(ctx, job.entry(b.Name, table.QualifiedURL(b.url()), slices.Concat(present, folders)))
	if err != nil && !errors.Is(err, metastore.ErrExists) {
		return fmt.Errorf("cannot create the table %s: %w", b.Name, err)
	}
	if err == nil {
		b.note("created the table %s", b.Name)
	}
	return b.refetch(ctx)
}

// listFolders returns all the table's folders that hold files.
func (b *Binding) listFolders(ctx context.Context) (folders []string, err error) {
	partitions, err := table.List(ctx, b.fs, b.dir())
	for _, partition := range partitions {
		folders = append(folders, partition.Folder)
	}
	return folders, err
}

// updatePartitionColumns gives partitions the table's columns. Engines read a
// partition's files by its own, and would not see new ones.
func (b *Binding) updatePartitionColumns(ctx context.Context, names []string) error {
	for batch := range slices.Chunk(names, b.entry.BatchSize()) {
		partitions, err := b.client.Partitions(ctx, b.entry, batch)
		if err != nil {
			return err
		}
		for _, p := range partitions {
			p.Storage.Columns = b.entry.Storage.Columns
		}
		if err := b.client.AlterPartitions(ctx, b.entry, partitions); err != nil {
			return err
		}
	}
	return nil
}
