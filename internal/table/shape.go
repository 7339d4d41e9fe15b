package table

import (
	"strings"

	"orcfan/internal/input/evolve"
	"orcfan/schema"
)

// Formats of a table's files.
const (
	ORC  = "orc"
	Text = "text"
)

// Shape is how a table's folders and files are laid out. A receipt keeps it,
// so its JSON form is part of the receipt's format.
type Shape struct {
	// Format is ORC, Text, the name of a format that orcfan does not write, or "" if unknown.
	Format string `json:"format"`
	// Columns are those in the files, or nil if unknown.
	Columns *schema.Type `json:"columns,omitempty"`
	// Added counts the last Columns, which came later and which some files lack.
	Added int `json:"added_columns,omitempty"`
	// New counts the last Columns that the receipt's own job added.
	New int `json:"new_columns,omitempty"`
	// Widened names the Columns that some files hold as a narrower type.
	Widened []string `json:"widened_columns,omitempty"`
	// NewTypes is set if the receipt's own job widened a column.
	NewTypes bool `json:"new_types,omitempty"`
	// Undeclared are the columns that some files have after Columns, since a user dropped them in the metastore.
	Undeclared *schema.Type `json:"undeclared_columns,omitempty"`
	// Keys are the levels of folders, outermost first.
	Keys []Key `json:"keys,omitempty"`
	// NullKey names the folder for null keys, if it is not Hive's.
	NullKey string `json:"null_key,omitempty"`
	// Timezone is what times with an offset were converted to, or "" if it is not known.
	Timezone string `json:"timezone,omitempty"`
	// Input is the schema of the rows that were loaded, key columns included.
	Input *schema.Type `json:"input,omitempty"`
	// Inferred names the columns of Input whose type was inferred. In them a later
	// load refuses a value that would not be stored as it is written, such as 007.
	Inferred []string `json:"inferred,omitempty"`
	// Text describes the lines of a Text table.
	Text *TextShape `json:"text,omitempty"`
	// Metastore is the table's name there, if the receipt's own job loaded it by name.
	Metastore string `json:"metastore,omitempty"`
}

// Key is one level of folders.
type Key struct {
	// Name is "" for bare folders that no receipt describes.
	Name string `json:"name"`
	// Type is nil if unknown.
	Type *schema.Type `json:"type,omitempty"`
	// Bare folders are named by their value alone.
	Bare bool `json:"bare,omitempty"`
	// Fixed is set for a level whose value the user gave with --partition.
	Fixed bool `json:"fixed,omitempty"`
	// Expression is how the value is worked out, as in date(t), or "" if it is just a column's.
	Expression string `json:"expression,omitempty"`
}

// KeyNames returns the names of the keys as the folders spell them.
func (s Shape) KeyNames() (names []string) {
	for _, key := range s.Keys {
		names = append(names, key.Name)
	}
	return names
}

// TextShape is how the lines of a text file are read.
type TextShape struct {
	// Format is text (Hive's), csv, tsv or jsonl.
	Format    string `json:"format"`
	Delimiter string `json:"delimiter,omitempty"`
	Escape    string `json:"escape,omitempty"`
	Null      string `json:"null"`
	Header    bool   `json:"header,omitempty"`
}

// describeKeys shows the folders for a message, as in dt=*/app_id=*/.
func describeKeys(keys []Key) string {
	if len(keys) == 0 {
		return "no key folders"
	}
	var b strings.Builder
	for _, key := range keys {
		if key.Bare {
			b.WriteString("<" + strings.TrimSpace("bare "+key.Name) + ">/")
		} else {
			b.WriteString(key.Name + "=*/")
		}
	}
	return "the folders " + b.String()
}

// sameLayout reports whether two lists of keys make the same folders. A key with no name matches any.
func sameLayout(a, b []Key) bool {
	if len(a) != len(b) {
		return false
	}
	for i, key := range a {
		bothNamed := key.Name != "" && b[i].Name != ""
		if key.Bare != b[i].Bare || bothNamed && key.Name != b[i].Name {
			return false
		}
	}
	return true
}

func isPositional(columns *schema.Type) bool { return evolve.Positional(columns.Names()) }
