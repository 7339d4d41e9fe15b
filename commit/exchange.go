package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"orcfan/commit/internal/env"
	"orcfan/commit/internal/relpath"
	"orcfan/storage"
)

// Where storage can exchange two folders, a reader never finds a replaced one
// missing. But a second exchange would undo the first, so each is made only on
// the folder that was just seen to be the one that must go live.

// canExchange tries an exchange in a committing job's folder, since file
// systems of one kind differ.
func (s *Store) canExchange(ctx context.Context, id string) (bool, error) {
	if _, ok := s.env.FS.(storage.Exchanger); !ok {
		return false, nil
	}
	name := s.committing(id, fmt.Sprintf("trial-%016x", s.env.Random()))
	if err := s.env.Mkdirs(ctx, name+"a", name+"b"); err != nil {
		return false, err
	}
	info, _, err := s.env.Stat(ctx, name+"a")
	if err == nil {
		err = env.IgnoreMissing(s.env.Exchange(ctx, name+"a", name+"b", info.Inode)) // as after a lost reply
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return false, nil
	}
	return true, err
}

// exchangeIn puts the job's folder in the place of the table's, which ends in old.
func (s *Store) exchangeIn(ctx context.Context, st step, tree, old string) error {
	folder := st.In[0]
	if err := s.exchangeOnce(ctx, st, tree, true); err != nil {
		return err
	}
	if err := s.env.Move(ctx, relpath.Join(tree, folder), relpath.Join(old, folder)); err != nil || st.Joined == nil {
		return err
	}
	return s.restoreOthers(ctx, relpath.Join(old, folder), folder, func(name string) bool {
		_, joined := slices.BinarySearch(st.Joined, name)
		return joined
	})
}

// exchangeOut reverses as much of exchangeIn as was done.
func (s *Store) exchangeOut(ctx context.Context, id string, st step, tree, old string) error {
	folder := st.In[0]
	err := s.env.Move(ctx, relpath.Join(old, folder), relpath.Join(tree, folder))
	if err == nil {
		err = s.exchangeOnce(ctx, st, tree, false)
	}
	if err != nil {
		return err
	}
	// It took the place of no folder if someone had deleted the old one.
	if live, err := s.env.Exists(ctx, s.at(st.Witness)); err != nil {
		return err
	} else if live {
		return s.env.MoveAside(ctx, s.at(folder), relpath.Join(tree, folder))
	}
	if st.Joined == nil {
		return nil
	}
	return s.restoreOthers(ctx, relpath.Join(tree, folder), folder, func(name string) bool { return strings.Contains(name, id) })
}

// exchangeOnce exchanges a step's folder in tree with the table's, if it is the
// job's own or, for an undo, if it is not.
func (s *Store) exchangeOnce(ctx context.Context, st step, tree string, own bool) error {
	waiting, live := relpath.Join(tree, st.In[0]), s.at(st.In[0])
	seen, exists, err := s.env.Stat(ctx, waiting)
	if !exists {
		return err
	}
	if isOwn, err := s.env.Exists(ctx, relpath.Join(tree, st.Witness)); err != nil || isOwn != own {
		return err
	}
	failure := s.env.Exchange(ctx, waiting, live, seen.Inode)
	if failure == nil {
		return nil
	}
	if now, exists, err := s.env.Stat(ctx, waiting); !exists || now.Inode != seen.Inode {
		return err
	}
	// The table's folder is gone. A compaction must not bring its rows back.
	if errors.Is(failure, fs.ErrNotExist) && st.Joined == nil {
		return s.env.Move(ctx, waiting, live)
	}
	return failure
}

// restoreOthers returns to a folder of the table what has left it by an exchange,
// though a compaction had no business with it.
func (s *Store) restoreOthers(ctx context.Context, from, folder string, stays func(name string) bool) error {
	entries, err := s.env.List(ctx, from)
	entries = slices.DeleteFunc(entries, func(entry storage.Info) bool { return stays(entry.Name) })
	if err != nil {
		return err
	}
	return s.env.Each(len(entries), func(i int) error {
		name := entries[i].Name
		err := s.env.Move(ctx, relpath.Join(from, name), s.at(relpath.Join(folder, name)))
		if errors.Is(err, fs.ErrExist) && storage.Hidden(name) {
			return nil // its owner has made it anew
		}
		return err
	})
}

// syncRestored syncs the folders that restoreOthers may have added to, in this process or in one that died.
func (s *Store) syncRestored(ctx context.Context, steps []step) error {
	folders := []string{s.dir} // one that is there, for storage that syncs the whole disk of the first
	for _, st := range steps {
		if st.Witness != "" && st.Joined != nil {
			folders = append(folders, s.at(st.In[0]))
		}
	}
	if len(folders) == 1 {
		return nil
	}
	return env.IgnoreMissing(s.env.Sync(ctx, folders...))
}
