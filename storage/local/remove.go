package local

import (
	"context"
	"io/fs"
	"os"
	"path"

	"orcfan/storage"
)

// manyEntries is how many entries of one folder are worth deleting side by side.
const manyEntries = 16

func (disk) RemoveAll(ctx context.Context, name string) error {
	return do(ctx, "remove", name, func() error {
		if parent, err := os.OpenRoot(path.Dir(name)); err == nil {
			defer parent.Close()
			if info, err := parent.Lstat(path.Base(name)); err == nil && info.IsDir() {
				emptyWideFolders(ctx, parent, path.Base(name))
			}
		}
		return os.RemoveAll(name)
	})
}

// emptyWideFolders gives os.RemoveAll, which uses one core, a head start. It leaves the errors for that to find.
func emptyWideFolders(ctx context.Context, parent *os.Root, name string) {
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return
	}
	defer dir.Close()
	entries, _ := fs.ReadDir(dir.FS(), ".")
	if len(entries) >= manyEntries {
		storage.InParallel(ctx, entries, func(_ context.Context, _ int, entry fs.DirEntry) error { return dir.RemoveAll(entry.Name()) })
		return
	}
	for _, entry := range entries {
		if entry.IsDir() {
			emptyWideFolders(ctx, dir, entry.Name())
		}
	}
}
