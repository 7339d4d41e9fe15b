package local

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"orcfan/storage"
)

// The kernel resolves a rename's paths before it takes its own lock, so a
// rename under way can land after a folder on its path was renamed. That would
// let a fenced process publish. Renames below one work folder therefore take
// turns, by a flock on that folder, which a dead process cannot keep.

// processLock spares this process's goroutines from polling for each other's flocks.
var processLock sync.Mutex

// RenamesTakeTurns makes the disk a storage.SerialRenamer.
func (disk) RenamesTakeTurns() {}

// lockWorkDirs locks the work folders that the names lie in, and reports
// whether there was one and the file system could lock it.
func lockWorkDirs(ctx context.Context, names ...string) (unlock func(), locked bool, err error) {
	var dirs []string
	for _, name := range names {
		if dir := workDirOf(name); dir != "" && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	for pause := 50 * time.Microsecond; ; pause = min(2*pause, 20*time.Millisecond) {
		if unlock, locked, err := tryLock(dirs); err != unix.EWOULDBLOCK {
			return unlock, locked, err
		}
		select {
		case <-ctx.Done():
			return nil, false, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// tryLock takes all the locks or none.
func tryLock(dirs []string) (unlock func(), locked bool, err error) {
	processLock.Lock()
	var held []int
	unlock = func() {
		for _, fd := range held {
			// Closing is not enough: a child being started may share the descriptor.
			unix.Flock(fd, unix.LOCK_UN)
			unix.Close(fd)
		}
		processLock.Unlock()
	}
	for _, dir := range dirs {
		fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err == nil {
			held = append(held, fd)
			err = unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB)
		}
		// NFS cannot lock a folder, and its server orders the renames.
		if err != nil && err != unix.EBADF && err != unix.ENOLCK && err != unix.ENOTSUP {
			unlock()
			return nil, false, err
		}
		locked = err == nil
	}
	return unlock, locked, nil
}

// workDirOf returns the outermost work folder above name, or "".
func workDirOf(name string) string {
	start := strings.Index(name, "/"+storage.WorkDir) + 1
	length := strings.IndexByte(name[start:], '/')
	if start == 0 || length < 0 {
		return ""
	}
	return name[:start+length]
}
