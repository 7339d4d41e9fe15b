// Package local is the storage.FS of this machine's own disks.
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"orcfan/storage"
)

type disk struct{}

// New returns the local file system. It follows symbolic links.
func New() storage.FS { return disk{} }

// pathError gives an error of the system the form that package storage promises.
func pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	var errno syscall.Errno
	if errors.As(err, &errno) {
		err = errno
	}
	switch errno {
	case unix.ENOTDIR:
		if op == "stat" || op == "open" {
			err = unix.ENOENT
		}
	case unix.ENOSPC, unix.EDQUOT, unix.EROFS, unix.ENAMETOOLONG, unix.EXDEV, unix.EFBIG, unix.ELOOP:
		err = storage.Permanent(err)
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}

// do runs one operation, unless ctx has ended.
func do(ctx context.Context, op, name string, call func() error) error {
	err := ctx.Err()
	if err == nil {
		err = call()
	}
	return pathError(op, name, err)
}

func (disk) URL(name string) string { return name }

func (disk) Close() error { return nil }

func (disk) Stat(ctx context.Context, name string) (info storage.Info, err error) {
	err = do(ctx, "stat", name, func() (err error) {
		info, err = stat(name)
		return err
	})
	return info, err
}

func (disk) List(ctx context.Context, dir string) (infos []storage.Info, err error) {
	err = do(ctx, "list", dir, func() error {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		infos = make([]storage.Info, 0, len(entries))
		for _, entry := range entries {
			info, err := stat(path.Join(dir, entry.Name()))
			if err != nil {
				info, err = infoOf(entry.Info()) // a link that leads nowhere is listed as a link
			}
			if err == nil {
				info.Name = entry.Name() // the other would keep the whole path in memory
				info.Link = entry.Type() == fs.ModeSymlink
				infos = append(infos, info)
			} else if !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return nil
	})
	return infos, err
}

func (d disk) Mkdir(ctx context.Context, name string, options ...storage.Option) error {
	mode := storage.Apply(options).Mode
	return do(ctx, "mkdir", name, func() error {
		err := os.Mkdir(name, cmp.Or(mode, 0o777))
		if err == nil && mode != 0 {
			return d.Chmod(ctx, name, mode) // for the bits that the umask took
		}
		if errors.Is(err, fs.ErrExist) {
			if info, statErr := os.Stat(name); statErr != nil || info.IsDir() {
				return statErr
			}
		}
		return err
	})
}

func (disk) Rename(ctx context.Context, from, to string) error {
	return do(ctx, "rename", from, func() error {
		unlock, _, err := lockWorkDirs(ctx, from, to)
		if err != nil {
			return err
		}
		defer unlock()
		return syscall.Rename(from, to) // os.Rename refuses an empty folder as the target
	})
}

func (disk) RenameNew(ctx context.Context, from, to string) error {
	return do(ctx, "rename", from, func() error {
		// NFS may repeat a link whose reply was lost, and then finds the name taken.
		if err := syscall.Link(from, to); err != nil && !areOneFile(from, to) {
			return err
		}
		return syscall.Unlink(from)
	})
}

func areOneFile(a, b string) bool {
	first, firstErr := os.Lstat(a)
	second, secondErr := os.Lstat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func (disk) SetModTime(ctx context.Context, name string, to time.Time) error {
	return do(ctx, "set the time of", name, func() error { return os.Chtimes(name, time.Time{}, to) })
}

func (d disk) Exchange(ctx context.Context, a, b string, inode uint64) error {
	return do(ctx, "exchange", a, func() error {
		unlock, locked, err := lockWorkDirs(ctx, a, b)
		if err != nil {
			return err
		}
		defer unlock()
		if !locked { // then a could change between the look and the exchange
			return unix.ENOTSUP
		}
		if info, err := d.Stat(ctx, a); err != nil || info.Inode != inode {
			return cmp.Or(err, error(unix.ENOENT))
		}
		if err = exchange(a, b); err == unix.EINVAL { // as Linux says it
			return unix.ENOTSUP
		}
		return err
	})
}

func (disk) Remove(ctx context.Context, name string) error {
	return do(ctx, "remove", name, func() error { return os.Remove(name) })
}

func (d disk) Trash(ctx context.Context, name, _ string) (string, error) {
	return "", d.RemoveAll(ctx, name)
}

func (disk) CheckFolder(ctx context.Context, dir string) error {
	err := do(ctx, "write to", dir, func() error { return unix.Access(dir, unix.W_OK|unix.X_OK) })
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w; give this user write permission on the folder, or run as its owner", err)
	}
	return err
}

func (disk) Chmod(ctx context.Context, name string, mode fs.FileMode) error {
	return do(ctx, "chmod", name, func() error {
		info, err := os.Stat(name)
		if err != nil {
			return err
		}
		// The setgid bit says what new entries inherit, and is no permission.
		return os.Chmod(name, mode&(fs.ModePerm|fs.ModeSticky)|info.Mode()&fs.ModeSetgid)
	})
}
