package commit

import (
	"encoding/json"
	"slices"
	"strconv"

	"orcfan/commit/internal/relpath"
)

// journalVersion is that of the intent and the plan.
const journalVersion = 2

// What the folder of a committing job holds, beside the tree of its files.
const (
	intentFile = "intent.json"
	// planDir has planFile and, unless that is a refusal, the names below.
	planDir     = "plan"
	planFile    = "plan.json"
	receiptFile = "receipt.json"
	// oldDir takes what is replaced, laid out as in the table.
	oldDir = "old"
)

// What is added to the name of a committing job when its outcome is decided.
const (
	doneSuffix = ".done"
	undoSuffix = ".undo"
)

// intent is what a job wants of the table. With it, any process can plan the merge.
type intent struct {
	Version  int      `json:"version"`
	Method   Method   `json:"method"`
	Folders  []string `json:"folders"`
	NoMarker bool     `json:"no_marker,omitempty"`
	// Base is the table's last receipt when the job began, and Checked when its
	// columns and keys were last found to fit.
	Base     int       `json:"base"`
	Checked  *int      `json:"checked,omitempty"`
	Replaces []oldFile `json:"replaces,omitempty"`
	// Drops are the folders that a drop removes, in order.
	Drops []string `json:"drops,omitempty"`
	// Empty are the targets that are staged with no file, to hold a marker.
	Empty []string `json:"empty,omitempty"`
	// Target is set for a table of a Catalog.
	Target json.RawMessage `json:"target,omitempty"`
	// descriptions are those of the winners' manifests.
	descriptions map[string]json.RawMessage
	// Receipt lacks what depends on the table: Seq, Commit, Added and Replaced.
	Receipt Receipt `json:"receipt"`
}

func (in *intent) Versions() (found, newest int) { return in.Version, journalVersion }

type oldFile struct {
	Path     string `json:"path"`
	Bytes    int64  `json:"bytes"`
	Modified int64  `json:"modified"`
	Rows     int64  `json:"rows,omitempty"`
}

// targets returns the folders that the job's mode applies to.
func (in *intent) targets() []string {
	targets := make([]string, len(in.Folders))
	for i, folder := range in.Folders {
		targets[i] = relpath.Join(folder, in.Receipt.Partition)
	}
	return targets
}

// markerFolders returns the targets and, for named outputs with no partition, the table.
func (in *intent) markerFolders() []string {
	folders := in.targets()
	if in.Receipt.Partition == "" && !slices.Contains(folders, "") {
		folders = append(folders, "")
	}
	return folders
}

// plan is what is to be done with a committing job. Paths are relative to the table.
type plan struct {
	Version int      `json:"version"`
	Refusal *Refusal `json:"refusal,omitempty"`
	Seq     int      `json:"seq,omitempty"`
	// Unmark are the folders whose marker goes first, and Mark those that get one last.
	Unmark []string `json:"unmark,omitempty"`
	Steps  []step   `json:"steps,omitempty"`
	Mark   []string `json:"mark,omitempty"`
	// A plan for a table of a Catalog has these instead. Base names the Version that it was made for.
	Target  json.RawMessage `json:"target,omitempty"`
	Base    string          `json:"base,omitempty"`
	Removes []string        `json:"removes,omitempty"`
}

func (p *plan) Versions() (found, newest int) { return p.Version, journalVersion }

// step is the moves within one folder. All of Out leave before any of In comes.
// Steps do not depend on each other.
type step struct {
	Out []string `json:"out,omitempty"`
	In  []string `json:"in,omitempty"`
	// Witness is set if the step swaps by an exchange. It is a file of the job's
	// in the new folder, and tells that from the old.
	Witness string `json:"witness,omitempty"`
	// Joined, if set, are the sorted names of all that may go with the old folder.
	Joined []string `json:"joined,omitempty"`
	// Writer, if set, is the job that wrote all that may go.
	Writer string `json:"writer,omitempty"`
}

// swaps reports whether the step puts one folder in the place of another.
func (s step) swaps() bool { return len(s.Out) == 1 && slices.Equal(s.Out, s.In) }

// refills reports whether the step empties a folder and fills it again, by more moves than a swap.
func (s step) refills() bool { return len(s.Out) > 0 && len(s.In) > 0 && len(s.Out)+len(s.In) > 2 }

// The names, in the plan's folder, of the markers for Unmark[i] and Mark[i].
func oldMarker(i int) string { return "old-marker-" + strconv.Itoa(i) }
func newMarker(i int) string { return "new-marker-" + strconv.Itoa(i) }
