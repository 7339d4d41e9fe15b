package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"orcfan/storage"
	"orcfan/storage/storagetest"
)

func TestConformance(t *testing.T) { storagetest.Run(t, New(), t.TempDir()) }

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestRenameWaitsForTheWorkFoldersLock(t *testing.T) {
	dir := t.TempDir()
	work := path.Join(dir, storage.WorkDir)
	must(t, os.MkdirAll(work+"/job/data", 0o777), os.Mkdir(dir+"/other", 0o777))
	holder, err := os.Open(work)
	must(t, err, unix.Flock(int(holder.Fd()), unix.LOCK_EX))

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := New().Rename(ctx, work+"/job/data", dir+"/data"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a rename under another's lock gave %v", err)
	}
	must(t, New().Rename(t.Context(), dir+"/other", dir+"/elsewhere"))
	must(t, holder.Close(), New().Rename(t.Context(), work+"/job/data", dir+"/data"))
}

func TestListFollowsLinks(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/file", []byte("abc"), 0o666), os.Symlink("file", dir+"/link"), os.Symlink("none", dir+"/loose"))
	entries, err := New().List(t.Context(), dir)
	must(t, err)
	if len(entries) != 3 || entries[1].Size != 3 || entries[1].Inode != entries[0].Inode || entries[2].Mode&os.ModeSymlink == 0 {
		t.Errorf("listed %+v", entries)
	}
}

func TestSyncOfManyFiles(t *testing.T) {
	dir := t.TempDir()
	var names []string
	for i := range syncEachUpTo + 1 {
		names = append(names, fmt.Sprint(dir, "/", i))
		must(t, os.WriteFile(names[i], nil, 0o666))
	}
	must(t, New().Sync(t.Context(), names...))
	if err := New().Sync(t.Context(), dir+"/none"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("syncing a missing file gave %v", err)
	}
}

func TestRemoveAllDeletesAWideTreeAndFollowsNoLink(t *testing.T) {
	dir := t.TempDir()
	for i := range 2 * manyEntries {
		must(t, os.MkdirAll(fmt.Sprint(dir, "/kept/", i), 0o777), os.MkdirAll(fmt.Sprint(dir, "/job/tree/", i, "/below"), 0o777))
	}
	must(t, os.Symlink("../kept", dir+"/job/link"), os.Symlink("../../kept", dir+"/job/tree/link"), os.Symlink("kept", dir+"/link"))
	must(t, New().RemoveAll(t.Context(), dir+"/job"), New().RemoveAll(t.Context(), dir+"/link"))
	left, _ := os.ReadDir(dir)
	kept, _ := os.ReadDir(dir + "/kept")
	if len(left) != 1 || len(kept) != 2*manyEntries {
		t.Errorf("left %v, and %d entries behind the links", left, len(kept))
	}
}
