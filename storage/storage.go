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

// WorkDir starts the name of each folder in which jobs stage and commit. Below
// one, a rename never lands after the rename of a folder on its path.
const WorkDir = ".orcfan"

// FS is a file system. It is safe for concurrent use.
type FS interface {
	// URL returns the name as a user would write it.
	URL(name string) string
	// Stat describes a file or a folder. A name below a file does not exist.
	Stat(ctx context.Context, name string) (Info, error)
	// List returns a folder's entries, sorted by name. It is not a snapshot.
	// A file cannot be listed.
	List(ctx context.Context, dir string) ([]Info, error)
	// Open opens a file for reading, until ctx ends.
	Open(ctx context.Context, name string) (File, error)
	// Create makes a new file, to be written until ctx ends. It fails if the
	// name exists or its parent does not.
	Create(ctx context.Context, name string, options ...Option) (Writer, error)
	// Mkdir makes one folder, and never its parents. A folder that is already
	// there is no error, so Mkdir is no lock; a file gives fs.ErrExist.
	Mkdir(ctx context.Context, name string, options ...Option) error
	// Rename moves a file or a folder atomically. It fails with fs.ErrExist if
	// the target is a folder with something in it, and with fs.ErrNotExist if
	// the source or the target's parent is gone. It replaces a file with a
	// file, and an empty folder with a folder.
	Rename(ctx context.Context, from, to string) error
	// Remove deletes a file or an empty folder; a full one gives fs.ErrExist.
	Remove(ctx context.Context, name string) error
	// RemoveAll deletes a tree. A missing one is no error.
	RemoveAll(ctx context.Context, name string) error
	// Sync makes closed files, and the entries of folders, outlive a power cut.
	// Where Close and Rename are durable already, it does nothing.
	Sync(ctx context.Context, names ...string) error
	// Trash moves a tree to the user's trash, filed under the path origin, and
	// returns its name there. Where there is no trash, it deletes the tree and
	// returns "". A missing tree is no error.
	Trash(ctx context.Context, name, origin string) (string, error)

	// CheckFolder says, changing nothing, why files could not be added to a
	// folder or taken from it: no permission, for example.
	CheckFolder(ctx context.Context, dir string) error
	// Chmod sets the permission bits, and the sticky bit, whatever the umask.
	Chmod(ctx context.Context, name string, mode fs.FileMode) error
	// InheritedACL sums up what a folder passes on to new entries: its group and
	// its default ACL. The result is only for comparing with another folder's.
	InheritedACL(ctx context.Context, dir string) (string, error)
	// ApplyInheritedACL gives a file or a tree the group, mode and ACL that it would have
	// had if it had been made in dir. A rename alone changes none of them.
	ApplyInheritedACL(ctx context.Context, name, dir string) error
	// CopyAccess gives one folder the group, mode and ACLs of the folder like,
	// whose place it is to take. It changes only what differs. On HDFS it
	// also copies the erasure coding and the storage policy.
	CopyAccess(ctx context.Context, name, like string) error

	// Close releases connections.
	Close() error
}

// Exchanger is an FS that may be able to make two folders change places.
type Exchanger interface {
	// Exchange does so atomically. One of them lies in a WorkDir. It fails with
	// fs.ErrNotExist if either is gone or if the Inode of a is no longer inode,
	// which makes it safe to repeat, and with errors.ErrUnsupported where it cannot be done.
	Exchange(ctx context.Context, a, b string, inode uint64) error
}

// SerialRenamer is an FS whose renames take turns, so that making several at once only forms a queue.
type SerialRenamer interface{ RenamesTakeTurns() }

// NewNamer is an FS that can give a file a name only if nothing has it.
type NewNamer interface {
	// RenameNew is Rename for a file, but fails with fs.ErrExist if the target exists.
	RenameNew(ctx context.Context, from, to string) error
}

// Dater is an FS whose files can be given another time.
type Dater interface {
	SetModTime(ctx context.Context, name string, to time.Time) error
}

// Info describes a file or a folder.
type Info struct {
	Name    string // the last element
	Size    int64
	ModTime time.Time
	Mode    fs.FileMode
	// Inode is the same under each of a file's names, and after a rename.
	Inode uint64
	// FileID is like Inode, but is not given to a new file once this one is
	// deleted. It is 0 where the storage cannot tell.
	FileID uint64
	// Entries is a rough count of a folder's entries, or 0 if it is not known.
	Entries int
	// BeingWritten is set for a file that is known to be open for writing.
	BeingWritten bool
	// Link is set by List for a symbolic link. The rest describes what that leads to.
	Link bool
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
