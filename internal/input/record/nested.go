package record

import (
	"bytes"
	"slices"

	"orcfan/internal/value"
	"orcfan/schema"
	"orcfan/vector"
)

func (s *Step) storeNested(n *Node, rows int) {
	column := n.Column
	switch n.Type.Kind {
	case schema.List, schema.Map:
		s.storeEntries(n, rows)
		return
	case schema.Union:
		tags := vector.Extend[int8](column, rows)
		clear(tags)
		for i, cell := range n.Cells {
			tags[cell.Row] = int8(n.Ends[i])
		}
	default:
		column.AddRows(rows)
	}
	value.MarkNulls(column, n.Cells, rows)
	for _, child := range n.Children {
		s.Store(child, rows)
	}
}

func (s *Step) storeEntries(n *Node, rows int) {
	before, faults := int32(n.Children[0].Column.Len), len(s.Faults)
	ends := value.AddRanges(n.Column, n.Cells, rows)
	for i, cell := range n.Cells {
		ends[cell.Row] = before + n.Ends[i]
	}
	value.CloseRanges(n.Column, n.Cells, rows)
	for _, child := range n.Children {
		s.Store(child, int(n.Entries()))
	}
	s.Lift(n, faults)
	if n.Type.Kind == schema.Map {
		s.dropShadowedEntries(n, rows)
	}
}

// Lift moves the faults from the given one on, which count the entries of the
// list or map n, to the rows that hold those entries.
func (s *Step) Lift(n *Node, first int) {
	for i := first; i < len(s.Faults); i++ {
		cell, _ := slices.BinarySearch(n.Ends, s.Faults[i].Row+1)
		s.Faults[i].Row = n.Cells[cell].Row
	}
}

// dropShadowedEntries takes out of the last rows of a map the entries whose key
// is null or was there before, as Hive does. Engines refuse maps that have them.
func (s *Step) dropShadowedEntries(n *Node, rows int) {
	column := n.Column
	keys, offsets := column.Children[0], column.Offsets[column.Len-rows:]
	first, from := offsets[0], offsets[0]
	var dropped []int32
	for row := 1; row <= rows; row++ {
		to, before := offsets[row], len(dropped)
		dropped = appendShadowed(dropped, keys, from, to)
		switch {
		case len(dropped) == before || s.FirstKeyWins:
		case s.Null:
			s.Nulled += int64(len(dropped) - before)
		default:
			s.Reject(int32(row-1), n.Name, "the map has a key twice, or an empty one")
		}
		from, offsets[row] = to, to-int32(len(dropped))
	}
	if len(dropped) == 0 {
		return
	}
	var kept, all []int32
	for entry := first; entry < from; entry++ {
		if len(dropped) > 0 && dropped[0] == entry {
			dropped = dropped[1:]
		} else {
			kept, all = append(kept, entry), append(all, int32(len(all)))
		}
	}
	for _, child := range column.Children {
		rest := vector.NewColumn(child.Type)
		rest.Take(child, kept)
		child.Truncate(int(first))
		child.Take(rest, all)
	}
}

func appendShadowed(dropped []int32, keys *vector.Column, from, to int32) []int32 {
	const fewKeys = 16
	kind := keys.Type.Kind
	width := int32(vector.Width(kind))
	key := func(entry int32) []byte {
		if width == 0 {
			return keys.Bytes(int(entry))
		}
		return keys.Data[entry*width:][:width]
	}
	var seen map[string]bool
	if to-from > fewKeys {
		seen = make(map[string]bool, to-from)
	}
	for entry := from; entry < to; entry++ {
		shadowed := keys.IsNull(int(entry))
		switch {
		case shadowed || kind.IsNested():
		case seen != nil:
			shadowed, seen[string(key(entry))] = seen[string(key(entry))], true
		default:
			k := key(entry)
			for other := from; other < entry && !shadowed; other++ {
				shadowed = bytes.Equal(k, key(other)) && !keys.IsNull(int(other))
			}
		}
		if shadowed {
			dropped = append(dropped, entry)
		}
	}
	return dropped
}
