package commit

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"orcfan/storage"
	"orcfan/storage/memfs"
)

func TestDocumentsAreWhatPackageJSONWrites(t *testing.T) {
	receipt := Receipt{
		Version: version, JobID: "<j>", Started: time.Unix(1, 0).UTC(), Counts: Counts{RowsIn: 2}, Inputs: []Input{},
		Files: []File{{Path: "k=é/a"}, {Path: "b", Rows: 2}}, Replaced: []Replaced{{Files: []string{"c"}, RowsBefore: new(int64)}},
	}
	s := newStore(memfs.New())
	for _, doc := range []document{
		&receipt, &intent{Version: version, Checked: new(int), Receipt: receipt},
		&plan{Version: version, Refusal: &Refusal{Reason: "no"}, Steps: []step{{In: []string{""}}}},
		&Manifest{Version: version, Files: receipt.Files, Counters: json.RawMessage(`[1]`)},
	} {
		if err := s.save(t.Context(), "/doc", doc); err != nil {
			t.Fatal(err)
		}
		saved, _ := storage.ReadFile(t.Context(), s.fs, "/doc")
		whole, _ := json.Marshal(doc)
		want(t, "the text", string(saved), string(whole)+"\n")
		loaded := reflect.New(reflect.TypeOf(doc).Elem()).Interface().(document)
		if err := s.load(t.Context(), "/doc", loaded); err != nil || !reflect.DeepEqual(loaded, doc) {
			t.Errorf("loaded %+v, %v; want %+v", loaded, err, doc)
		}
	}
}
