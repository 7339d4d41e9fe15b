package commit

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"orcfan/storage"
)

// Another user's job cannot be finished from here, only waited for.
const (
	patience     = 30 * time.Second
	pollInterval = 100 * time.Millisecond
)

// committing names an entry of a committing job's folder, by the name that the
// folder has at some stage. A move that goes by an earlier name fails.
func (t *Table) committing(name, rel string) string {
	return under(t.work(committingDir)+"/"+name, rel)
}

func jobOf(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(name, doneSuffix), undoSuffix)
}

// Committing returns the id of the job whose merge is under way or was
// interrupted, or "" if there is none.
func (t *Table) Committing(ctx context.Context) (string, error) {
	entries, err := t.list(ctx, t.work(committingDir))
	if i := slices.IndexFunc(entries, storage.Info.IsDir); i >= 0 {
		return jobOf(entries[i].Name), nil
	}
	return "", err
}

// settleAll sees whichever job is committing to its end, and returns its id.
func (t *Table) settleAll(ctx context.Context, undo bool) (ids []string, err error) {
	entries, err := t.list(ctx, t.work(committingDir))
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if !entry.IsDir() { // a file manager's dropping would keep every job out
			if err := t.removeAll(ctx, t.committing(entry.Name, "")); err != nil {
				return nil, err
			}
			continue
		}
		id := jobOf(entry.Name)
		if _, err := t.settle(ctx, id, nil, undo); err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// settle works on a job until it has left committing, alongside any number of
// other processes. It returns the plan, if it got to read one.
func (t *Table) settle(ctx context.Context, id string, own *intent, undo bool) (followed *plan, err error) {
	var waited time.Duration
	for last, failures := "", 0; ; {
		name, lookErr := t.nameOf(ctx, id)
		switch {
		case lookErr != nil:
			return nil, t.unfinished(id, lookErr)
		case name == "":
			return followed, nil
		case name != last:
			last, failures = name, 0
		case own == nil && errors.Is(err, fs.ErrPermission) && waited < patience && ctx.Err() == nil:
			if waited == 0 {
				t.note("waiting for job " + id + " to finish its commit: " + err.Error())
			}
			t.sleep(ctx, pollInterval)
			waited += pollInterval
		case failures >= tries && err != nil:
			return nil, t.unfinished(id, err)
		}
		failures++

		switch {
		case name == id && undo:
			err = t.move(ctx, t.committing(id, ""), t.committing(id+undoSuffix, ""))
		case name == id:
			var p *plan
			if p, err = t.planFor(ctx, id, own); err == nil {
				followed, err = p, t.follow(ctx, id, p)
			}
		case name == id+doneSuffix:
			err = t.conclude(ctx, id, followed)
		default:
			err = t.reverse(ctx, id)
		}
	}
}

// nameOf returns the name of a job's folder in committing, or "". It asks for
// the names in the order in which they are taken; a listing could miss them all.
func (t *Table) nameOf(ctx context.Context, id string) (string, error) {
	for _, name := range []string{id, id + doneSuffix, id + undoSuffix} {
		if exists, err := t.exists(ctx, t.committing(name, "")); exists || err != nil {
			return name, err
		}
	}
	return "", nil
}

// follow makes a plan's moves, and then marks the job as done.
func (t *Table) follow(ctx context.Context, id string, p *plan) error {
	job := t.committing(id, "")
	if p.Refusal != nil {
		return t.discard(ctx, t.work(""), job)
	}
	tree, planned := under(job, treeDir), under(job, planDir)
	err := t.sync(ctx, job, t.work(""))
	if err == nil {
		err = t.each(len(p.Unmark), func(i int) error {
			return t.moveAside(ctx, t.at(under(p.Unmark[i], Marker)), under(planned, oldMarker(i)))
		})
	}
	if err == nil {
		err = t.eachStep(p.Steps, func(s step) error { return t.take(ctx, s, tree, under(planned, oldDir)) })
	}
	if err == nil {
		err = t.sync(ctx, t.foldersOf(p.Steps)...)
	}
	if err != nil {
		return err
	}
	return t.move(ctx, job, job+doneSuffix)
}

// eachStep runs steps in parallel. Those that refill a folder go a few at a
// time, so that all the moves out of one can be under way at once.
func (t *Table) eachStep(steps []step, do func(step) error) error {
	rounds, calls := make([][]step, 1), parallelCalls
	for _, s := range steps {
		if !s.refills() {
			rounds[0] = append(rounds[0], s)
			continue
		}
		moves := max(len(s.Out), len(s.In))
		if calls += moves; calls > parallelCalls {
			rounds, calls = append(rounds, nil), moves
		}
		rounds[len(rounds)-1] = append(rounds[len(rounds)-1], s)
	}
	for _, round := range rounds {
		if err := t.each(len(round), func(i int) error { return do(round[i]) }); err != nil {
			return err
		}
	}
	return nil
}

// take makes a step's moves: from the table to old, and from tree to the table.
func (t *Table) take(ctx context.Context, s step, tree, old string) error {
	if s.Witness != "" {
		return t.exchangeIn(ctx, s, tree, old)
	}
	if s.swaps() {
		// If someone deleted the old folder, nothing was moved aside to
		// stop the new one from being moved out in its turn.
		if waiting, err := t.exists(ctx, under(tree, s.In[0])); !waiting {
			return err
		}
	}
	return t.moveOutAndIn(ctx, s.Out, old, s.In, tree)
}

// moveOutAndIn moves some paths from the table to the tree aside, and then others
// from the tree source to the table.
func (t *Table) moveOutAndIn(ctx context.Context, out []string, aside string, in []string, source string) error {
	if err := t.each(len(out), func(i int) error { return t.moveAside(ctx, t.at(out[i]), under(aside, out[i])) }); err != nil {
		return err
	}
	return t.each(len(in), func(i int) error { return t.move(ctx, under(source, in[i]), t.at(in[i])) })
}

// foldersOf returns the table's folders that the steps change.
func (t *Table) foldersOf(steps []step) []string {
	folders := make([]string, len(steps))
	for i, s := range steps {
		moves := s.In
		if len(moves) == 0 {
			moves = s.Out
		}
		parent, _ := split(moves[0])
		folders[i] = t.at(parent)
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// conclude puts a done job's receipt and markers in place, and lets the next job in.
func (t *Table) conclude(ctx context.Context, id string, p *plan) (err error) {
	name := id + doneSuffix
	if p == nil {
		if p, err = t.readPlan(ctx, name); err != nil {
			return err
		}
	}
	planned := t.committing(name, planDir)
	if err = t.sync(ctx, t.work(committingDir)); err == nil {
		err = t.move(ctx, under(planned, receiptFile), t.work(receiptName(p.Seq, id)))
	}
	if err == nil {
		err = t.move(ctx, under(planned, ledgerFile), t.work(ledgerFile))
	}
	if err == nil {
		err = t.each(len(p.Mark), func(i int) error {
			// A partition that was dropped since needs no marker.
			return unlessMissing(t.move(ctx, under(planned, newMarker(i)), t.at(under(p.Mark[i], Marker))))
		})
	}
	if err == nil {
		err = t.sync(ctx, t.work(receiptsDir), t.work(""))
	}
	if err != nil {
		return err
	}
	return t.discard(ctx, t.work(""), t.committing(name, ""))
}

// reverse takes back whichever of an undone job's moves were made.
func (t *Table) reverse(ctx context.Context, id string) error {
	name := id + undoSuffix
	p, err := t.readPlan(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		p, err = new(plan), nil
	}
	tree, planned := t.committing(name, treeDir), t.committing(name, planDir)
	if err == nil {
		err = t.sync(ctx, t.work(committingDir))
	}
	if err == nil {
		err = t.eachStep(p.Steps, func(s step) error {
			if s.Witness != "" {
				return t.exchangeOut(ctx, id, s, tree, under(planned, oldDir))
			}
			return t.moveOutAndIn(ctx, s.In, tree, s.Out, under(planned, oldDir))
		})
	}
	if err == nil {
		err = t.each(len(p.Unmark), func(i int) error {
			return unlessMissing(t.move(ctx, under(planned, oldMarker(i)), t.at(under(p.Unmark[i], Marker))))
		})
	}
	if err == nil {
		err = unlessMissing(t.sync(ctx, t.foldersOf(p.Steps)...))
	}
	if err != nil {
		return err
	}
	return t.discard(ctx, t.work(""), t.committing(name, ""))
}
