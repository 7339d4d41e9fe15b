package commit

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"unicode/utf8"
)

// admission is a merge that may go ahead.
type admission struct {
	root  *folder
	steps []step
	// changed are the folders that lose or gain an entry.
	changed []*folder
	// exchanges is set if the storage can, and compacts if the job does.
	exchanges, compacts bool
}

// admit returns the moves of a job, or why it must be refused. It only reads.
func (t *Table) admit(ctx context.Context, in *intent, book *ledger, exchanges bool) (*admission, error) {
	if err := t.checkLedger(in, book); err != nil {
		return nil, err
	}
	mode, files := in.Receipt.Mode, in.Receipt.Files
	if mode == Error {
		if err := t.mustBeEmpty(ctx, in); err != nil {
			return nil, refuseIfPermanent(err)
		}
	}
	root, err := t.survey(ctx, in, files, mode != Error && len(files) > 0) // a job that writes no rows deletes nothing
	if err != nil {
		return nil, refuseIfPermanent(err)
	}
	if err := cmp.Or(t.refuseNested(root), t.checkOld(in, root)); err != nil {
		return nil, err
	}
	a := &admission{root: root, exchanges: exchanges, compacts: mode == Compact}
	for f := range root.all {
		// Without an exchange, a compaction would gain little by moving a folder,
		// and would lose its quota and storage policy.
		f.spent = f.spent && (!a.compacts || exchanges && f.staged && len(f.subs) == 0)
	}
	a.addSteps(root)
	if in.Method == Rename && (len(a.steps) > 1 || len(a.steps) == 1 && len(a.steps[0].Out)+len(a.steps[0].In) > 1) {
		return nil, refuse("--commit rename: the data cannot appear in %s by one rename; leave the flag out to merge it", t.url(""))
	}
	return a, t.each(len(a.changed), func(i int) error { return t.checkFolder(ctx, t.at(a.changed[i].path)) })
}

// checkLedger looks for conflicts with the jobs that committed while this one ran.
func (t *Table) checkLedger(in *intent, book *ledger) error {
	if twin := in.twin(book); twin != nil {
		return conflict("job %s committed the same load", twin.id)
	}
	prints, origins := map[fingerprint]*entry{}, map[string]*entry{}
	for _, old := range book.inputs {
		if old.job.seq > in.Base {
			prints[old.fingerprint], origins[old.origin] = old.job, old.job
		}
	}
	for _, input := range in.Receipt.Inputs {
		if input.Hash == "" || input.Forced || input.Empty {
			continue
		}
		if rival := cmp.Or(prints[input.fingerprint()], origins[input.origin()]); rival != nil {
			return conflict("job %s loaded %s while this one ran", rival.id, input.Path)
		}
	}
	if in.Checked == nil {
		return nil
	}
	for _, shape := range shapesOf(&in.Receipt) {
		rival := book.last(func(job *entry) bool {
			return job.seq > *in.Checked && job.shapeIn(shape[0]) != "" && job.shapeIn(shape[0]) != shape[1]
		})
		if rival != nil {
			return conflict("job %s wrote other columns or keys to %s while this one ran", rival.id, t.url(""))
		}
	}
	return nil
}

// checkOld makes sure that the right files go.
func (t *Table) checkOld(in *intent, root *folder) error {
	for f := range root.all {
		if len(f.old) < len(f.wanted) && root.staged {
			return conflict("a file in %s was removed or changed while it was compacted", t.url(f.path))
		}
	}
	// By inode, because an input may have been reached through a link.
	inputs := map[[3]int64]bool{}
	for _, input := range in.Receipt.Inputs {
		inputs[[3]int64{int64(input.Inode), input.Bytes, input.Modified.UnixNano()}] = true
	}
	for rel, info := range root.oldFiles {
		if in.Receipt.Mode != Compact && inputs[[3]int64{int64(info.Inode), info.Size, info.ModTime.UnixNano()}] {
			return refuse("--mode %s would remove %s, which is an input of this job; write to another folder", in.Receipt.Mode, t.url(rel))
		}
		if !utf8.ValidString(rel) {
			return refuse("%q cannot be replaced, because its name is not UTF-8; rename or delete it", t.url(rel))
		}
	}
	return nil
}

// addSteps plans the moves in and below a folder that stays, each at the
// highest folder that is all new or all spent.
func (a *admission) addSteps(f *folder) {
	own, changed := step{In: f.newcomers()}, false
	for _, info := range f.old {
		own.Out = append(own.Out, under(f.path, info.Name))
	}
	for _, sub := range f.subs {
		switch {
		case !sub.exists:
		case sub.spent && !sub.staged:
			own.Out = append(own.Out, sub.path)
			a.addSpent(sub)
		case sub.spent && sub.holdsOld(): // an empty folder, moved aside, would not stop a second move
			a.steps = append(a.steps, a.swap(sub))
			a.addSpent(sub)
			changed = true
		default:
			a.addSteps(sub)
		}
	}
	if len(own.Out)+len(own.In) > 0 {
		a.steps, changed = append(a.steps, own), true
	}
	if changed {
		a.changed = append(a.changed, f)
	}
}

// swap returns the step that puts the job's folder in the place of the table's.
func (a *admission) swap(top *folder) step {
	paths := []string{top.path}
	s := step{Out: paths, In: paths}
	for f := range top.all {
		if a.exchanges && len(f.files) > 0 {
			s.Witness = f.files[0].Path
			break
		}
	}
	if a.compacts {
		s.Joined = slices.Sorted(maps.Keys(top.wanted))
	}
	return s
}

func (a *admission) addSpent(top *folder) {
	for f := range top.all {
		if f.exists {
			a.changed, f.swapped = append(a.changed, f), f.staged
		}
	}
}
