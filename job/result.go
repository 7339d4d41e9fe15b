package job

import (
	"time"

	"orcfan/commit"
	"orcfan/commit/ledger"
	"orcfan/internal/input"
	"orcfan/internal/plan"
	"orcfan/internal/table/catalog"
	"orcfan/schema"
	"orcfan/speculative"
)

// Result is what a job did. As JSON it is the receipt.
type Result struct {
	*commit.Receipt
	// Table is the folder that the paths in a Run's receipt start from:
	// Spec.Output, or the table that it is a part of.
	Table   string `json:"-"`
	Reading `json:"-"`
	// Earlier is set in the state commit.AlreadyCommitted. It is the receipt of the
	// job that did the work; the Result's own has that job's id, and counts of 0.
	Earlier *commit.Receipt `json:"earlier,omitempty"`
	// Compacted is set by a Compact that rewrote files.
	Compacted *Compacted `json:"compacted,omitempty"`
	// SkippedLines counts the input's lines that are not rows.
	SkippedLines SkippedLines `json:"skipped_lines,omitzero"`
	// Twins are the attempts that raced a straggler.
	Twins []speculative.Twin `json:"-"`
	// Metastore says what changed there, for each table that is in it.
	Metastore []catalog.Update `json:"metastore,omitempty"`
	// Others are the results for named outputs whose tables lie in other folders. Each has its own commit.
	Others []*Result `json:"other_tables,omitempty"`
}

// SkippedLines counts blank lines, comments, titles and headers.
type SkippedLines = input.SkippedLines

// NothingToDo is the state of a receipt that stands for no commit.
const NothingToDo = "nothing_to_do"

func nothingToDo(mode commit.Mode) *Result {
	now := time.Now().UTC()
	return &Result{Receipt: &commit.Receipt{
		Version: ledger.Version, State: NothingToDo, Mode: mode, Started: now, Finished: now,
		Outputs: []commit.Output{}, Files: []commit.File{}, Inputs: []commit.Input{},
	}}
}

// moveToEarlier keeps a script from taking an earlier job's rows for this run's.
func (r *Result) moveToEarlier() {
	e := r.Receipt
	r.Earlier, r.Receipt = e, &commit.Receipt{
		Version: e.Version, JobID: e.JobID, Seq: e.Seq, State: e.State, Commit: e.Commit, Mode: e.Mode, Partition: e.Partition,
		Started: e.Started, Finished: e.Finished, InputsSkipped: e.InputsSkipped, BadFiles: e.BadFiles, LoadID: e.LoadID,
		Outputs: []commit.Output{}, Files: []commit.File{}, Inputs: []commit.Input{},
	}
	for _, output := range e.Outputs {
		r.Outputs = append(r.Outputs, commit.Output{Name: output.Name, Folder: output.Folder})
	}
}

// Reading is how a job takes its input.
type Reading struct {
	Format string `json:"format,omitempty"`
	// Schema is nil if there was nothing to read.
	Schema *schema.Type `json:"schema,omitempty"`
	// Inferred is set if any column's type was inferred from its values.
	Inferred bool `json:"inferred"`
	// Notes say what else the user should know, such as a title that was skipped.
	Notes   []string `json:"notes,omitempty"`
	Skipped Skipped  `json:"skipped"`
	// Resumed counts the files of which only the rows that are not yet loaded are taken.
	Resumed int `json:"resumed"`
}

func readingOf(load *plan.Load) Reading {
	listing := load.Listing
	loaded := len(listing.Files) - len(load.Commit.Pending) - len(load.Commit.BadFiles)
	r := Reading{Skipped: Skipped{listing.Hidden, listing.BeingWritten, listing.ZeroByte, loaded, listing.Excluded, load.Commit.BadFiles}}
	r.Resumed = len(load.Commit.Ranges)
	for _, url := range listing.Avoided {
		r.Notes = append(r.Notes, url+" is not read, since it is the job's own output")
	}
	if load.Plan != nil && !load.Plan.Input().Empty() {
		source := load.Plan.Input()
		r.Format, r.Schema, r.Inferred = source.Format(), source.Schema(), source.Inferred()
		r.Notes = append(r.Notes, source.Notes()...)
	}
	return r
}

// Skipped counts the input files that a job does not read.
type Skipped struct {
	Hidden       int `json:"hidden"`
	BeingWritten int `json:"being_written"`
	ZeroByte     int `json:"zero_byte"`
	// Loaded files are in the table already.
	Loaded   int `json:"loaded"`
	Excluded int `json:"excluded"`
	// Bad are those that Spec.BadFiles left out.
	Bad []commit.BadFile `json:"bad,omitempty"`
}

// Preview is what a job would do.
type Preview struct {
	Reading
	// Done is the receipt of an earlier job that has left this one nothing to do.
	Done *commit.Receipt `json:"done,omitempty"`
	// InputFiles and InputBytes are what there is to read.
	InputFiles int   `json:"input_files"`
	InputBytes int64 `json:"input_bytes"`
	Workers    int   `json:"workers"`
	// SplitSize is about how much text one task reads.
	SplitSize int64           `json:"split_size"`
	Outputs   []PreviewOutput `json:"outputs"`
	// Replaced is what the job would take out of the table.
	Replaced []commit.Replaced `json:"replaced,omitempty"`
	// RejectsRemoved are the jobs whose rejected rows would go too.
	RejectsRemoved []string `json:"rejects_removed,omitempty"`
	// Others are the previews for named outputs whose tables lie in other folders.
	Others []*Preview `json:"other_tables,omitempty"`
}

// PreviewOutput is one table that a job would write.
type PreviewOutput struct {
	Name string `json:"name,omitempty"`
	// URL is the folder that the keys' folders go in.
	URL    string   `json:"url"`
	Format string   `json:"format"`
	Keys   []string `json:"keys"`
	Where  string   `json:"where,omitempty"`
	// Columns are those in the files; nil for text.
	Columns *schema.Type `json:"columns,omitempty"`
}
