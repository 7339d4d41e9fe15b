// Package catalog keeps a table's entry in the Hive metastore true to its folder.
//
// A [Binding] ties the two together. Before a job commits, [Binding.Prepare]
// creates the table or adds its new columns. Afterwards [Bindings.Update] adds,
// alters and drops partitions. Update works from the receipts and from what the
// folders hold, so it can be repeated, and any later job finishes it for one that died.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"orcfan/internal/base/suggest"
	"orcfan/internal/hadoop/metastore"
	"orcfan/internal/table"
	"orcfan/schema"
	"orcfan/storage"
	"orcfan/storage/mount"
)

// Catalog is one job's way to the metastore. It reads no configuration until a table needs it.
type Catalog struct {
	options metastore.Options
	mounts  *mount.Resolver
	client  *metastore.Client
}

// New returns a Catalog that logs in as mounts does, and finds tables' folders there. uris may be "".
func New(uris string, as mount.Options, mounts *mount.Resolver) *Catalog {
	options := metastore.Options{URIs: uris, Keytab: as.Keytab, Principal: as.Principal, Overrides: as.Hadoop, Notify: as.Notify}
	return &Catalog{options: options, mounts: mounts}
}

// Close ends the connection, if there is one.
func (c *Catalog) Close() {
	if c.client != nil {
		c.client.Close()
	}
}

// connect uses rememberedURIs only if nothing else names a metastore.
func (c *Catalog) connect(rememberedURIs string) (err error) {
	if c.client == nil {
		c.options.FallbackURIs = rememberedURIs
		c.client, err = metastore.New(c.options)
	}
	return err
}

// Location returns the URL of a table's folder.
func (c *Catalog) Location(ctx context.Context, text string) (string, error) {
	name, err := metastore.ParseName(text)
	if err == nil {
		err = c.connect("")
	}
	if err != nil {
		return "", err
	}
	entry, err := c.client.Table(ctx, name)
	if errors.Is(err, metastore.ErrNotFound) {
		return "", &missingError{c.missing(ctx, name)}
	}
	if err != nil {
		return "", err
	}
	if isView(entry) || entry.Storage.Location == "" {
		return "", fmt.Errorf("%s is a view, or has no folder; name the table that holds the rows", name)
	}
	return entry.Storage.Location, nil
}

// DataFolders returns the URLs of the folders with files that a query on a table reads.
func (c *Catalog) DataFolders(ctx context.Context, name string) ([]string, error) {
	b, err := c.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	var urls []string
	add := func(location string) error {
		fsys, dir, err := c.mounts.Resolve(ctx, location)
		if err != nil {
			return err
		}
		files, err := table.List(ctx, fsys, dir)
		if len(files) > 0 {
			urls = append(urls, fsys.URL(dir))
		}
		return err
	}
	if len(b.entry.Keys) == 0 {
		err = add(b.entry.Storage.Location)
	} else {
		err = b.eachPartition(ctx, nil, func(p *metastore.Partition) error { return add(p.Storage.Location) })
	}
	slices.Sort(urls)
	return urls, err
}

// Open binds a table that exists to its folder.
func (c *Catalog) Open(ctx context.Context, name string) (*Binding, error) {
	location, err := c.Location(ctx, name)
	if err != nil {
		return nil, err
	}
	fsys, dir, err := c.mounts.Resolve(ctx, location)
	if err != nil {
		return nil, err
	}
	root, folder, err := table.Locate(ctx, fsys, dir)
	if err != nil {
		return nil, err
	}
	b, err := c.bind(ctx, fsys, root, folder, name)
	if err == nil && b.entry == nil {
		err = fmt.Errorf("the table %s was just dropped", name)
	}
	return b, err
}

// Client returns the connection.
func (c *Catalog) Client() (*metastore.Client, error) {
	err := c.connect("")
	return c.client, err
}

// IsElsewhere reports whether a named output's table, if it has one, is not in
// its folder below the job's output. A table that is yet to be created will be.
func (c *Catalog) IsElsewhere(ctx context.Context, name, output, folder string) (bool, error) {
	if name == "" || output == "" {
		return name != "", nil
	}
	location, err := c.Location(ctx, name)
	if errors.As(err, new(*missingError)) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	fsys, root, err := c.mounts.Resolve(ctx, output)
	if err != nil {
		return false, err
	}
	return !(&Binding{Catalog: c, fs: fsys, root: root, folder: folder}).isAt(location), nil
}

type missingError struct{ error }

// missing explains that a table is not in the metastore.
func (c *Catalog) missing(ctx context.Context, name metastore.Name) error {
	names, err := c.client.TableNames(ctx, name.Database)
	if errors.Is(err, metastore.ErrNotFound) {
		return noDatabase(name)
	}
	return fmt.Errorf("the metastore has no table %s%s; to create it, name its folder with --output as well",
		name, suggest.Hint(name.Table, names))
}

func noDatabase(name metastore.Name) error {
	return fmt.Errorf("the metastore has no database %s; check the name, or run CREATE DATABASE %[1]s", name.Database)
}

// Binding is a table's folder together with its name in the metastore.
type Binding struct {
	Name metastore.Name

	*Catalog
	fs storage.FS
	// root is the folder with the receipts, and folder the path from it to the table's.
	root, folder string
	// entry is nil while the table is yet to be created. It has all the logged changes of columns.
	entry *metastore.Table
	// unsent are those changes that the metastore lacks, and stored the columns without them.
	unsent []string
	stored *schema.Type
	link   link
	// prepared names the marker that Prepare has left for Update, or is "".
	prepared string
	// done adds up what this process has changed.
	done Update
}

// bind ties the output in a folder of root to the table called name, which need
// not exist yet. If name is "", it takes the name that the folder remembers
// from an earlier job, and returns nil if there is none.
func (c *Catalog) bind(ctx context.Context, fsys storage.FS, root, folder, name string) (*Binding, error) {
	b := &Binding{Catalog: c, fs: fsys, root: root, folder: folder}
	var err error
	if b.link, err = readLink(ctx, fsys, b.linkFile()); err != nil {
		return nil, err
	}
	byPath := name == ""
	if byPath {
		if name = b.link.Table; name == "" {
			return nil, nil
		}
	}
	if b.Name, err = metastore.ParseName(name); err == nil {
		err = c.connect(b.link.Metastore)
	}
	if err == nil {
		err = b.fetch(ctx)
	}
	if byPath && err == nil && b.entry == nil && !b.link.Creating {
		err = errors.New("the metastore no longer has that table")
	}
	if byPath && err != nil {
		return nil, fmt.Errorf("%s was loaded as the table %s, so each job on it must update the metastore: %w; "+
			"name its table with --table or its metastore with --metastore, or delete %s to work by path alone",
			b.url(), name, err, fsys.URL(b.linkFile()))
	}
	if err == nil && !byPath {
		err = b.checkNewName(ctx)
	}
	return b, err
}

// checkNewName refuses a table that could not be created, and a second name for one folder.
func (b *Binding) checkNewName(ctx context.Context) error {
	if former, err := metastore.ParseName(b.link.Table); err == nil && former != b.Name {
		other, err := b.client.Table(ctx, former)
		if err == nil && b.isAt(other.Storage.Location) {
			return fmt.Errorf("%s was loaded as the table %s, and orcfan keeps one table true to a folder; pass --table %[2]s, or delete %s to change the name",
				b.url(), former, b.fs.URL(b.linkFile()))
		}
		if err != nil && !errors.Is(err, metastore.ErrNotFound) {
			return err
		}
		b.link = link{} // the table was renamed or dropped
	}
	if b.entry != nil {
		return nil
	}
	if err := table.CheckHiveTableName(b.Name.Table); err != nil {
		return err
	}
	err := b.client.CheckDatabase(ctx, b.Name.Database)
	if errors.Is(err, metastore.ErrNotFound) {
		return noDatabase(b.Name)
	}
	return err
}

// fetch reads the table's entry anew.
func (b *Binding) fetch(ctx context.Context) (err error) {
	b.entry, err = b.client.Table(ctx, b.Name)
	switch {
	case errors.Is(err, metastore.ErrNotFound):
		return nil
	case err != nil:
		return err
	}
	if _, err := declarationOf(b.entry); err != nil {
		return err
	}
	if !b.isAt(b.entry.Storage.Location) {
		return fmt.Errorf("the table %s is in %s, not in %s; leave out the folder, or name another table", b.Name, b.entry.Storage.Location, b.url())
	}
	return b.replayColumns(ctx)
}

// refetch is fetch for a table that must exist.
func (b *Binding) refetch(ctx context.Context) error {
	err := b.fetch(ctx)
	if err == nil && b.entry == nil {
		return fmt.Errorf("the table %s was dropped while the job ran", b.Name)
	}
	return err
}

// Describe returns the table as the metastore declares it now or, if it is yet to be created, as its folder shows it.
func (b *Binding) Describe(ctx context.Context) (*table.Table, error) {
	return table.DescribeDeclared(ctx, b.fs, b.root, b.folder, func() (*table.Declaration, error) {
		if err := b.fetch(ctx); err != nil || b.entry == nil {
			return nil, err
		}
		return declarationOf(b.entry)
	})
}

func (b *Binding) dir() string { return path.Join(b.root, b.folder) }

func (b *Binding) url() string { return b.fs.URL(b.dir()) }

func (b *Binding) isAt(location string) bool {
	folder, inside := b.folderAt(location)
	return inside && folder == ""
}

// folderAt returns the path from the table's folder to a location in the
// metastore, or false if that lies elsewhere. One cluster can have several URLs.
func (b *Binding) folderAt(location string) (folder string, inside bool) {
	cluster, name, err := b.place(location)
	ownCluster, _, ownErr := b.place(table.QualifiedURL(b.url()))
	if err != nil || ownErr != nil || cluster != ownCluster {
		return "", false
	}
	if folder, inside = table.Within(b.dir(), name); !inside && cluster == "" {
		return table.Within(b.mounts.RealName(b.fs, b.dir()), b.mounts.RealName(b.fs, name))
	}
	return folder, inside
}

// place returns a URL's cluster, or "" for the local disk, and its path there. It connects to nothing.
func (c *Catalog) place(url string) (cluster, name string, err error) {
	if name, isLocal := strings.CutPrefix(url, "file:"); isLocal {
		return "", path.Clean(name), nil
	}
	found, name, err := c.mounts.Locate(url)
	return found.Name, name, err
}
