package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"orcfan/storage"
)

// Where storage can exchange two folders, a reader never finds a replaced one
// missing. But a second exchange would undo the first, so each is made only on
// the folder that was just seen to be the one that must go live.

// canExchange tries an exchange in a committing job's folder, since file
// systems of one kind differ.
func (t *Table) canExchange(ctx context.Context, id string) (bool, error) {
	if _, ok := t.fs.(storage.Exchanger); !ok {
		return false, nil
	}
	name := t.committing(id, fmt.Sprintf("trial-%016x", t.random()))
	if err := t.mkdirs(ctx, name+"a", name+"b"); err != nil {
		return false, err
	}
	info, _, err := t.lookUp(ctx, name+"a")
	if err == nil {
		err = unlessMissing(t.exchange(ctx, name+"a", name+"b", info.Inode)) // as after a lost reply
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return false, nil
	}
	return true, err
}

// exchangeIn puts the job's folder in the place of the table's, which ends in old.
func (t *Table) exchangeIn(ctx context.Context, s step, tree, old string) error {
	folder := s.In[0]
	if err := t.goLive(ctx, s, tree, true); err != nil {
		return err
	}
	if err := t.move(ctx, under(tree, folder), under(old, folder)); err != nil || s.Joined == nil {
		return err
	}
	return t.giveBack(ctx, under(old, folder), folder, func(name string) bool {
		_, joined := slices.BinarySearch(s.Joined, name)
		return joined
	})
}

// exchangeOut reverses as much of exchangeIn as was done.
func (t *Table) exchangeOut(ctx context.Context, id string, s step, tree, old string) error {
	folder := s.In[0]
	err := t.move(ctx, under(old, folder), under(tree, folder))
	if err == nil {
		err = t.goLive(ctx, s, tree, false)
	}
	if err != nil {
		return err
	}
	// It took the place of no folder if someone had deleted the old one.
	if live, err := t.exists(ctx, t.at(s.Witness)); err != nil {
		return err
	} else if live {
		return t.moveAside(ctx, t.at(folder), under(tree, folder))
	}
	if s.Joined == nil {
		return nil
	}
	return t.giveBack(ctx, under(tree, folder), folder, func(name string) bool { return strings.Contains(name, id) })
}

// goLive exchanges a step's folder in tree with the table's, if it is the
// job's own or, for an undo, if it is not.
func (t *Table) goLive(ctx context.Context, s step, tree string, own bool) error {
	waiting, live := under(tree, s.In[0]), t.at(s.In[0])
	seen, exists, err := t.lookUp(ctx, waiting)
	if !exists {
		return err
	}
	if isOwn, err := t.exists(ctx, under(tree, s.Witness)); err != nil || isOwn != own {
		return err
	}
	failure := t.exchange(ctx, waiting, live, seen.Inode)
	if failure == nil {
		return nil
	}
	if now, exists, err := t.lookUp(ctx, waiting); !exists || now.Inode != seen.Inode {
		return err
	}
	// The table's folder is gone. A compaction must not bring its rows back.
	if errors.Is(failure, fs.ErrNotExist) && s.Joined == nil {
		return t.move(ctx, waiting, live)
	}
	return failure
}

// giveBack returns to a folder of the table what has left it by an exchange,
// though a compaction had no business with it.
func (t *Table) giveBack(ctx context.Context, from, folder string, stays func(name string) bool) error {
	entries, err := t.list(ctx, from)
	entries = slices.DeleteFunc(entries, func(entry storage.Info) bool { return stays(entry.Name) })
	if err != nil {
		return err
	}
	err = t.each(len(entries), func(i int) error {
		name := entries[i].Name
		err := t.move(ctx, under(from, name), t.at(under(folder, name)))
		if errors.Is(err, fs.ErrExist) && storage.Hidden(name) {
			return nil // its owner has made it anew
		}
		return err
	})
	if err != nil {
		return err
	}
	return unlessMissing(t.sync(ctx, t.at(folder)))
}
