package commit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"orcfan/commit/internal/relpath"
	"orcfan/commit/ledger"
	"orcfan/storage"
)

// Request says what a job is to load, and where. Paths are relative to the table.
type Request struct {
	Mode   Mode
	Method Method
	// Folders are those of the named outputs; with none, the table is the output.
	Folders []string
	// Partition is the path of the fixed folders below each output, or "".
	// Those are the job's targets.
	Partition string
	NoMarker  bool
	Origin    Origin

	// Target, if set, has the job publish through the Store's Catalog, to which it
	// describes the table. Method and NoMarker then do not apply.
	Target json.RawMessage

	Sources Sources
	// Filters has, for each output, the condition on the rows that it takes. Summary.Outputs
	// must repeat them. With none, the table takes all rows.
	Filters []Filter
	// CanApply, if set, says whether the job can tell which rows an earlier job's condition took.
	CanApply func(where string) bool
	// SkipBadFiles leaves out the sources that are damaged or may be loaded already. Else they refuse the job.
	SkipBadFiles bool
	// Settings is any text that changes with the files that the job writes. An
	// overwrite is not a rerun if it comes with other settings.
	Settings string
	// FormerSettings are other spellings of Settings, by which an earlier
	// release knew the same load.
	FormerSettings []string
	// LoadID makes known a rerun that has a stream or a forced source.
	LoadID string
	// UsesNames says that the rows depend on the names of their files.
	UsesNames bool
	// OwnLogic says that they depend on code that Settings does not describe, so
	// that only a LoadID makes an overwrite a rerun.
	OwnLogic bool

	// Replaces are the files that Compact takes out, by path, as the job found
	// them. If one has gone or changed by the commit, that is a conflict.
	Replaces map[string]OldFile
}

// OldFile is a file that a compaction takes out.
type OldFile struct {
	storage.Info
	// Rows, if not 0, spares the commit from looking them up in earlier receipts.
	Rows int64
}

// Load is a Request, compared with what the table has loaded.
type Load struct {
	// Done is set if there is nothing left to do. It is the earlier job's
	// receipt, in the state AlreadyCommitted.
	Done *Receipt
	// Pending are the indexes of the Sources that the job is to read.
	Pending []int
	// Ranges has, for those of them that are loaded in part, what is left to read.
	Ranges map[int][]ledger.Range
	// BadFiles are the sources that SkipBadFiles left out.
	BadFiles []BadFile

	store   *Store
	intent  intent
	request Request
	inputs  *ledger.Inputs // nil for an undo or a drop
	// sightings, if set, writes the table's next ledger.SightingsFile.
	sightings func(io.Writer) error
}

// Prepare works out what is left to load, and refuses what could not be
// committed. It only reads; call Recover first unless that must stay so.
func (s *Store) Prepare(ctx context.Context, request Request) (*Load, error) {
	in, err := newIntent(request)
	if err != nil {
		return nil, err
	}
	_, exists, err := s.stat(ctx)
	if err != nil {
		return nil, err
	}
	if request.Sources == nil {
		request.Sources = Files{}
	}
	selection := ledger.Selection{
		Partition: request.Partition, Filters: request.Filters, Targets: in.targets(), Append: request.Mode == Append, CanApply: request.CanApply,
	}
	inputs, err := s.ledger.Compare(ctx, request.Sources, selection, exists)
	if err != nil {
		return nil, err
	}
	load := &Load{
		Pending: inputs.Pending(), Ranges: inputs.Ranges, BadFiles: inputs.Refused(),
		store: s, intent: in, request: request, inputs: inputs, sightings: inputs.NextSightings(),
	}
	receipt := &load.intent.Receipt
	receipt.Selection, receipt.BadFiles = selection.Digest(), load.BadFiles
	receipt.InputsSkipped = request.Sources.Len() - len(load.Pending) - len(load.BadFiles)
	receipt.Load = load.digest()
	if len(load.BadFiles) > 0 && !request.SkipBadFiles {
		return nil, s.refuseBadFiles(load.BadFiles)
	}
	if exists || in.Target != nil {
		if err := load.checkHistory(ctx); err != nil {
			return nil, err
		}
	}
	if load.Done != nil {
		load.Pending = nil
		load.Done.InputsSkipped, load.Done.BadFiles = request.Sources.Len()-len(load.BadFiles), load.BadFiles
	}
	return load, nil
}

// SetTarget replaces the Request's Target before Begin, as when the job turns out to add columns.
func (l *Load) SetTarget(target json.RawMessage) { l.intent.Target = target }

func newIntent(r Request) (intent, error) {
	in := intent{Version: journalVersion, Method: cmp.Or(r.Method, Auto), Folders: slices.Sorted(slices.Values(r.Folders)), NoMarker: r.NoMarker}
	in.Receipt = Receipt{
		Version: ledger.Version, State: Committed, Mode: cmp.Or(r.Mode, Error), Partition: r.Partition, LoadID: r.LoadID, Origin: r.Origin,
		Outputs: []Output{}, Files: []File{}, Inputs: []Input{},
	}
	if !slices.Contains([]Mode{Error, Append, Overwrite, Replace, Compact}, in.Receipt.Mode) {
		return in, fmt.Errorf("there is no mode %q", r.Mode)
	}
	if !slices.Contains([]Method{Auto, Rename, Merge}, in.Method) {
		return in, fmt.Errorf("there is no commit method %q", r.Method)
	}
	if r.Target != nil {
		in.Target, in.Method, in.NoMarker = r.Target, Merge, true
	}
	if len(in.Folders) == 0 {
		in.Folders = []string{""}
	}
	paths := in.targets()
	for path, old := range r.Replaces {
		paths = append(paths, path)
		in.Replaces = append(in.Replaces, oldFile{path, old.Size, old.ModTime.UnixNano(), old.Rows})
	}
	slices.SortFunc(in.Replaces, func(a, b oldFile) int { return strings.Compare(a.Path, b.Path) })
	for _, path := range paths {
		if path != "" && !relpath.Visible(path) {
			return in, fmt.Errorf("%q is not a visible path inside the table", path)
		}
	}
	return in, nil
}

// checkHistory sets Done, or refuses a job that could not commit.
func (l *Load) checkHistory(ctx context.Context) error {
	s, in, snapshot := l.store, &l.intent, l.inputs.Snapshot
	in.Base = snapshot.Seq()
	publisher := s.publisherFor(in.Target)
	err := publisher.checkTable(ctx, in, snapshot)
	if err != nil {
		return err
	}
	if l.Done, err = l.findRerun(ctx); l.Done != nil || err != nil {
		return err
	}
	if in.Receipt.Mode == Append && len(l.Pending) == 0 {
		// With no file at all, an empty receipt would only hide the last real one.
		last := cmp.Or(l.inputs.Last, snapshot.Last(func(job *ledger.Entry) bool { return job.Selection == in.Receipt.Selection && !job.Undone }))
		if last != nil {
			l.Done, err = s.ledger.ReceiptForRerun(ctx, last)
			return err
		}
	}
	if snapshot.SameStream(in.Receipt.LoadID, in.Receipt.Selection) != nil {
		return nil // only the end of the stream shows whether this is a rerun
	}
	err = publisher.checkRoom(ctx, in)
	// What is in the way may be this very load, committing in another process.
	// Then it is for the plan to refuse.
	if err != nil && s.busySince(ctx, in.Base) {
		return nil
	}
	return err
}

// busySince reports whether a job is committing, or has committed after seq.
func (s *Store) busySince(ctx context.Context, seq int) bool {
	if id, _ := s.Committing(ctx); id != "" {
		return true
	}
	snapshot, err := s.ledger.ReadSince(ctx, seq)
	return err == nil && snapshot.Seq() != seq
}

func (s *Store) mustBeEmpty(ctx context.Context, in *intent) error {
	file, err := s.firstFile(ctx, in.targets())
	if file == "" {
		return err
	}
	return ledger.Refuse(ledger.HoldsData, "the output already holds data, such as %s", s.url(file))
}

func (s *Store) mustBeNew(ctx context.Context, in *intent) error {
	for _, target := range in.targets() {
		exists, err := s.env.Exists(ctx, s.at(target))
		if exists {
			err = ledger.Refuse(ledger.NeedsMerge, "a commit by rename needs a new folder, but %s exists", s.url(target))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Preview returns what the job would replace if it wrote to these folders. With
// nil for the folders, it returns the most that the job could replace.
func (l *Load) Preview(ctx context.Context, folders []string) ([]Replaced, error) {
	in := l.intent
	if in.Receipt.Mode == Error || in.Receipt.Mode == Append {
		return nil, nil
	}
	if folders == nil && in.Receipt.Mode == Overwrite {
		in.Receipt.Mode = Replace
	}
	files := make([]File, len(folders))
	for i, folder := range folders {
		files[i].Path = relpath.Join(folder, "planned")
	}
	return l.store.publisherFor(in.Target).wouldReplace(ctx, &in, files)
}
