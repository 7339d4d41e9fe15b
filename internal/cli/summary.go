package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"orcfan/commit"
	"orcfan/job"
)

// How much of a long list a summary shows. The receipt has all of it.
const (
	shownKeys     = 3
	shownReplaced = 100
	shownTwins    = 10
	shownColumns  = 100
)

// summaryOf tells a person what a job did, and what to do next.
func summaryOf(spec job.Spec, result *job.Result, took time.Duration) *summaryText {
	s, r := new(summaryText), result.Receipt
	switch {
	case r.State == job.NothingToDo:
		s.nothingToChange(spec, r.Mode)
	case r.State == commit.AlreadyCommitted:
		s.alreadyCommitted(spec, r)
	default:
		s.headline("Committed job %s to %s by %s, in %v.", r.JobID, spec.Output, r.Commit, roundDuration(took))
		if r.Mode == commit.Compact {
			s.compacted(result)
			s.attempts(result)
			return s
		}
		if !r.Mode.Loads() {
			s.removed(spec, result)
			return s
		}
		s.counts(r)
		s.skippedLines(result.SkippedLines)
		s.largestKeys(r.Files)
		if (r.Mode == commit.Overwrite || r.Mode == commit.Replace) && !r.Replaces() {
			s.line("note", "there was no row to write, so nothing was replaced: the old rows stay")
		}
	}
	s.reading(result.Reading, false)
	if r.State == commit.Committed {
		s.replaced(r.Replaced, true)
		s.attempts(result)
		s.nextSteps(spec, result)
	}
	return s
}

// previewOf tells a person what a job would do.
func previewOf(spec job.Spec, p *job.Preview) *summaryText {
	s := new(summaryText)
	if p.Done != nil {
		s.alreadyCommitted(spec, p.Done)
		s.reading(p.Reading, true)
		return s
	}
	s.headline("Dry run: nothing was written.")
	s.line("input", "%s of %s, %s", counted(p.InputFiles, "file"), cmp.Or(p.Format, "nothing"), byteSize(p.InputBytes))
	s.reading(p.Reading, true)
	s.line("plan", "%s, splits of about %s, mode %s", counted(p.Workers, "worker"), byteSize(p.SplitSize), cmp.Or(spec.Mode, "error"))
	for _, output := range p.Outputs {
		keys := "with no key"
		if len(output.Keys) > 0 {
			keys = "by " + strings.Join(output.Keys, ", ")
		}
		s.line("output", "%s: %s %s", output.URL, output.Format, keys)
		if output.Where != "" {
			s.line("output", "  where %s", output.Where)
		}
		if output.Columns != nil {
			s.line("output", "  columns %s", strings.Join(output.Columns.Names(), ", "))
		}
	}
	s.replaced(p.Replaced, false)
	return s
}

func (s *summaryText) alreadyCommitted(spec job.Spec, r *commit.Receipt) {
	if r.Mode == commit.Undo {
		s.headline("Nothing to do: job %s already undid it, at %s.", r.JobID, r.Finished.UTC().Format(time.RFC3339))
		return
	}
	if r.InputsSkipped == 0 && len(r.BadFiles) > 0 {
		s.headline("Nothing to do: every file of the input was left out.")
		return
	}
	if r.InputsSkipped == 0 {
		s.headline("Nothing to do: the input has no file to read.")
		return
	}
	s.headline("Nothing to do: job %s already committed this load to %s, at %s.", r.JobID, spec.Output, r.Finished.UTC().Format(time.RFC3339))
}

func (s *summaryText) counts(r *commit.Receipt) {
	s.line("rows", "%s", balance(r.Counts))
	for _, output := range r.Outputs {
		if output.Name != "" {
			s.line("outputs", "%s: %s, in %s", output.Name, balance(output.Counts), counted(output.Keys, "key"))
		}
	}
	var bytes int64
	for _, file := range r.Files {
		bytes += file.Bytes
	}
	s.line("files", "%s for %s, %s", counted(len(r.Files), "file"), counted(r.Keys, "key"), byteSize(bytes))
}

// skippedLines accounts for the input's lines that are not rows.
func (s *summaryText) skippedLines(lines job.SkippedLines) {
	var parts []string
	for _, kind := range []struct {
		count int64
		name  string
	}{{lines.Header, "header line"}, {lines.Title, "title line"}, {lines.Comment, "comment line"}, {lines.Blank, "blank line"}} {
		if kind.count > 0 {
			parts = append(parts, counted(kind.count, kind.name))
		}
	}
	if len(parts) > 0 {
		s.line("not rows", "%s", strings.Join(parts, ", "))
	}
}

// compacted sums up a compaction, in which every key keeps its rows.
func (s *summaryText) compacted(r *job.Result) {
	c := r.Compacted
	s.line("joined", "%s, %s", counted(c.OldFiles, "small file"), byteSize(c.OldBytes))
	s.line("rows", "%s", balance(r.Counts))
	s.line("files", "%s for %s, %s", counted(c.NewFiles, "file"), counted(r.Keys, "key"), byteSize(c.NewBytes))
	if len(c.Jobs) > 1 {
		s.line("commits", "%d, from job %s on", len(c.Jobs), c.Jobs[0])
	}
}

func balance(c commit.Counts) string {
	text := fmt.Sprintf("%s in = %s written + %s rejected + %s filtered",
		withCommas(c.RowsIn), withCommas(c.RowsWritten), withCommas(c.RowsRejected), withCommas(c.RowsFiltered))
	if c.RowsIn != c.RowsWritten+c.RowsRejected+c.RowsFiltered { // a row may go to several outputs
		text = strings.NewReplacer(" =", ",", " +", ",").Replace(text)
	}
	if c.ValuesNulled > 0 {
		text += "; " + counted(c.ValuesNulled, "bad value") + " nulled"
	}
	return text
}

func (s *summaryText) largestKeys(files []commit.File) {
	rows, total := map[string]int64{}, int64(0)
	for _, file := range files {
		rows[file.Folder()] += file.Rows
		total += file.Rows
	}
	if len(rows) < 2 {
		return
	}
	folders := slices.SortedFunc(maps.Keys(rows), func(a, b string) int {
		return cmp.Or(cmp.Compare(rows[b], rows[a]), cmp.Compare(a, b))
	})
	for _, folder := range folders[:min(len(folders), shownKeys)] {
		s.line("largest", "%s: %s (%.0f%%)", folder, counted(rows[folder], "row"), 100*float64(rows[folder])/float64(total))
	}
}

// reading shows the schema if it was inferred, or always for a preview.
func (s *summaryText) reading(r job.Reading, preview bool) {
	label := "schema"
	if r.Inferred {
		label = "inferred"
	}
	switch {
	case r.Schema == nil || !r.Inferred && !preview:
	case len(r.Schema.Fields) > shownColumns && !preview:
		s.line(label, "%s; --dry-run prints them", counted(len(r.Schema.Fields), "column"))
	default:
		s.line(label, "%s", r.Schema)
	}
	if skipped := skippedFiles(r.Skipped.Loaded, r.Skipped.Hidden, r.Skipped.BeingWritten, r.Skipped.ZeroByte); skipped != "" {
		s.line("skipped", "%s", skipped)
	}
	if r.Skipped.Excluded > 0 {
		s.line("excluded", "%s", counted(r.Skipped.Excluded, "file"))
	}
	if r.Resumed > 0 {
		s.line("resumed", "%s, loaded in part before; only the other rows are taken", counted(r.Resumed, "file"))
	}
	for _, bad := range r.Skipped.Bad[:min(len(r.Skipped.Bad), shownReplaced)] {
		s.line("left out", "%s", bad.Reason)
	}
	if rest := len(r.Skipped.Bad) - shownReplaced; rest > 0 {
		s.line("left out", "and %s more; --json lists all", withCommas(rest))
	}
	for _, note := range r.Notes {
		s.line("note", "%s", note)
	}
}

// replaced lists the folders that lost files, those that lost the most rows first.
func (s *summaryText) replaced(folders []commit.Replaced, done bool) {
	if len(folders) > shownReplaced {
		loss := func(r commit.Replaced) int64 { return *cmp.Or(r.RowsBefore, new(int64)) - r.RowsAfter }
		folders = slices.Clone(folders)
		slices.SortStableFunc(folders, func(a, b commit.Replaced) int { return cmp.Compare(loss(b), loss(a)) })
	}
	label := "replaces"
	if done {
		label = "replaced"
	}
	for _, r := range folders[:min(len(folders), shownReplaced)] {
		before := byteSize(r.Bytes)
		if r.RowsBefore != nil {
			before = counted(*r.RowsBefore, "row")
		}
		line := fmt.Sprintf("%s: %s in %s", cmp.Or(r.Folder, "."), before, counted(len(r.Files), "file"))
		if done && r.Dropped {
			line += " before, now dropped"
		} else if done {
			line += " before, " + counted(r.RowsAfter, "row") + " now"
		}
		s.line(label, "%s", line)
	}
	if rest := len(folders) - shownReplaced; rest > 0 {
		s.line(label, "and %s more, which lose no more rows than these; --json lists all", withCommas(rest))
	}
}

func (s *summaryText) attempts(result *job.Result) {
	if a := result.Attempts; a.Aborted > 0 {
		s.line("attempts", "%s started, %s committed, %s aborted", withCommas(a.Started), withCommas(a.Committed), withCommas(a.Aborted))
	}
	for _, twin := range result.Twins[:min(len(result.Twins), shownTwins)] {
		winner := "the first attempt"
		if twin.Won {
			winner = "the twin"
		}
		s.line("twins", "task %s was %s; %s won", twin.Task, twin.Reason, winner)
	}
	if rest := len(result.Twins) - shownTwins; rest > 0 {
		s.line("twins", "and %s more", withCommas(rest))
	}
}
