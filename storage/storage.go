// Package storage is the one file system interface that orcfan works through.
// Its subpackages implement it for HDFS, the local disk and memory.
//
// Names are absolute and slash-separated. Errors are *fs.PathError values that
// match fs.ErrNotExist, fs.ErrExist and fs.ErrPermission where those apply.
// After any other error, a change may or may not have been applied.
package storage

import (
	"context"
	"io"
	"io/fs"
	"time"
)

// FS is a file system. It is safe for concurrent use.
type FS interface {
	// URL returns the name as a user would write it.
	URL(name string) string
	// Stat describes a file or a folder.
	Stat(ctx context.Context, name string) (Info, error)
	// List returns a folder's entries, sorted by name. It is not a snapshot.
	List(ctx context.Context, dir string) ([]Info, error)
	// Open opens a file for reading, until ctx ends.
	Open(ctx context.Context, name string) (File, error)
	// Create makes a new file, to be written until ctx ends. It fails if the
	// name exists or its parent does not.
	Create(ctx context.Context, name string) (Writer, error)
	// Mkdir makes one folder, and never its parents. A folder that is already
	// there is no error, so Mkdir elects nobody.
	Mkdir(ctx context.Context, name string) error
	// Rename moves a file or a folder atomically. It fails with fs.ErrExist if
	// the target is a folder with something in it, and with fs.ErrNotExist if
	// the source or the target's parent is gone. It replaces a file with a
	// file, and an empty folder with a folder.
	Rename(ctx context.Context, from, to string) error
	// Remove deletes a file or an empty folder; a full one gives fs.ErrExist.
	Remove(ctx context.Context, name string) error
	// RemoveAll deletes a tree. A missing one is no error.
	RemoveAll(ctx context.Context, name string) error
	// Close releases connections.
	Close() error
}

// Info describes a file or a folder.
type Info struct {
	Name    string // the last element
	Size    int64
	ModTime time.Time
	Mode    fs.FileMode
	// BeingWritten is set for a file that is known to be open for writing.
	BeingWritten bool
}

// IsDir reports whether the entry is a folder.
func (i Info) IsDir() bool { return i.Mode.IsDir() }

// File is an open file, for one goroutine. Reads that follow on from each
// other are the quick ones.
type File interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// Writer writes a new file, for one goroutine.
type Writer interface {
	io.Writer
	// Close succeeds only if the file holds every byte that Write was given.
	Close() error
	// Abort gives the file up, in any state. After Close it does nothing.
	Abort()
}

// Hidden reports whether Hive, Spark and Trino skip an entry of this name.
func Hidden(name string) bool { return name != "" && (name[0] == '_' || name[0] == '.') }
