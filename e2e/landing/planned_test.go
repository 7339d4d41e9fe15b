package landing

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"orcfan/commit"
	"orcfan/internal/input"
	"orcfan/internal/plan"
	"orcfan/job"
	"orcfan/storage"
	"orcfan/storage/mount"
	"orcfan/vector"
)

// plannedJobs plans, reads and commits as a job does, but runs no engine and
// writes just the ids, as text. That makes a history ten times quicker.
type plannedJobs struct{ splitSize job.Size }

func (j plannedJobs) run(fsys storage.FS, f filter, skip bool) ([]commit.BadFile, error) {
	spec := specFor(fsys, f, skip, j.splitSize)
	spec.Format = "text"
	settings, err := plan.NewSettings(spec)
	if err != nil {
		return nil, err
	}
	mounts := mount.New(mount.Options{Local: fsys})
	defer mounts.Close()
	for {
		bad, err := load(settings, plan.NewDestination(mounts, fsys, table, func(string) {}), f)
		if !errors.Is(err, commit.ErrConflict) {
			return bad, err
		}
		settings = settings.ForRestart(err)
	}
}

func load(settings *plan.Settings, to plan.Destination, f filter) ([]commit.BadFile, error) {
	if _, err := to.Commits.Recover(background); err != nil {
		return nil, err
	}
	l, err := plan.NewLoad(background, settings, to)
	if err != nil {
		return nil, err
	}
	if l.Commit.SaveSightings(background); l.Commit.Done != nil {
		return l.Commit.BadFiles, nil
	}
	ids, readings, err := read(l.Plan, f)
	if err != nil {
		return nil, l.Explain(background, err)
	}
	summary := commit.Summary{Outputs: l.ReceiptOutputs(), Readings: l.Readings(readings, false)}
	summary.Outputs[0].RowsWritten = int64(len(ids))
	return l.Commit.BadFiles, publish(l.Commit, ids, summary)
}

// read returns the ids that meet the filter, and that the plan does not know as loaded.
func read(p *plan.Plan, f filter) (ids []int, readings []input.Reading, err error) {
	reader := p.Input().NewReader()
	for split, err := range p.Input().Splits(background, p.SplitOptions()) {
		if err != nil {
			return nil, nil, err
		}
		loaded := p.Outputs[0].LoadedIn(split)
		err = reader.Read(background, split, func(rows *input.Rows) error {
			if len(rows.Bad) > 0 {
				return rows.Bad[0]
			}
			for _, id := range vector.Values[int64](rows.Batch.Columns[0]) {
				if f.keeps(int(id)) && !isAmong(loaded, int(id)) {
					ids = append(ids, int(id))
				}
			}
			return nil
		})
		if err != nil {
			return nil, nil, err
		}
		split.Release()
		readings = append(readings, reader.Readings()...)
	}
	return ids, readings, nil
}

func isAmong(loaded *plan.Loaded, id int) bool {
	return loaded != nil && (loaded.All || slices.ContainsFunc(loaded.Filters, func(earlier *plan.Filter) bool {
		return filters[slices.IndexFunc(filters, func(f filter) bool { return f.where == earlier.Text })].keeps(id)
	}))
}

func publish(l *commit.Load, ids []int, summary commit.Summary) error {
	job, err := l.Begin(background)
	if err != nil {
		return err
	}
	defer job.Abort(background)
	var winners []*commit.Manifest
	if len(ids) > 0 {
		winner, err := write(job, ids)
		if err != nil {
			return err
		}
		winners = append(winners, winner)
	}
	_, err = job.Commit(background, winners, summary)
	return err
}

func write(job *commit.Job, ids []int) (*commit.Manifest, error) {
	attempt, err := job.NewAttempt(background, "w")
	if err != nil {
		return nil, err
	}
	w, err := attempt.Create(background, "part-00000-"+job.ID()+".csv", "")
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(w, strings.Trim(fmt.Sprint(ids), "[]"))
	if err := w.Finish(int64(len(ids))); err != nil {
		return nil, err
	}
	return attempt.Commit(background, nil)
}

func (j plannedJobs) compact(fsys storage.FS) error {
	ids, files, err := readTable(fsys, readText)
	if err != nil || len(files) < 2 {
		return err
	}
	l, err := commit.NewStore(fsys, table).Prepare(background, commit.Request{Mode: commit.Compact, Replaces: files})
	if err != nil {
		return err
	}
	return publish(l, ids, commit.Summary{})
}

func (j plannedJobs) ids(fsys storage.FS) ([]int, error) {
	ids, _, err := readTable(fsys, readText)
	return ids, err
}

func readText(fsys storage.FS, name string) (ids []int, err error) {
	text, err := storage.ReadFile(background, fsys, name)
	for field := range strings.FieldsSeq(string(text)) {
		id, _ := strconv.Atoi(field)
		ids = append(ids, id)
	}
	return ids, err
}

// readTable finishes any commit that was cut short, and returns the table's rows and files.
func readTable(fsys storage.FS, read func(storage.FS, string) ([]int, error)) (ids []int, files map[string]commit.OldFile, err error) {
	store := commit.NewStore(fsys, table)
	if id, _ := store.Committing(background); id != "" {
		if _, err := store.Recover(background); err != nil {
			return nil, nil, err
		}
	}
	entries, err := fsys.List(background, table)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	files = map[string]commit.OldFile{}
	for _, entry := range entries {
		if !storage.Hidden(entry.Name) && err == nil {
			var more []int
			more, err = read(fsys, path.Join(table, entry.Name))
			ids, files[entry.Name] = append(ids, more...), commit.OldFile{Info: entry}
		}
	}
	return ids, files, err
}
