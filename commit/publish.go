package commit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"orcfan/storage"
)

// Summary is what a job's receipt says that only the caller knows.
type Summary struct {
	Counts
	Attempts Attempts
	// Outputs has an entry for each output, the unnamed one too. Its
	// RowsWritten must be the sum of its files' rows.
	Outputs []Output
	// EmptySources are the indexes in Request.Sources of the files that held no
	// rows, such as a lone header. A longer file that starts the same is not
	// taken for one of them grown.
	EmptySources []int
	// Check, if set, can refuse the files before they go into a table that
	// exists, and can amend each output's Table. If another job then commits
	// another Table first, that is a conflict.
	Check func(ctx context.Context, files []File, outputs []Output) error
}

// Commit publishes the files of the winning attempts, one for each task, and
// ends the job, whatever the outcome. The end of ctx stops it only until its
// first visible step. If the same load was committed meanwhile, it returns that
// receipt, in the state AlreadyCommitted.
func (j *Job) Commit(ctx context.Context, winners []*Manifest, summary Summary) (*Receipt, error) {
	if j.ended {
		return nil, fmt.Errorf("job %s has ended", j.ID())
	}
	defer j.Abort(ctx)
	if err := j.summarize(winners, summary); err != nil {
		return nil, err
	}
	if err := j.refuseAlike(ctx); err != nil {
		return nil, err
	}
	staged, err := j.gather(ctx, winners)
	if err != nil {
		return nil, j.fenced(err)
	}
	_, exists, err := j.table.stat(ctx)
	if err != nil {
		return nil, err
	}
	if !exists && j.intent.Method != Merge && j.intent.Receipt.Mode != Compact {
		if receipt, err := j.publishWhole(ctx, staged); err != errBeaten {
			return receipt, err
		}
	}
	return j.merge(ctx, staged, summary.Check)
}

func (j *Job) summarize(winners []*Manifest, summary Summary) error {
	r := &j.intent.Receipt
	r.Counts, r.Attempts, r.Outputs = summary.Counts, summary.Attempts, append(r.Outputs, summary.Outputs...)
	r.Finished = j.now().UTC()
	r.Inputs = slices.Clone(r.Inputs)
	for _, source := range summary.EmptySources {
		if i, found := slices.BinarySearch(j.pending, source); found {
			r.Inputs[i].Empty = true
		}
	}
	for _, winner := range winners {
		r.Files, r.Rejects = append(r.Files, winner.Files...), append(r.Rejects, winner.Rejects...)
	}
	slices.SortFunc(r.Files, byPath)
	slices.SortFunc(r.Rejects, byPath)

	rows, keys, seen, targets := map[string]int64{}, map[string]int{}, map[string]bool{}, j.intent.targets()
	for _, file := range r.Files {
		if !slices.ContainsFunc(targets, func(target string) bool { return target == "" || strings.HasPrefix(file.Path, target+"/") }) {
			return fmt.Errorf("%s is outside the job's folders %q", file.Path, targets)
		}
		rows[file.Output] += file.Rows
		if !seen[file.Folder()] {
			seen[file.Folder()] = true
			keys[file.Output]++
		}
	}
	r.Keys = len(seen)
	for i := range r.Outputs {
		output := &r.Outputs[i]
		if output.Keys = keys[output.Name]; output.RowsWritten != rows[output.Name] {
			return fmt.Errorf("output %q was given %d rows, but its files hold %d", output.Name, output.RowsWritten, rows[output.Name])
		}
	}
	return nil
}

// errBeaten says that the table's folder came to be while the job tried to make it.
var errBeaten = errors.New("the table exists")

// publishWhole makes a new table by one rename, with its receipt and markers inside.
func (j *Job) publishWhole(ctx context.Context, staged []string) (*Receipt, error) {
	t, receipt := j.table, j.intent.Receipt
	receipt.Seq, receipt.Commit = 1, Rename
	for _, file := range receipt.Files {
		if folder := file.Folder(); folder != "" {
			receipt.Added = append(receipt.Added, folder)
		}
	}
	slices.Sort(receipt.Added)
	receipt.Added = slices.Compact(receipt.Added)

	work := j.tree(storage.WorkDir)
	extras := []string{under(work, receiptName(receipt.Seq, receipt.JobID)), under(work, ledgerFile)}
	for _, folder := range j.intent.markerFolders() {
		if !j.intent.NoMarker && slices.Contains(staged, folder) {
			extras = append(extras, j.tree(under(folder, Marker)))
		}
	}
	err := j.mkdirs(ctx, work, under(work, receiptsDir))
	if err == nil {
		err = j.each(len(extras), func(i int) error {
			switch i {
			case 0:
				return j.save(ctx, extras[i], &receipt)
			case 1:
				return j.write(ctx, extras[i], func(w io.Writer) error {
					_, err := w.Write(append(emptyLedger(), ledgerLines(&receipt)...))
					return err
				})
			}
			return j.write(ctx, extras[i], nothing)
		})
	}
	if err == nil {
		err = j.syncTree(ctx, staged, append([]string{work, under(work, receiptsDir)}, extras...)...)
	}
	beaten := false
	if err == nil {
		beaten, err = j.exists(ctx, t.dir) // a rename would replace an empty folder
	}
	if err != nil {
		return nil, j.fenced(err)
	}
	if !beaten {
		ctx := context.WithoutCancel(ctx)
		switch err := j.rename(ctx, j.tree(""), t.dir); {
		case err == nil:
			if err := j.sync(ctx, path.Dir(t.dir)); err != nil {
				t.note(fmt.Sprintf("the table is in place, but a power cut could yet take it away: %v", err))
			}
			return &receipt, nil
		case !errors.Is(err, fs.ErrExist):
			return j.outcome(ctx, j.fenced(err))
		}
	}
	// A merge brings its own receipt, and markers that come last.
	for _, name := range append(extras[2:], work) {
		if err := j.removeAll(ctx, name); err != nil {
			return nil, err
		}
	}
	return nil, errBeaten
}

// merge writes down what the job wants, and takes its turn at the table.
func (j *Job) merge(ctx context.Context, staged []string, check func(context.Context, []File, []Output) error) (*Receipt, error) {
	t := j.table
	if check != nil {
		// Files can move under a check while another job commits.
		err := fs.ErrNotExist
		for try := 0; errors.Is(err, fs.ErrNotExist) && try < tries; try++ {
			err = j.runCheck(ctx, check)
		}
		if err != nil {
			return nil, err
		}
	}
	intentName := under(j.dir, intentFile)
	err := j.save(ctx, intentName, &j.intent)
	if err == nil {
		err = j.syncTree(ctx, staged, intentName, j.dir, j.slot())
	}
	if err != nil {
		return nil, j.fenced(err)
	}
	if j.work != t.work("") {
		if err := j.openTable(ctx); err != nil {
			return nil, err
		}
	}
	return j.outcome(context.WithoutCancel(ctx), j.enter(ctx))
}

// enter waits for the table by finishing the commit of each job that is ahead.
func (j *Job) enter(ctx context.Context) error {
	steady := context.WithoutCancel(ctx)
	for ctx.Err() == nil {
		if err := j.rename(steady, j.slot(), j.table.work(committingDir)); !errors.Is(err, fs.ErrExist) {
			return j.fenced(err)
		}
		if _, err := j.table.settleAll(steady, false); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (j *Job) runCheck(ctx context.Context, check func(context.Context, []File, []Output) error) error {
	book, err := j.table.readLedger(ctx, nil)
	if err != nil {
		return err
	}
	seq := book.seq()
	j.intent.Checked = &seq
	return check(ctx, j.intent.Receipt.Files, j.intent.Receipt.Outputs)
}

// openTable readies the table for a job that staged beside it.
func (j *Job) openTable(ctx context.Context) error {
	if err := j.mkdir(ctx, j.table.dir); err != nil {
		return err
	}
	mode, _, err := j.table.stat(ctx)
	if err == nil {
		err = j.table.setUp(ctx, mode)
	}
	if err != nil {
		return err
	}
	return j.sync(ctx, j.table.dir, path.Dir(j.table.dir))
}

// outcome sees the job to its end after a rename that may have committed it to
// one, and returns its receipt. If there is none, it says why; cause is the
// rename's error.
func (j *Job) outcome(ctx context.Context, cause error) (*Receipt, error) {
	t, id := j.table, j.ID()
	// After an error the rename could yet land, until the job is fenced.
	if err := j.leave(ctx); err != nil && cause != nil {
		return nil, t.unfinished(id, cause)
	}
	followed, err := t.settle(ctx, id, &j.intent, false)
	if err != nil {
		// With no plan nothing has moved, and the table need not wait for a cure.
		if planned, statErr := t.exists(ctx, t.committing(id, planDir)); planned || statErr != nil {
			return nil, err
		}
		if _, undoErr := t.settle(ctx, id, &j.intent, true); undoErr != nil {
			return nil, err
		}
		cause = errors.Unwrap(err)
	}

	book, err := t.readLedger(ctx, j.intent.inputKeys())
	if err != nil {
		return nil, t.unfinished(id, err)
	}
	if job := book.last(func(job *entry) bool { return job.id == id }); job != nil {
		j.intent = intent{} // it is as large as the receipt
		receipt, err := t.receipt(ctx, job)
		if err != nil {
			return nil, t.unfinished(id, err)
		}
		return receipt, nil
	}
	if twin := j.intent.twin(book); twin != nil {
		return t.doneBy(ctx, twin)
	}
	switch {
	case followed != nil && followed.Refusal != nil:
		return nil, followed.Refusal
	case cause != nil:
		return nil, cause
	}
	// Another process refused the job, and has cleared its reason away.
	if _, err := t.admit(ctx, &j.intent, book, false); err != nil {
		return nil, err
	}
	return nil, refuse("another process refused or undid the commit of job %s; run the job again", id)
}
