// Package spill holds what does not fit in memory, on the local disk.
package spill

import (
	"fmt"
	"os"
)

// Create makes a file in dir, or in the system's folder for "". Only its owner
// can read it, and it has no name, so that even a kill leaves nothing behind.
func Create(dir string) (*os.File, error) {
	f, err := os.CreateTemp(dir, "orcfan-spill-")
	if err != nil {
		return nil, Explain(err)
	}
	if err := os.Remove(f.Name()); err != nil {
		f.Close()
		return nil, Explain(err)
	}
	return f, nil
}

// Explain adds the way out to an error from a spill file.
func Explain(err error) error {
	return fmt.Errorf("cannot spill to the local disk: %w; give --spill-dir a folder with room, or raise --memory", err)
}
