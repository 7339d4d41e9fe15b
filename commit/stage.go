package commit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"orcfan/storage"
)

// What a job's folder and an attempt's folder hold.
const (
	temporaryDir = "_temporary"
	taskPrefix   = "task_"
	dataDir      = "data"
	manifestFile = "manifest.json"
)

// Handle names a running job for another process. It is a path on the table's
// file system, and holds no secret.
type Handle string

// Stage is the part of a job that runs attempts. It is safe for concurrent use.
type Stage struct {
	store
	dir string
}

// Attach joins a job that another process began and is to commit.
func Attach(fsys storage.FS, handle Handle) *Stage { return &Stage{newStore(fsys), string(handle)} }

// Handle returns what another process needs to Attach.
func (s *Stage) Handle() Handle { return Handle(s.dir) }

// ID returns the job's id, which each of its files must have in its name, so
// that no two jobs write the same name.
func (s *Stage) ID() string { return path.Base(s.dir) }

func (s *Stage) taskDir(task string) string { return s.dir + "/" + taskPrefix + task }

// Manifest lists what the winning attempt of a task wrote.
type Manifest struct {
	Version int    `json:"version"`
	Task    string `json:"task"`
	Attempt string `json:"attempt"`
	Files   []File `json:"files,omitempty"`
	Rejects []File `json:"rejects,omitempty"`
	// Counters are what the attempt gave to Commit.
	Counters json.RawMessage `json:"counters,omitempty"`
}

func (m *Manifest) formatVersion() int { return m.Version }

// Manifests returns the winners of the tasks. A task that has none gives an
// error that matches fs.ErrNotExist.
func (s *Stage) Manifests(ctx context.Context, tasks ...string) ([]*Manifest, error) {
	manifests := make([]*Manifest, len(tasks))
	err := s.each(len(tasks), func(i int) error {
		manifests[i] = new(Manifest)
		return s.load(ctx, under(s.taskDir(tasks[i]), manifestFile), manifests[i])
	})
	if err != nil {
		return nil, err
	}
	return manifests, nil
}

// fenced explains an error that comes of the job's folder having gone.
func (s *Stage) fenced(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return storage.Permanent(fmt.Errorf("job %s has ended, or was taken for dead and swept away: %w", s.ID(), err))
	}
	return err
}
