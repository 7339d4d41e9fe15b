package local

import (
	"os"

	"golang.org/x/sys/unix"
)

// alwaysInheritsGroup is false where a folder needs the setgid bit to hand down its group.
const alwaysInheritsGroup = false

// syncDisk syncs the whole file system that holds f.
var syncDisk = func(f *os.File) error { return unix.Syncfs(int(f.Fd())) }

// startFlush is a hint, so its errors are left for Sync to find.
func startFlush(f *os.File, offset, length int64) {
	unix.SyncFileRange(int(f.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}

const (
	accessACL  = "system.posix_acl_access"
	defaultACL = "system.posix_acl_default"
)

// inheritedACL returns a folder's default ACL, or nil.
func inheritedACL(dir string) ([]byte, error) {
	size, err := unix.Getxattr(dir, defaultACL, nil)
	if err != nil {
		return nil, unlessNoACL(err)
	}
	acl := make([]byte, size)
	size, err = unix.Getxattr(dir, defaultACL, acl)
	return acl[:max(size, 0)], unlessNoACL(err)
}

// setACL gives an entry the ACL that it would inherit from a default ACL.
func setACL(name string, acl []byte, isDir bool) error {
	attributes := []string{accessACL}
	if isDir {
		attributes = append(attributes, defaultACL)
	}
	for _, attribute := range attributes {
		var err error
		if acl == nil {
			err = unlessNoACL(unix.Removexattr(name, attribute))
		} else {
			err = unix.Setxattr(name, attribute, acl, 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func unlessNoACL(err error) error {
	if err == unix.ENODATA || err == unix.ENOTSUP {
		return nil
	}
	return err
}
