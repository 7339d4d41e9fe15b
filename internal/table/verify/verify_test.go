package verify_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"strings"
	"testing"

	"orcfan/internal/table/verify"
	"orcfan/job"
	"orcfan/storage"
	"orcfan/storage/memfs"
)

// twoKeys writes the table /t, and returns the name of one of its files.
func twoKeys(t *testing.T) (*memfs.FS, string) {
	fsys := memfs.New()
	result, err := job.Run(t.Context(), job.Spec{
		Inputs: []string{"-"}, Stdin: strings.NewReader("id,k\n1,a\n2,b\n"), InputFormat: "csv",
		Output: "/t", Layout: job.Layout{Keys: []string{"k"}}, FS: fsys,
	})
	if err != nil {
		t.Fatal(err)
	}
	return fsys, "/t/" + result.Files[0].Path
}

func TestStorageErrors(t *testing.T) {
	fsys, name := twoKeys(t)
	failing := func(cause func() error) *memfs.FS {
		return fsys.With(func(call memfs.Call, apply func() error) error {
			if call.Op == "read" && call.Name == name {
				return &fs.PathError{Op: call.Op, Path: call.Name, Err: cause()}
			}
			return apply()
		})
	}

	report, err := verify.Run(t.Context(), failing(func() error { return errors.New("no replica") }), "/t", nil)
	if err != nil || report.OK || len(report.Faults) != 1 || report.Faults[0].Kind != verify.Unreadable || report.Rows != 1 {
		t.Errorf("a lost block gives %+v, %v", report, err)
	}
	if report, err = verify.Run(t.Context(), failing(func() error { return fs.ErrPermission }), "/t", nil); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("a denied file gives %+v, %v", report, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if report, err = verify.Run(ctx, failing(func() error { cancel(); return ctx.Err() }), "/t", nil); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupt gives %+v, %v", report, err)
	}
}

func TestEveryChangedByteIsAFault(t *testing.T) {
	fsys, name := twoKeys(t)
	whole, err := storage.ReadFile(t.Context(), fsys, name)
	if err != nil {
		t.Fatal(err)
	}
	for at := range whole {
		changed := bytes.Clone(whole)
		changed[at] ^= 2
		if err := errors.Join(fsys.Remove(t.Context(), name), storage.WriteFile(t.Context(), fsys, name, changed)); err != nil {
			t.Fatal(err)
		}
		if report, err := verify.Run(t.Context(), fsys, "/t", nil); err != nil || len(report.Faults) != 1 {
			t.Fatalf("byte %d of %d: %+v, %v", at, len(whole), report, err)
		}
	}
}
