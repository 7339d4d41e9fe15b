//go:build !linux

package local

import "os"

const alwaysInheritsGroup = true

var syncDisk func(*os.File) error

func startFlush(*os.File, int64, int64) {}

// The ACLs of macOS are out of reach without cgo.

func getACL(string, string) ([]byte, error) { return nil, nil }

func setACL(string, string, []byte) error { return nil }
