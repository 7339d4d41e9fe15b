package metastore

import (
	"fmt"
	"strings"
)

// Name is a table's name. The metastore keeps both parts in lower case.
type Name struct{ Database, Table string }

// ParseName reads DB.NAME, or NAME for a table in the database "default".
func ParseName(text string) (Name, error) {
	database, table, qualified := strings.Cut(strings.ToLower(text), ".")
	if !qualified {
		database, table = "default", database
	}
	for _, part := range []string{database, table} {
		if strings.HasPrefix(part, "@") || part == "" || strings.ContainsAny(part, ".:") {
			return Name{}, fmt.Errorf("%q is not a table's name; write it as DB.NAME, with no catalog", text)
		}
	}
	return Name{database, table}, nil
}

func (n Name) String() string { return n.Database + "." + n.Table }

// Each of the types below keeps the struct that it was read from, and writes
// its exported fields over that.

// Table is the metastore's entry for a table or a view.
type Table struct {
	Name Name
	// Type is EXTERNAL_TABLE, MANAGED_TABLE, VIRTUAL_VIEW or the like.
	Type       string
	Storage    Storage
	Keys       []Column
	Parameters map[string]string

	raw record
}

// Partition is the metastore's entry for one partition.
type Partition struct {
	// Values has one value, unescaped, for each of the table's keys.
	Values     []string
	Storage    Storage
	Parameters map[string]string

	raw record
}

// Storage says where and how a table's or a partition's files are kept.
type Storage struct {
	Location                         string
	InputFormat, OutputFormat, SerDe string
	SerDeParameters                  map[string]string
	Columns                          []Column
	// Buckets is 0 or less if the rows are not bucketed.
	Buckets       int
	BucketColumns []string
	SortColumns   []SortColumn
	// SkewedFolders is set if frequent values have subfolders of their own. It cannot be changed.
	SkewedFolders bool

	raw record
}

// Column is a column or a partition key. Type is in Hive's spelling.
type Column struct {
	Name, Type string

	raw record
}

// SortColumn is one of the columns that a bucket's rows are sorted by.
type SortColumn struct {
	Name       string
	Descending bool
}

func decodeTable(r record) *Table {
	return &Table{
		Name: Name{field[string](r, 2), field[string](r, 1)}, Type: field[string](r, 12),
		Storage: decodeStorage(field[record](r, 7)), Keys: decodeColumns(r, 8), Parameters: properties(r, 9), raw: r,
	}
}

// Created returns when the server created the table, in seconds since 1970.
func (t *Table) Created() int32 { return field[int32](t.raw, 4) }

func (t *Table) encode() record {
	return t.raw.with(record{
		1: t.Name.Table, 2: t.Name.Database, 7: t.Storage.encode(), 8: encodeColumns(t.Keys), 9: mappingOf(t.Parameters), 12: t.Type,
	})
}

func decodePartition(r record) *Partition {
	return &Partition{Values: items[string](r, 1), Storage: decodeStorage(field[record](r, 6)), Parameters: properties(r, 7), raw: r}
}

func encodePartitions(table Name, partitions []*Partition) list {
	records := make([]record, len(partitions))
	for i, p := range partitions {
		records[i] = p.raw.with(record{1: listOf(p.Values), 2: table.Database, 3: table.Table, 6: p.Storage.encode(), 7: mappingOf(p.Parameters)})
	}
	return listOf(records)
}

func decodeStorage(r record) Storage {
	serDe := field[record](r, 7)
	s := Storage{
		Columns: decodeColumns(r, 1), Location: field[string](r, 2), InputFormat: field[string](r, 3), OutputFormat: field[string](r, 4),
		Buckets: int(field[int32](r, 6)), SerDe: field[string](serDe, 2), SerDeParameters: properties(serDe, 3),
		BucketColumns: items[string](r, 8), SkewedFolders: field[bool](r, 12), raw: r,
	}
	for _, order := range items[record](r, 9) {
		s.SortColumns = append(s.SortColumns, SortColumn{field[string](order, 1), field[int32](order, 2) == descending})
	}
	return s
}

// The orders of a sort column.
const descending, ascending int32 = 0, 1

func (s Storage) encode() record {
	orders := make([]record, len(s.SortColumns))
	for i, column := range s.SortColumns {
		orders[i] = record{1: column.Name, 2: ascending}
		if column.Descending {
			orders[i][2] = descending
		}
	}
	defaults := record{5: false, 10: mappingOf(nil)}
	return defaults.with(s.raw).with(record{
		1: encodeColumns(s.Columns), 2: s.Location, 3: s.InputFormat, 4: s.OutputFormat, 6: int32(s.Buckets),
		7: field[record](s.raw, 7).with(record{2: s.SerDe, 3: mappingOf(s.SerDeParameters)}),
		8: listOf(s.BucketColumns), 9: listOf(orders),
	})
}

func decodeColumns(parent record, id int16) (columns []Column) {
	for _, r := range items[record](parent, id) {
		columns = append(columns, Column{field[string](r, 1), field[string](r, 2), r})
	}
	return columns
}

func encodeColumns(columns []Column) list {
	records := make([]record, len(columns))
	for i, column := range columns {
		records[i] = column.raw.with(record{1: column.Name, 2: column.Type})
	}
	return listOf(records)
}
