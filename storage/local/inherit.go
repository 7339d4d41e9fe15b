package local

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// heritage is what a folder hands down to new entries.
type heritage struct {
	group  int
	setgid fs.FileMode
	acl    []byte
}

func heritageOf(dir string) (heritage, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return heritage{}, err
	}
	h := heritage{group: os.Getegid(), setgid: info.Mode() & fs.ModeSetgid}
	if h.setgid != 0 || alwaysInheritsGroup {
		h.group = int(info.Sys().(*syscall.Stat_t).Gid)
	}
	h.acl, err = inheritedACL(dir)
	return h, err
}

func (disk) Heritage(ctx context.Context, dir string) (summary string, err error) {
	err = do(ctx, "stat", dir, func() error {
		h, err := heritageOf(dir)
		summary = fmt.Sprintf("%d %v %x", h.group, h.setgid != 0, h.acl)
		return err
	})
	return summary, err
}

func (disk) Inherit(ctx context.Context, name, dir string) error {
	return do(ctx, "hand down the group and ACL of", dir, func() error {
		h, err := heritageOf(dir)
		if err != nil {
			return err
		}
		var unmasked fs.FileMode
		if h.acl == nil {
			if unmasked, err = unmaskedMode(filepath.Dir(name)); err != nil {
				return err
			}
		}
		return filepath.WalkDir(name, func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			return h.apply(name, entry.IsDir(), unmasked)
		})
	})
}

func (h heritage) apply(name string, isDir bool, mode fs.FileMode) error {
	if err := os.Chown(name, -1, h.group); err != nil {
		return err
	}
	if err := setACL(name, h.acl, isDir); err != nil {
		return err
	}
	if h.acl != nil { // it takes the umask's place, and has just set the mode
		info, err := os.Stat(name)
		if err != nil {
			return err
		}
		mode = info.Mode().Perm()
	}
	if isDir {
		return os.Chmod(name, mode|h.setgid)
	}
	return os.Chmod(name, mode&0o666)
}

// unmaskedMode returns the bits that the umask lets through. Asking the system
// means changing the umask for every thread, so it makes a folder and looks.
func unmaskedMode(scratch string) (fs.FileMode, error) {
	plain, err := os.MkdirTemp(scratch, ".umask")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(plain)
	if err := setACL(plain, nil, true); err != nil {
		return 0, err
	}
	probe := filepath.Join(plain, "probe")
	if err := os.Mkdir(probe, 0o777); err != nil {
		return 0, err
	}
	info, err := os.Stat(probe)
	if err != nil {
		return 0, err
	}
	return info.Mode().Perm(), nil
}
