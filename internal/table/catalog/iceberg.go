package catalog

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"orcfan/commit"
	"orcfan/commit/ledger"
	"orcfan/internal/hadoop/metastore"
	"orcfan/internal/table"
	"orcfan/internal/table/iceberg"
	"orcfan/schema"
	"orcfan/storage"
)

// The values of --table-format.
const (
	HiveFormat    = "hive"
	IcebergFormat = "iceberg"
)

const locationParameter = "metadata_location"

func isIceberg(entry *metastore.Table) bool {
	return strings.EqualFold(entry.Parameters["table_type"], IcebergFormat)
}

// FindIceberg returns the Iceberg table in a folder, or the one that a job is to
// create there. It returns nil for a plain table. The name and the format may be "".
func (c *Catalog) FindIceberg(ctx context.Context, fsys storage.FS, dir, name, format string) (*iceberg.Table, error) {
	t, err := c.icebergAt(fsys, dir, iceberg.Address{Table: name})
	if err != nil {
		return nil, err
	}
	current, err := t.Pointer.Current(ctx)
	switch {
	case errors.Is(err, errPlain) && format == IcebergFormat:
		return nil, fmt.Errorf("%s is not an Iceberg table; leave out --table-format, or name a new table", name)
	case errors.Is(err, errPlain), errors.Is(err, fs.ErrPermission) && format != IcebergFormat:
		return nil, nil
	case err != nil:
		return nil, err
	case current != "" && format == HiveFormat:
		return nil, fmt.Errorf("%s holds an Iceberg table; leave out --table-format, or name a new table", t.URL())
	case current != "":
		return t, nil
	case format != IcebergFormat:
		return nil, nil
	}
	return t, c.checkNewIceberg(ctx, t)
}

// checkNewIceberg refuses a folder whose rows a new table would hide.
func (c *Catalog) checkNewIceberg(ctx context.Context, t *iceberg.Table) error {
	if p, ok := t.Pointer.(*pointer); ok {
		if err := p.checkNewName(ctx); err != nil {
			return err
		}
		if current, _ := iceberg.InFolder(t.FS, t.Dir).Pointer.Current(ctx); current != "" {
			return fmt.Errorf("%s holds an Iceberg table that the metastore lacks; leave out --table, or register it with an engine first", t.URL())
		}
	}
	entries, err := t.FS.List(ctx, t.Dir)
	for _, entry := range entries {
		if !storage.Hidden(entry.Name) && entry.Name != iceberg.DataDir && entry.Name != iceberg.MetadataDir {
			return fmt.Errorf("%s holds %s, and a new Iceberg table would not show its rows; name a new folder, or leave out --table-format", t.URL(), entry.Name)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Commits returns what a commit.Store in a folder needs to commit to an Iceberg table there, or to recover one.
func (c *Catalog) Commits(fsys storage.FS, dir string) commit.Catalog {
	return iceberg.Catalog(func(at iceberg.Address) (*iceberg.Table, error) { return c.icebergAt(fsys, dir, at) })
}

func (c *Catalog) icebergAt(fsys storage.FS, dir string, at iceberg.Address) (t *iceberg.Table, err error) {
	t, b := iceberg.InFolder(fsys, dir), &Binding{Catalog: c, fs: fsys, root: dir}
	if t.IsAt = b.isAt; at.Table == "" {
		return t, nil
	}
	if b.Name, err = metastore.ParseName(at.Table); err == nil {
		err = c.connect(at.Metastore)
	}
	if err != nil {
		return nil, err
	}
	t.Pointer, t.Address = &pointer{b}, iceberg.Address{Table: b.Name.String(), Metastore: c.client.URIs()}
	return t, nil
}

// pointer is the iceberg.Pointer of a table in the metastore.
type pointer struct{ *Binding }

var errPlain = storage.Permanent(errors.New("it is not an Iceberg table"))

// read returns a nil entry if there is no table.
func (p *pointer) read(ctx context.Context) (entry *metastore.Table, current string, err error) {
	entry, err = p.client.Table(ctx, p.Name)
	switch {
	case errors.Is(err, metastore.ErrNotFound):
		return nil, "", nil
	case err != nil:
		return nil, "", err
	case !isIceberg(entry):
		return nil, "", fmt.Errorf("%s: %w", p.Name, errPlain)
	case !p.isAt(entry.Storage.Location):
		err = fmt.Errorf("the table %s is in %s, not in %s; leave out the folder, or name another table", p.Name, entry.Storage.Location, p.url())
	case entry.Parameters[locationParameter] == "":
		err = fmt.Errorf("%s stands for an Iceberg table of another catalog; if that is a folder, name it with --output alone", p.Name)
	}
	return entry, iceberg.NameOf(entry.Parameters[locationParameter]), storage.Permanent(err)
}

func (p *pointer) Current(ctx context.Context) (string, error) {
	_, current, err := p.read(ctx)
	return current, err
}

func (p *pointer) Settle(context.Context, string, string) error { return nil }

// agentPrefix starts the name that our locks have. The process's name follows, so that a rerun need not wait for a dead one's lock.
const agentPrefix = "orcfan "

func isAbandoned(agent string) bool {
	words := strings.Fields(agent)
	return strings.HasPrefix(agent, agentPrefix) && len(words) > 1 && commit.HasExited(words[1])
}

// Swap always takes the lock, since some metastores ignore the condition of an alter.
func (p *pointer) Swap(ctx context.Context, from string, to iceberg.Draft) error {
	if from == "" {
		return p.create(ctx, to)
	}
	refuse := func(err error) error { return ledger.Refuse("", "cannot commit to %s: %v", p.Name, err) }
	lock, err := p.client.Lock(ctx, p.Name, agentPrefix+commit.ProcessName()+" "+rand.Text(), isAbandoned)
	if err != nil {
		return refuse(err)
	}
	defer lock.Release(ctx)
	entry, current, err := p.read(ctx)
	if err == nil {
		err = lock.Heartbeat(ctx)
	}
	if err != nil {
		return err
	} else if current != from {
		return ledger.Conflict("another writer committed to %s first", p.Name)
	}
	before := entry.Parameters[locationParameter]
	entry.Parameters["previous_"+locationParameter] = before
	describe(entry, to)
	if to.Properties["engine.hive.lock-enabled"] == "false" { // the other writers go by the condition alone
		err = p.client.AlterTableIf(ctx, entry, locationParameter, before)
	} else {
		err = p.client.AlterTable(ctx, entry)
	}
	if isRefusal(err) {
		if _, current, readErr := p.read(ctx); readErr == nil && current == from {
			return refuse(err)
		}
	}
	return err
}

// create leaves any failure in doubt, since the call may have been repeated.
func (p *pointer) create(ctx context.Context, to iceberg.Draft) error {
	entry := &metastore.Table{
		Name: p.Name, Type: "EXTERNAL_TABLE", Parameters: map[string]string{"EXTERNAL": "TRUE", "table_type": "ICEBERG"},
		Storage: metastore.Storage{
			Location: table.QualifiedURL(p.url()), SerDe: "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
			InputFormat: "org.apache.hadoop.mapred.FileInputFormat", OutputFormat: "org.apache.hadoop.mapred.FileOutputFormat",
		},
	}
	describe(entry, to)
	err := p.client.CreateTable(ctx, entry)
	if err == nil {
		p.note("created the table %s", p.Name)
	} else if isRefusal(err) {
		if found, _, readErr := p.read(ctx); found == nil && (readErr == nil || errors.Is(readErr, errPlain)) {
			return ledger.Refuse("", "cannot create the table %s: %v", p.Name, err)
		}
	}
	return err
}

// describe points an entry at a draft. Its columns are only for people to read, and a metastore may refuse to change one.
func describe(entry *metastore.Table, to iceberg.Draft) {
	entry.Parameters[locationParameter] = to.URL
	for _, stale := range []string{"current-snapshot-summary", "current-snapshot-timestamp-ms", "snapshot-count", "current-schema", "numRows", "numFiles", "totalSize"} {
		delete(entry.Parameters, stale)
	}
	if to.Snapshot != "" {
		entry.Parameters["current-snapshot-id"] = to.Snapshot
	}
	for _, field := range to.Columns.Fields[min(len(entry.Storage.Columns), len(to.Columns.Fields)):] {
		spelled := strings.ReplaceAll(field.Type.String(), schema.Instant.String(), schema.Timestamp.String())
		entry.Storage.Columns = append(entry.Storage.Columns, metastore.Column{Name: field.Name, Type: spelled})
	}
}
