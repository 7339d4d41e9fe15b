package commit

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"orcfan/commit/attempt"
	"orcfan/commit/internal/env"
	"orcfan/commit/internal/relpath"
	"orcfan/commit/ledger"
	"orcfan/storage"
)

// Another user's job cannot be finished from here, only waited for.
const (
	otherUserTimeout = 30 * time.Second
	pollInterval     = 100 * time.Millisecond
)

// committing names an entry of a committing job's folder, by the name that the
// folder has at some stage. A move that goes by an earlier name fails.
func (s *Store) committing(name, rel string) string {
	return relpath.Join(s.work(committingDir)+"/"+name, rel)
}

func jobOf(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(name, doneSuffix), undoSuffix)
}

// Committing returns the id of the job whose merge is under way or was
// interrupted, or "" if there is none.
func (s *Store) Committing(ctx context.Context) (string, error) {
	entries, err := s.env.List(ctx, s.work(committingDir))
	if i := slices.IndexFunc(entries, storage.Info.IsDir); i >= 0 {
		return jobOf(entries[i].Name), nil
	}
	return "", err
}

// finishAll finishes whichever job is committing, and returns its id.
func (s *Store) finishAll(ctx context.Context, undo bool) (ids []string, err error) {
	entries, err := s.env.List(ctx, s.work(committingDir))
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if !entry.IsDir() { // a stray file, such as .DS_Store, would keep every job out
			if err := s.env.RemoveAll(ctx, s.committing(entry.Name, "")); err != nil {
				return nil, err
			}
			continue
		}
		id := jobOf(entry.Name)
		if _, err := s.finish(ctx, id, nil, undo); err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// finish works on a job until it has left committing, alongside any number of
// other processes. It returns the plan, if it got to read one.
func (s *Store) finish(ctx context.Context, id string, own *intent, undo bool) (executed *plan, err error) {
	var waited time.Duration
	for last, failures := "", 0; ; {
		name, lookErr := s.currentName(ctx, id)
		switch {
		case lookErr != nil:
			return nil, s.unfinished(id, lookErr)
		case name == "":
			return executed, nil
		case name != last:
			last, failures = name, 0
		case own == nil && errors.Is(err, fs.ErrPermission) && waited < otherUserTimeout && ctx.Err() == nil:
			if waited == 0 {
				s.note("waiting for job " + id + " to finish its commit: " + err.Error())
			}
			s.env.Sleep(ctx, pollInterval)
			waited += pollInterval
		case failures >= env.Tries && err != nil:
			return nil, s.unfinished(id, err)
		}
		failures++

		switch {
		case name == id && undo:
			err = s.env.Move(ctx, s.committing(id, ""), s.committing(id+undoSuffix, ""))
		case name == id:
			var p *plan
			if p, err = s.planFor(ctx, id, own); err == nil {
				executed, err = p, s.publisherFor(p.Target).execute(ctx, id, p, own)
			}
		case name == id+doneSuffix:
			err = s.publishReceipt(ctx, name, executed)
		default:
			err = s.reversePlan(ctx, id)
		}
	}
}

// currentName returns the name of a job's folder in committing, or "". It asks for
// the names in the order in which they are taken; a listing could miss them all.
func (s *Store) currentName(ctx context.Context, id string) (string, error) {
	for _, name := range []string{id, id + doneSuffix, id + undoSuffix} {
		if exists, err := s.env.Exists(ctx, s.committing(name, "")); exists || err != nil {
			return name, err
		}
	}
	return "", nil
}

// execute makes a plan's moves, and then marks the job as done.
func (s byRenames) execute(ctx context.Context, id string, p *plan, _ *intent) error {
	job := s.committing(id, "")
	if p.Refusal != nil {
		return s.discard(ctx, s.work(""), job)
	}
	tree, planned := relpath.Join(job, attempt.TreeDir), relpath.Join(job, planDir)
	err := s.env.Sync(ctx, job, s.work(""))
	if err == nil {
		err = s.env.Each(len(p.Unmark), func(i int) error {
			return s.env.MoveAside(ctx, s.at(relpath.Join(p.Unmark[i], Marker)), relpath.Join(planned, oldMarker(i)))
		})
	}
	if err == nil {
		err = s.eachStep(p.Steps, func(st step) error { return s.executeStep(ctx, st, tree, relpath.Join(planned, oldDir)) })
	}
	if err == nil {
		err = s.env.Sync(ctx, s.foldersOf(p.Steps)...)
	}
	if err == nil {
		err = s.syncRestored(ctx, p.Steps)
	}
	if err != nil {
		return err
	}
	return s.env.Move(ctx, job, job+doneSuffix)
}

// eachStep runs steps in parallel. Those that refill a folder go a few at a
// time, so that all the moves out of one can be under way at once.
func (s *Store) eachStep(steps []step, do func(step) error) error {
	rounds, calls := make([][]step, 1), env.ParallelCalls
	for _, st := range steps {
		if !st.refills() {
			rounds[0] = append(rounds[0], st)
			continue
		}
		moves := max(len(st.Out), len(st.In))
		if calls += moves; calls > env.ParallelCalls {
			rounds = append(rounds, nil)
			calls = moves
		}
		rounds[len(rounds)-1] = append(rounds[len(rounds)-1], st)
	}
	for _, round := range rounds {
		if err := s.env.Each(len(round), func(i int) error { return do(round[i]) }); err != nil {
			return err
		}
	}
	return nil
}

// executeStep makes a step's moves: from the table to old, and from tree to the table.
func (s *Store) executeStep(ctx context.Context, st step, tree, old string) error {
	if st.Witness != "" {
		return s.exchangeIn(ctx, st, tree, old)
	}
	if st.Writer != "" {
		if err := s.refuseForeignFiles(ctx, st.Writer, st.Out...); err != nil {
			return err
		}
	}
	if st.swaps() {
		// If someone deleted the old folder, nothing was moved aside to
		// stop the new one from being moved out in its turn.
		if waiting, err := s.env.Exists(ctx, relpath.Join(tree, st.In[0])); !waiting {
			return err
		}
	}
	return s.moveOutAndIn(ctx, st.Out, old, st.In, tree)
}

// moveOutAndIn moves some paths from the table to the tree aside, and then others
// from the tree source to the table.
func (s *Store) moveOutAndIn(ctx context.Context, out []string, aside string, in []string, source string) error {
	if err := s.env.Each(len(out), func(i int) error { return s.env.MoveAside(ctx, s.at(out[i]), relpath.Join(aside, out[i])) }); err != nil {
		return err
	}
	return s.env.Each(len(in), func(i int) error { return s.env.Move(ctx, relpath.Join(source, in[i]), s.at(in[i])) })
}

// foldersOf returns the table's folders that the steps change.
func (s *Store) foldersOf(steps []step) []string {
	folders := make([]string, len(steps))
	for i, st := range steps {
		moves := st.In
		if len(moves) == 0 {
			moves = st.Out
		}
		parent, _ := relpath.Split(moves[0])
		folders[i] = s.at(parent)
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// publishReceipt puts a done job's receipt and markers in place, and lets the next job in.
func (s *Store) publishReceipt(ctx context.Context, name string, p *plan) (err error) {
	id := jobOf(name)
	if p == nil {
		if p, err = s.readPlan(ctx, name); err != nil {
			return err
		}
	}
	planned := s.committing(name, planDir)
	if err = s.env.Sync(ctx, s.work(committingDir)); err == nil {
		err = s.env.Move(ctx, relpath.Join(planned, receiptFile), s.work(ledger.ReceiptName(p.Seq, id)))
	}
	if err == nil {
		err = s.env.Move(ctx, relpath.Join(planned, ledger.IndexFile), s.work(ledger.IndexFile))
	}
	if err == nil {
		err = s.env.Each(len(p.Mark), func(i int) error {
			// A partition that was dropped since needs no marker.
			return env.IgnoreMissing(s.env.Move(ctx, relpath.Join(planned, newMarker(i)), s.at(relpath.Join(p.Mark[i], Marker))))
		})
	}
	if err == nil {
		err = s.env.Sync(ctx, s.work(ledger.ReceiptsDir), s.work(""))
	}
	if err != nil {
		return err
	}
	return s.discard(ctx, s.work(""), s.committing(name, ""))
}

// reversePlan ends a job whose folder says that it is undone.
func (s *Store) reversePlan(ctx context.Context, id string) error {
	p, err := s.readPlan(ctx, id+undoSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		p, err = new(plan), nil
	}
	if err != nil {
		return err
	}
	return s.publisherFor(p.Target).reverse(ctx, id, p)
}

// reverse takes back whichever of an undone job's moves were made.
func (s byRenames) reverse(ctx context.Context, id string, p *plan) error {
	name := id + undoSuffix
	tree, planned := s.committing(name, attempt.TreeDir), s.committing(name, planDir)
	err := s.env.Sync(ctx, s.work(committingDir))
	if err == nil {
		err = s.eachStep(p.Steps, func(st step) error {
			if st.Witness != "" {
				return s.exchangeOut(ctx, id, st, tree, relpath.Join(planned, oldDir))
			}
			return s.moveOutAndIn(ctx, st.In, tree, st.Out, relpath.Join(planned, oldDir))
		})
	}
	if err == nil {
		err = s.env.Each(len(p.Unmark), func(i int) error {
			return env.IgnoreMissing(s.env.Move(ctx, relpath.Join(planned, oldMarker(i)), s.at(relpath.Join(p.Unmark[i], Marker))))
		})
	}
	if err == nil {
		err = env.IgnoreMissing(s.env.Sync(ctx, s.foldersOf(p.Steps)...))
	}
	if err == nil {
		err = s.syncRestored(ctx, p.Steps)
	}
	if err != nil {
		return err
	}
	return s.discard(ctx, s.work(""), s.committing(name, ""))
}
