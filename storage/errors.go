package storage

import (
	"errors"
	"io/fs"
)

type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// Permanent marks an error that no retry cures, such as a full quota or an
// expired ticket. Its text stays the same, and nil stays nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanent{err}
}

// IsPermanent reports whether err is marked by Permanent, or denies permission.
func IsPermanent(err error) bool {
	return errors.As(err, new(permanent)) || errors.Is(err, fs.ErrPermission)
}
