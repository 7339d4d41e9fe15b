package attempt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"orcfan/commit/internal/relpath"
)

// Tree returns the full name of a path in the gathered tree.
func (s *Stage) Tree(rel string) string { return relpath.Join(relpath.Join(s.dir, TreeDir), rel) }

// Gather moves the winners' files into one hidden tree, each with the highest
// folder that the tree lacks. It returns the paths of all that the tree holds.
func (s *Stage) Gather(ctx context.Context, winners []*Manifest) (staged []string, err error) {
	var levels [][]string // the moves at one depth need only those above it
	owner := map[string]*Manifest{}
	for _, winner := range winners {
		for _, file := range slices.Concat(winner.Files, winner.Rejects) {
			if owner[file.Path] != nil {
				return nil, fmt.Errorf("tasks %s and %s both wrote %s", owner[file.Path].Task, winner.Task, file.Path)
			}
			carried := false
			for depth, rel := range relpath.Prefixes(file.Path) {
				if depth == len(levels) {
					levels = append(levels, nil)
				}
				if by := owner[rel]; by != nil {
					carried = by == winner // the move of that folder takes this file along
					continue
				}
				owner[rel] = winner
				staged = append(staged, rel)
				if !carried {
					levels[depth] = append(levels[depth], rel)
					carried = true
				}
			}
		}
	}
	if len(staged) == 0 {
		return []string{""}, s.env.Mkdir(ctx, s.Tree(""))
	}
	for _, level := range levels {
		if err := s.env.EachRename(len(level), func(i int) error { return s.moveToTree(ctx, owner[level[i]], level[i]) }); err != nil {
			return nil, err
		}
	}
	return staged, nil
}

// moveToTree moves a path from a winner to the tree. Nobody else makes this move, so
// a missing source means a lost reply only if the target is there.
func (s *Stage) moveToTree(ctx context.Context, winner *Manifest, rel string) error {
	err := s.env.Rename(ctx, relpath.Join(relpath.Join(s.taskDir(winner.Task), dataDir), rel), s.Tree(rel))
	if errors.Is(err, fs.ErrNotExist) {
		if arrived, _ := s.env.Exists(ctx, s.Tree(rel)); arrived {
			return nil
		}
	}
	return err
}

// SyncTree syncs paths of the tree and some other names, in batches so that the
// full names of 100,000 files are never all in memory.
func (s *Stage) SyncTree(ctx context.Context, staged []string, names ...string) error {
	for batch := range slices.Chunk(staged, 1<<14) {
		for _, rel := range batch {
			names = append(names, s.Tree(rel))
		}
		if err := s.env.Sync(ctx, names...); err != nil {
			return err
		}
		names = nil
	}
	return nil
}
