package commit

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"time"

	"orcfan/storage"
)

const (
	// version is that of the receipt, the ledger and each part of the journal.
	version = 1
	// tries is how often a call is made whose error may pass.
	tries = 3
	// parallelCalls bounds the calls that a commit has under way.
	parallelCalls = 32
	// tidyTime bounds a clean-up, which goes on after its context has ended.
	tidyTime = time.Minute
)

// store is a file system whose calls are repeated where a reply may be lost.
type store struct {
	world
	fs storage.FS
}

func newStore(fsys storage.FS) store {
	return store{world{time.Now, rand.Uint64, sleep, inParallel(parallelCalls)}, fsys}
}

func tidying(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), tidyTime)
}

// retry repeats a call that is safe to repeat, until it gets a definite answer.
func (s store) retry(ctx context.Context, call func() error) error {
	for try := 1; ; try++ {
		err := call()
		if err == nil || try == tries || ctx.Err() != nil ||
			errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) ||
			errors.Is(err, errors.ErrUnsupported) || storage.IsPermanent(err) {
			return err
		}
		s.sleep(ctx, time.Duration(try)*10*time.Millisecond)
	}
}

func (s store) mkdir(ctx context.Context, name string) error {
	return s.retry(ctx, func() error { return s.fs.Mkdir(ctx, name) })
}

// mkdirs makes folders in order.
func (s store) mkdirs(ctx context.Context, names ...string) error {
	for _, name := range names {
		if err := s.mkdir(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (s store) chmod(ctx context.Context, name string, mode fs.FileMode) error {
	return s.retry(ctx, func() error { return s.fs.Chmod(ctx, name, mode) })
}

func (s store) sync(ctx context.Context, names ...string) error {
	return s.retry(ctx, func() error { return s.fs.Sync(ctx, names...) })
}

func (s store) rename(ctx context.Context, from, to string) error {
	return s.retry(ctx, func() error { return s.fs.Rename(ctx, from, to) })
}

func (s store) exchange(ctx context.Context, a, b string, inode uint64) error {
	exchanger, ok := s.fs.(storage.Exchanger)
	if !ok {
		return &fs.PathError{Op: "exchange", Path: a, Err: errors.ErrUnsupported}
	}
	return s.retry(ctx, func() error { return exchanger.Exchange(ctx, a, b, inode) })
}

func (s store) removeAll(ctx context.Context, name string) error {
	return s.retry(ctx, func() error { return s.fs.RemoveAll(ctx, name) })
}

func (s store) lookUp(ctx context.Context, name string) (info storage.Info, exists bool, err error) {
	err = s.retry(ctx, func() (err error) {
		info, err = s.fs.Stat(ctx, name)
		return err
	})
	return info, err == nil, unlessMissing(err)
}

func (s store) exists(ctx context.Context, name string) (bool, error) {
	_, exists, err := s.lookUp(ctx, name)
	return exists, err
}

// list takes a missing folder for an empty one.
func (s store) list(ctx context.Context, dir string) (entries []storage.Info, err error) {
	err = s.retry(ctx, func() (err error) {
		entries, err = s.fs.List(ctx, dir)
		return err
	})
	return entries, unlessMissing(err)
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// move renames, and takes the move as done if its source is gone: then this
// call, or another process, has made it already.
func (s store) move(ctx context.Context, from, to string) error {
	err := s.rename(ctx, from, to)
	if err != nil {
		if there, statErr := s.exists(ctx, from); statErr == nil && !there {
			return nil
		}
	}
	return err
}

// moveAside is move for a source whose name may be in use again by now. The
// target, which is never an empty folder, both stops and proves a second move.
func (s store) moveAside(ctx context.Context, from, to string) error {
	err := s.move(ctx, from, to)
	if err != nil {
		if there, _ := s.exists(ctx, to); there {
			return nil
		}
	}
	return err
}

// create makes a file whose name only this process uses, and so may clear.
func (s store) create(ctx context.Context, name string) (w storage.Writer, err error) {
	err = s.retry(ctx, func() (err error) {
		if w, err = s.fs.Create(ctx, name); errors.Is(err, fs.ErrExist) {
			// A removal of unknown outcome could yet take the next file of this name.
			if err = storage.Permanent(s.fs.Remove(ctx, name)); err == nil {
				w, err = s.fs.Create(ctx, name)
			}
		}
		return err
	})
	return w, err
}

// write makes a file as create does, and has fill write it.
func (s store) write(ctx context.Context, name string, fill func(io.Writer) error) error {
	return s.retry(ctx, func() error {
		w, err := s.create(ctx, name)
		if err != nil {
			return err
		}
		defer w.Abort()
		if err := fill(w); err != nil {
			return err
		}
		return w.Close()
	})
}

func nothing(io.Writer) error { return nil }
