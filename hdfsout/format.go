// Package hdfsout writes an attempt's keyed outputs. A Keyer gives each row
// its folder, spelled as Hive spells it, and a Writer fills one folder after
// another, with one reused encoder however many keys there are.
package hdfsout

import (
	"io"

	"orcfan/orcwriter"
	"orcfan/schema"
	"orcfan/vector"
)

// Format is a kind of file that is made of stripes: runs of encoded rows that
// can be made in one task and joined in another.
type Format interface {
	// Suffix ends the files' names.
	Suffix() string
	NewEncoder() (Encoder, error)
	NewJoiner() (Joiner, error)
}

// Encoder makes stripes.
type Encoder interface {
	Append(*vector.Batch) error
	// Size is the memory that the open stripe holds.
	Size() int
	// Flush appends the open stripe to dst, and starts another.
	Flush(dst []byte) ([]byte, error)
	// Reset drops the open stripe.
	Reset()
}

// Joiner makes files of stripes.
type Joiner interface {
	// Reset starts a file.
	Reset(io.Writer)
	AddStripe([]byte) error
	Size() int64
	Rows() int64
	// Close ends the file, and leaves its writer open.
	Close() error
}

// ORC is the Format of ORC files.
type ORC struct {
	Schema  *schema.Type
	Options orcwriter.Options
}

// Suffix implements Format.
func (ORC) Suffix() string { return ".orc" }

// NewEncoder implements Format.
func (f ORC) NewEncoder() (Encoder, error) { return orcwriter.NewEncoder(f.Schema, f.Options) }

// NewJoiner implements Format.
func (f ORC) NewJoiner() (Joiner, error) { return orcwriter.NewFile(nil, f.Schema, f.Options) }
