package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

const (
	accessACL  = "system.posix_acl_access"
	defaultACL = "system.posix_acl_default"
)

// access says who may use a folder, and what it passes on to new entries.
type access struct {
	group           int
	mode            fs.FileMode
	acl, defaultACL []byte
}

func accessOf(dir string) (access, error) {
	a, err := accessWithoutOwnACL(dir)
	if err == nil {
		a.acl, err = getACL(dir, accessACL)
	}
	return a, err
}

func accessWithoutOwnACL(dir string) (access, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return access{}, err
	}
	defaults, err := getACL(dir, defaultACL)
	return access{group: int(info.Sys().(*syscall.Stat_t).Gid), mode: info.Mode(), defaultACL: defaults}, err
}

func (a access) equal(b access) bool {
	return a.group == b.group && a.mode == b.mode && bytes.Equal(a.acl, b.acl) && bytes.Equal(a.defaultACL, b.defaultACL)
}

// inherited returns the access of a folder made inside this one, less the bits
// of its mode, which come from the ACL or else the umask.
func (a access) inherited() access {
	child := access{a.group, a.mode & fs.ModeSetgid, a.defaultACL, a.defaultACL}
	if child.mode == 0 && !alwaysInheritsGroup {
		child.group = os.Getegid()
	}
	return child
}

func (a access) applyTo(name string, isDir bool) error {
	err := os.Chown(name, -1, a.group)
	if err == nil {
		err = os.Chmod(name, a.mode)
	}
	if err == nil {
		err = setACL(name, accessACL, a.acl) // an ACL sets the mode's bits too
	}
	if err != nil {
		return err
	}
	if isDir {
		return setACL(name, defaultACL, a.defaultACL)
	}
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	return os.Chmod(name, info.Mode()&0o666)
}

func (disk) InheritedACL(ctx context.Context, dir string) (summary string, err error) {
	err = do(ctx, "stat", dir, func() error {
		a, err := accessWithoutOwnACL(dir)
		summary = fmt.Sprint(a.inherited())
		return err
	})
	return summary, err
}

func (disk) CopyAccess(ctx context.Context, name, like string) error {
	return do(ctx, "keep the group and ACL of", like, func() error {
		want, err := accessOf(like)
		if err != nil {
			return err
		}
		have, err := accessOf(name)
		if err != nil || have.equal(want) {
			return err
		}
		return want.applyTo(name, true)
	})
}

func (disk) ApplyInheritedACL(ctx context.Context, name, dir string) error {
	return do(ctx, "apply the group and default ACL of", dir, func() error {
		parent, err := accessWithoutOwnACL(dir)
		if err != nil {
			return err
		}
		unmasked, err := unmaskedMode()
		if err != nil {
			return err
		}
		child := parent.inherited()
		child.mode |= unmasked
		return filepath.WalkDir(name, func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			return child.applyTo(name, entry.IsDir())
		})
	})
}

// unmaskedMode returns the bits that the umask lets through. Asking the system
// means changing the umask for every thread, so it makes a folder and looks.
var unmaskedMode = sync.OnceValues(func() (fs.FileMode, error) {
	plain, err := os.MkdirTemp("", "orcfan-umask")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(plain)
	probe := filepath.Join(plain, "probe")
	if err := errors.Join(setACL(plain, defaultACL, nil), os.Mkdir(probe, 0o777)); err != nil {
		return 0, err
	}
	info, err := os.Stat(probe)
	if err != nil {
		return 0, err
	}
	return info.Mode().Perm(), nil
})
