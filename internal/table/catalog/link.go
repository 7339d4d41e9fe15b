package catalog

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"orcfan/storage"
)

const (
	linkVersion = 1
	// statePrefix starts the name of all that this package keeps in the work folder.
	statePrefix = "metastore"
)

// link is the file by which a folder remembers its table, so that a job that
// names only the folder updates the metastore too.
type link struct {
	Version int `json:"version"`
	// Table is DB.NAME, and Metastore the addresses at which it was last reached.
	Table     string `json:"table"`
	Metastore string `json:"metastore"`
	// Folder is the path of a named output, or "".
	Folder string `json:"folder,omitempty"`
	// Updated is the number of the last receipt whose changes the metastore has.
	Updated int `json:"updated_to"`
	// Creating is set from before the table is created until it has all the folder's partitions.
	Creating bool `json:"creating,omitempty"`
}

// stateFile names one of the table's files in the work folder.
func (b *Binding) stateFile(suffix string) string {
	name := statePrefix
	if b.folder != "" {
		name += fmt.Sprintf("-%016x", xxh3.HashString(b.folder))
	}
	return path.Join(b.root, storage.WorkDir, name+"."+suffix)
}

func (b *Binding) linkFile() string { return b.stateFile("json") }

// readLink returns the zero link if there is no such file.
func readLink(ctx context.Context, fsys storage.FS, name string) (found link, err error) {
	data, err := storage.ReadFile(ctx, fsys, name)
	if errors.Is(err, fs.ErrNotExist) {
		return link{}, nil
	}
	if err != nil {
		return link{}, err
	}
	if err := json.Unmarshal(data, &found); err != nil {
		return link{}, fmt.Errorf("%s is damaged: %w; delete it, and run the job with --table", fsys.URL(name), err)
	}
	if found.Version > linkVersion {
		return link{}, fmt.Errorf("%s has version %d, which needs a newer orcfan", fsys.URL(name), found.Version)
	}
	return found, nil
}

// remember writes the link, before a commit changes the folder.
func (b *Binding) remember(ctx context.Context) error {
	if b.link.Table == "" { // another job may have written one since
		found, err := readLink(ctx, b.fs, b.linkFile())
		if err != nil {
			return err
		}
		if found.Table == b.Name.String() {
			b.link = found
		}
	}
	return b.saveLink(ctx, b.link.Updated, b.link.Creating || b.entry == nil)
}

// makeWorkFolder makes the work folder, if no commit has, for all who may write to the table.
func (b *Binding) makeWorkFolder(ctx context.Context) error {
	work := path.Join(b.root, storage.WorkDir)
	if exists, err := storage.Exists(ctx, b.fs, work); exists || err != nil {
		return err
	}
	if err := storage.MkdirAll(ctx, b.fs, work); err != nil {
		return err
	}
	root, err := b.fs.Stat(ctx, b.root)
	if err != nil {
		return err
	}
	if err := b.fs.Chmod(ctx, work, root.Mode); !errors.Is(err, fs.ErrPermission) { // another user made it first
		return err
	}
	return nil
}

// saveLink replaces the link, unless nothing in it would change.
func (b *Binding) saveLink(ctx context.Context, updated int, creating bool) error {
	next := link{Version: linkVersion, Table: b.Name.String(), Metastore: b.client.URIs(), Folder: b.folder, Updated: updated, Creating: creating}
	if next == b.link {
		return nil
	}
	if b.link.Table == "" {
		if err := b.makeWorkFolder(ctx); err != nil {
			return err
		}
	}
	draft := b.stateFile("draft-" + rand.Text())
	err := b.writeJSON(ctx, draft, next)
	if err == nil {
		err = b.fs.Rename(ctx, draft, b.linkFile())
	}
	if err != nil {
		b.fs.Remove(ctx, draft)
		return err
	}
	b.link = next
	return b.fs.Sync(ctx, path.Dir(draft))
}

// writeJSON makes a file that all who may enter the work folder can read, whatever the umask.
func (b *Binding) writeJSON(ctx context.Context, name string, value any) error {
	data, err := json.Marshal(value)
	if err == nil {
		err = storage.WriteFile(ctx, b.fs, name, append(data, '\n'), storage.WithMode(0o644))
	}
	if err != nil {
		return err
	}
	return b.fs.Sync(ctx, name)
}

// A marker says that a process is updating the metastore, from some receipt on.
// Until that process has looked for later receipts, its counts may have replaced
// newer ones. If it dies first, its marker has others do the update again.
type marker struct {
	name string
	from int
	// expired is set once no call of its process can still be on its way.
	expired bool
}

const (
	markerPrefix = "updating-"
	markerLife   = time.Hour
)

func (b *Binding) addMarker(ctx context.Context, from int) (marker, error) {
	m := marker{name: b.stateFile(markerPrefix + strconv.Itoa(from) + "-" + rand.Text()), from: from, expired: true}
	return m, storage.WriteFile(ctx, b.fs, m.name, nil)
}

func (b *Binding) listMarkers(ctx context.Context) (markers []marker, err error) {
	work, prefix := path.Split(b.stateFile(markerPrefix))
	entries, err := b.fs.List(ctx, path.Clean(work))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		rest, isMarker := strings.CutPrefix(entry.Name, prefix)
		number, _, _ := strings.Cut(rest, "-")
		if from, err := strconv.Atoi(number); isMarker && err == nil {
			markers = append(markers, marker{work + entry.Name, from, work+entry.Name == b.prepared || time.Since(entry.ModTime) > markerLife})
		}
	}
	return markers, err
}
