package hdfs_test

import (
	"bytes"
	"math/rand/v2"
	"path"
	"strings"
	"testing"

	"orcfan/storage"
	"orcfan/storage/hdfs"
	"orcfan/storage/mount"
)

type settings = map[string]string

// folder is a folder on HDFS, with shorthands that fail the test.
type folder struct {
	*hdfs.FS
	t   testing.TB
	dir string
}

func open(t testing.TB, url string, options mount.Options) folder {
	t.Helper()
	f, err := tryOpen(t, url, options)
	must(t, err)
	return f
}

func tryOpen(t testing.TB, url string, options mount.Options) (folder, error) {
	table := mount.New(options)
	t.Cleanup(func() { table.Close() })
	fsys, dir, err := table.Resolve(t.Context(), url)
	if err != nil {
		return folder{}, err
	}
	return folder{fsys.(*hdfs.FS), t, dir}, storage.MkdirAll(t.Context(), fsys, dir)
}

func (f folder) at(name string) string { return path.Join(f.dir, name) }

func (f folder) mkdir(name string) {
	f.t.Helper()
	must(f.t, storage.MkdirAll(f.t.Context(), f, f.at(name)))
}

func (f folder) put(name string, data []byte) {
	f.t.Helper()
	must(f.t, f.tryPut(name, data))
}

func (f folder) tryPut(name string, data []byte) error {
	return storage.WriteFile(f.t.Context(), f, f.at(name), data)
}

func (f folder) holds(name string, want []byte) {
	f.t.Helper()
	got, err := storage.ReadFile(f.t.Context(), f, f.at(name))
	if must(f.t, err); !bytes.Equal(got, want) {
		f.t.Fatalf("%s holds %d bytes that differ from the %d written", name, len(got), len(want))
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// refused wants an error that stops retries, on one line, with all the words.
func refused(t testing.TB, err error, words ...string) {
	t.Helper()
	if !storage.IsPermanent(err) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got %v, want a permanent error of one line", err)
	}
	t.Log(err)
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not say %q", err, word)
		}
	}
}

// noise returns the same random bytes for the same size.
func noise(size int) []byte {
	data := make([]byte, size)
	rand.NewChaCha8([32]byte{byte(size), byte(size >> 8)}).Read(data)
	return data
}
