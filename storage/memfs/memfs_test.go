package memfs_test

import (
	"errors"
	"io"
	"testing"

	"orcfan/storage"
	"orcfan/storage/memfs"
	"orcfan/storage/storagetest"
)

func TestConformance(t *testing.T) { storagetest.Run(t, memfs.New(), "/") }

func TestHookLosesAReply(t *testing.T) {
	files := memfs.New()
	lossy := files.With(func(_ memfs.Call, apply func() error) error {
		return errors.Join(apply(), io.ErrUnexpectedEOF)
	})
	if err := lossy.Mkdir(t.Context(), "/d"); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
	if made, _ := storage.Exists(t.Context(), files, "/d"); !made || lossy.Calls() != 1 {
		t.Errorf("made: %v, after %d calls", made, lossy.Calls())
	}
}

func TestPowerCutKeepsOnlySyncedBytes(t *testing.T) {
	ctx, files := t.Context(), memfs.New()
	err := errors.Join(
		storage.WriteFile(ctx, files, "/synced", []byte("x")),
		storage.WriteFile(ctx, files, "/lost", []byte("x")),
		files.Sync(ctx, "/synced"))
	if err != nil {
		t.Fatal(err)
	}
	files.PowerCut()
	for name, want := range map[string]string{"/synced": "x", "/lost": ""} {
		if got, err := storage.ReadFile(ctx, files, name); err != nil || string(got) != want {
			t.Errorf("%s holds %q, %v", name, got, err)
		}
	}
}
