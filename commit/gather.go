package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
)

func (j *Job) tree(rel string) string { return under(under(j.dir, treeDir), rel) }

// gather moves the winners' files into one hidden tree, each with the highest
// folder that the tree lacks. It returns the paths of all that the tree holds.
func (j *Job) gather(ctx context.Context, winners []*Manifest) (staged []string, err error) {
	var levels [][]string // the moves at one depth need only those above it
	bringer := map[string]*Manifest{}
	for _, winner := range winners {
		for _, file := range slices.Concat(winner.Files, winner.Rejects) {
			if bringer[file.Path] != nil {
				return nil, fmt.Errorf("tasks %s and %s both wrote %s", bringer[file.Path].Task, winner.Task, file.Path)
			}
			carried := false
			for depth, rel := range lineage(file.Path) {
				if depth == len(levels) {
					levels = append(levels, nil)
				}
				if by := bringer[rel]; by != nil {
					carried = by == winner
					continue
				}
				bringer[rel], staged = winner, append(staged, rel)
				if !carried {
					levels[depth], carried = append(levels[depth], rel), true
				}
			}
		}
	}
	if len(staged) == 0 {
		return []string{""}, j.mkdir(ctx, j.tree(""))
	}
	for _, level := range levels {
		if err := j.each(len(level), func(i int) error { return j.bring(ctx, bringer[level[i]], level[i]) }); err != nil {
			return nil, err
		}
	}
	return staged, nil
}

// bring moves a path from a winner to the tree. Nobody else makes this move, so
// a missing source means a lost reply only if the target is there.
func (j *Job) bring(ctx context.Context, winner *Manifest, rel string) error {
	err := j.rename(ctx, under(under(j.taskDir(winner.Task), dataDir), rel), j.tree(rel))
	if errors.Is(err, fs.ErrNotExist) {
		if arrived, _ := j.exists(ctx, j.tree(rel)); arrived {
			return nil
		}
	}
	return err
}

// syncTree syncs paths of the tree and some other names, in batches so that the
// full names of 100,000 files are never all in memory.
func (j *Job) syncTree(ctx context.Context, staged []string, names ...string) error {
	for batch := range slices.Chunk(staged, 1<<14) {
		for _, rel := range batch {
			names = append(names, j.tree(rel))
		}
		if err := j.sync(ctx, names...); err != nil {
			return err
		}
		names = nil
	}
	return nil
}

// lineage returns "", each folder above rel, and rel.
func lineage(rel string) []string {
	names := []string{""}
	for i := range len(rel) {
		if rel[i] == '/' {
			names = append(names, rel[:i])
		}
	}
	if rel != "" {
		names = append(names, rel)
	}
	return names
}
