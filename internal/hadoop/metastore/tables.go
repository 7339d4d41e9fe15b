package metastore

import (
	"context"
	"errors"
	"fmt"
)

// insertOnlyTables is a capability. Without it the server refuses to show such
// a table, and we could not say what it is.
const insertOnlyTables int32 = 2

// keepStatistics is the context that stops the server from replacing the statistics that we send.
var keepStatistics = record{1: mappingOf(map[string]string{"DO_NOT_UPDATE_STATS": "true"})}

// maxTableReads bounds the wait for a table's entry to hold still.
const maxTableReads = 50

// Table returns a table, or an error that matches ErrNotFound.
//
// The server reads an entry in several queries, so during another client's alter it can answer
// with parts of two versions, or with no columns. An answer is therefore trusted once it repeats the one before.
func (c *Client) Table(ctx context.Context, name Name) (*Table, error) {
	for range maxTableReads {
		t, err := c.readTable(ctx, name)
		if err != nil {
			return nil, err
		}
		s := t.Storage
		parts := fmt.Sprint(t.Keys, t.Parameters, s.Columns, s.SerDeParameters, s.BucketColumns, s.SortColumns)
		if before, _ := c.lastRead.Swap(name, parts); before == parts {
			return t, nil
		}
	}
	return nil, fmt.Errorf("the table %s changed between each of %d reads; try again when fewer jobs alter it", name, maxTableReads)
}

func (c *Client) readTable(ctx context.Context, name Name) (*Table, error) {
	request := record{1: name.Database, 2: name.Table, 3: record{1: listOf([]int32{insertOnlyTables})}}
	result, err := c.call(ctx, "get_table_req", record{1: request}, throws{2: ErrNotFound})
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.unknownMethod { // before 2.3
		if result, err = c.call(ctx, "get_table", record{1: name.Database, 2: name.Table}, throws{2: ErrNotFound}); err == nil {
			return decodeTable(field[record](result, 0)), nil
		}
	}
	if err != nil {
		return nil, err
	}
	return decodeTable(field[record](field[record](result, 0), 1)), nil
}

// TableNames lists the tables of a database. The error matches ErrNotFound if there is no such database.
func (c *Client) TableNames(ctx context.Context, database string) ([]string, error) {
	if err := c.CheckDatabase(ctx, database); err != nil {
		return nil, err
	}
	result, err := c.call(ctx, "get_all_tables", record{1: database}, nil)
	return items[string](result, 0), err
}

// CheckDatabase returns an error that matches ErrNotFound if there is no such database.
func (c *Client) CheckDatabase(ctx context.Context, database string) error {
	_, err := c.call(ctx, "get_database", record{1: database}, throws{1: ErrNotFound})
	return err
}

// CreateTable adds a table that the connection's user owns. An error that
// matches ErrExists may be the answer to a repeat of this very call.
func (c *Client) CreateTable(ctx context.Context, t *Table) error {
	if err := c.CheckDatabase(ctx, t.Name.Database); err != nil { // which also logs in
		return err
	}
	_, err := c.call(ctx, "create_table", record{1: t.encode().with(record{3: c.Session().Owner})}, throws{1: ErrExists, 4: ErrNotFound})
	return err
}

// AlterTable replaces a table's entry with a changed copy. Its partitions stay as they are.
func (c *Client) AlterTable(ctx context.Context, t *Table) error {
	return c.alterTable(ctx, t, keepStatistics)
}

func (c *Client) alterTable(ctx context.Context, t *Table, environment record) error {
	_, err := c.call(ctx, "alter_table_with_environment_context", record{1: t.Name.Database, 2: t.Name.Table, 3: t.encode(), 4: environment}, nil)
	return err
}

// DeleteColumnStatistics deletes those of all the columns of a partition, or of
// the table if partition is "". That there are none is no error.
func (c *Client) DeleteColumnStatistics(ctx context.Context, table Name, partition string) (err error) {
	const engine = "hive" // version 4 needs it, and earlier ones skip it
	if partition == "" {
		_, err = c.call(ctx, "delete_table_column_statistics", record{1: table.Database, 2: table.Table, 4: engine}, throws{1: ErrNotFound})
	} else {
		_, err = c.call(ctx, "delete_partition_column_statistics", record{1: table.Database, 2: table.Table, 3: partition, 5: engine}, throws{1: ErrNotFound})
	}
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}
