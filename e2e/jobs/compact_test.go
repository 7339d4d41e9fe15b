package jobs

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"orcfan/internal/orc/meta"
	"orcfan/internal/testenv/vectortest"
	"orcfan/job"
	"orcfan/orcreader"
	"orcfan/orcwriter"
	"orcfan/schema"
	"orcfan/storage"
	"orcfan/storage/memfs"
	"orcfan/vector"
)

func (w env) appendCSV(name, text string) *job.Result {
	w.Helper()
	return w.run(job.Spec{
		Inputs: w.input(name, text), Mode: "append", Schema: map[bool]string{true: "id int, k string, more string", false: "id int, k string"}[strings.Contains(text, "more")],
		Layout: job.Layout{Keys: []string{"k"}, Compression: "zstd", Bloom: []string{"id"}},
	})
}

func TestCompactJoinsInLoadOrder(t *testing.T) {
	w := newEnv(t)
	for i := range 3 {
		w.appendCSV(fmt.Sprint("/", i, ".csv"), fmt.Sprintf("id,k\n%d,a\n", i))
	}
	alone := w.appendCSV("/wide.csv", "id,k,more\n3,a,x\n4,b,y\n").Files[1].Path

	result, err := job.Compact(t.Context(), w.spec(job.Spec{}))
	w.must(err)
	w.same("rows", w.rows("/out"), folders{"k=a": {"(0,null)", "(1,null)", "(2,null)", `(3,"x")`}, "k=b": {`(4,"y")`}})
	w.same("files", len(w.names("/out/k=a")), 1)
	w.read("/out/" + alone)
	joined := w.open(w.read("/out/" + result.Files[0].Path))
	layout, err := joined.Layout(0)
	w.must(err)
	w.same("codec and bloom filter", []any{joined.Info().Compression, layout.Columns[0].BloomFilter}, []any{"zstd", true})

	result, err = job.Compact(t.Context(), w.spec(job.Spec{}))
	w.must(err)
	w.same("nothing left to join", []any{result.State, len(result.Files), result.RowsWritten}, []any{job.NothingToDo, 0, int64(0)})
}

func TestCompactKeepsAnAppendThatLandsMeanwhile(t *testing.T) {
	w := newEnv(t)
	w.appendCSV("/0.csv", "id,k\n0,a\n")
	w.appendCSV("/1.csv", "id,k\n1,a\n")
	_, err := job.Compact(t.Context(), w.spec(job.Spec{FS: w.fs.With(onFirst("write", "/part-", func() error {
		w.appendCSV("/2.csv", "id,k\n2,a\n")
		return fmt.Errorf("try again")
	}))}))
	w.must(err)
	w.same("files and rows", []int{len(w.names("/out/k=a")), len(w.rows("/out")["k=a"])}, []int{2, 3})
}

func TestBareKeysCannotPassForHivesOwnFolders(t *testing.T) {
	for key, folder := range map[string]string{
		"delta_0000001_0000001": "%64elta_0000001_0000001", "base_1": "%62ase_1",
		"HIVE_UNION_SUBDIR_1": "%48IVE_UNION_SUBDIR_1", "delta_air": "delta_air",
	} {
		w := newEnv(t)
		for i, mode := range []string{"error", "replace", "append"} {
			inputs := w.input(fmt.Sprint("/", i, ".csv"), fmt.Sprintf("id,k\n%d,%s\n", i, key))
			w.run(job.Spec{Inputs: inputs, Mode: mode, Layout: job.Layout{Keys: []string{"k"}, DirStyle: "bare"}})
		}
		_, err := job.Compact(t.Context(), w.spec(job.Spec{}))
		w.must(err)
		w.same(key, w.rows("/out"), folders{folder: {"(1)", "(2)"}})
	}
}

func TestCompactRefusesAChangedFile(t *testing.T) {
	w := newEnv(t)
	first := "/out/" + w.appendCSV("/0.csv", "id,k\n0,a\n").Files[0].Path
	second := "/out/" + w.appendCSV("/1.csv", "id,k\n1,a\n").Files[0].Path
	w.must(w.fs.Remove(t.Context(), first))
	w.must(storage.WriteFile(t.Context(), w.fs, first, w.read(second)))
	if _, err := job.Compact(t.Context(), w.spec(job.Spec{})); err == nil || !strings.Contains(err.Error(), first) {
		t.Errorf("got %v", err)
	}
}

func TestCompactOpensTheSmallFilesOfALoadOnce(t *testing.T) {
	const keys = 50
	w, narrow, wide, want := newEnv(t), "id,k\n", "id,k,more\n", folders{}
	for k := range keys {
		narrow, wide = narrow+fmt.Sprintf("1,%d\n2,%d\n", k, k), wide+fmt.Sprintf("3,%d,x\n", k)
		want[fmt.Sprint("k=", k)] = []string{"(1,null)", "(2,null)", `(3,"x")`}
	}
	w.appendCSV("/0.csv", narrow)
	w.appendCSV("/1.csv", wide)
	var opened atomic.Int64
	result, _ := w.compact(job.Spec{FS: w.fs.With(func(call memfs.Call, apply func() error) error {
		if call.Op == "open" && strings.HasPrefix(call.Name, "/out/k=") {
			opened.Add(1)
		}
		return apply()
	})})
	if n := opened.Load(); n > 2*keys+10 {
		t.Errorf("%d files were opened %d times", 2*keys, n)
	}
	w.same("rows before", *result.Replaced[keys-1].RowsBefore, int64(3))
	w.same("rows", w.rows("/out"), want)
}

func TestAChangedFileIsNoSampleOfItsLoad(t *testing.T) {
	w := newEnv(t)
	changed := "/out/" + w.appendCSV("/0.csv", "id,k\n0,a\n1,b\n2,c\n").Files[0].Path
	w.appendCSV("/1.csv", "id,k\n3,a\n4,b\n5,c\n")
	w.must(w.fs.Remove(t.Context(), changed))
	w.foreignFile(changed, "d date, t timestamp, n bigint", orcwriter.Conventions{})
	result, notes := w.compact(job.Spec{})
	if !strings.Contains(notes, "is not joined") {
		t.Errorf("the notes: %s", notes)
	}
	w.same("folders joined", result.Keys, 2)
	w.same("their rows", []any{w.rows("/out")["k=b"], w.rows("/out")["k=c"]}, []any{[]string{"(1)", "(4)"}, []string{"(2)", "(5)"}})
}

func TestCompactFindsItsPartition(t *testing.T) {
	for _, c := range []struct{ style, output, partition, joined string }{
		{"bare", "/out", "dt=1", "/out/1/a"},
		{"hive", "/out/dt=1", "k=a", "/out/dt=1/k=a"},
	} {
		w := newEnv(t)
		for i := range 2 {
			w.run(job.Spec{
				Inputs: w.input(fmt.Sprint("/", i, ".csv"), fmt.Sprintf("id,k\n%d,a\n", i)), Mode: "append",
				Partition: []string{"dt=1"}, Layout: job.Layout{Keys: []string{"k"}, DirStyle: c.style},
			})
		}
		_, err := job.Compact(t.Context(), w.spec(job.Spec{Output: c.output, Partition: []string{c.partition}}))
		w.must(err)
		w.same("files in "+c.joined, len(w.names(c.joined)), 1)
	}
}

func TestCompactRefusesWhatItWouldIgnore(t *testing.T) {
	for field, spec := range map[string]job.Spec{
		"Inputs": {Inputs: []string{"/in"}},
		"Keys":   {Layout: job.Layout{Keys: []string{"k"}}},
	} {
		_, err := job.Compact(t.Context(), newEnv(t).spec(spec))
		if !errors.As(err, new(*job.UsageError)) || !strings.Contains(err.Error(), field) {
			t.Errorf("with %s: got %v", field, err)
		}
	}
}

// foreignFile writes a file of one row as another writer might have.
func (w env) foreignFile(name, columns string, source orcwriter.Conventions) {
	w.Helper()
	s, err := schema.Parse(columns)
	w.must(err)
	var data bytes.Buffer
	options := orcwriter.Options{Source: &source, Verbatim: true}
	file, err1 := orcwriter.NewFile(&data, s, options)
	encoder, err2 := orcwriter.NewEncoder(s, options)
	w.must(errors.Join(err1, err2, encoder.Append(vectortest.Batch(vectortest.Seed(len(name)), s, 50))))
	stripe, err := encoder.Flush(nil)
	w.must(errors.Join(err, file.AddStripe(stripe), file.Close()))
	w.input(name, data.String())
}

// compact returns the notes of a compaction.
func (w env) compact(s job.Spec) (result *job.Result, notes string) {
	w.Helper()
	s.Progress = &job.Progress{Note: func(note string) { notes += note + "\n" }}
	result, err := job.Compact(w.Context(), w.spec(s))
	w.must(err)
	return result, notes
}

func TestCompactJoinsOnlyFilesThatAgree(t *testing.T) {
	const columns = "d date, t timestamp, n bigint"
	item := func(name, value string) []meta.UserMetadataItem {
		return []meta.UserMetadataItem{{Name: name, Value: []byte(value)}}
	}
	usual := orcwriter.Conventions{FromJava: true, Timezone: "Asia/Tokyo", UserMetadata: item("owner", "a")}
	for reason, change := range map[string]func(c *orcwriter.Conventions, columns *string){
		"calendars":         func(c *orcwriter.Conventions, _ *string) { c.Calendar = meta.ProlepticCalendar },
		"their writers":     func(c *orcwriter.Conventions, _ *string) { c.FromJava = false },
		"time zones":        func(c *orcwriter.Conventions, _ *string) { c.Timezone = "UTC" },
		`differs in "owner`: func(c *orcwriter.Conventions, _ *string) { c.UserMetadata = item("owner", "b") },
		"type attributes":   func(_ *orcwriter.Conventions, columns *string) { *columns += " attributes('unit'='ms')" },
	} {
		w := newEnv(t)
		other, otherColumns := usual, columns
		change(&other, &otherColumns)
		w.foreignFile("/out/a.orc", columns, usual)
		w.foreignFile("/out/aa.orc", columns, usual)
		w.foreignFile("/out/bbb.orc", otherColumns, other)
		w.foreignFile("/out/bbbb.orc", otherColumns, other)
		before := slices.Sorted(slices.Values(w.rows("/out")[""]))

		result, notes := w.compact(job.Spec{})
		if !strings.Contains(notes, "bbb.orc is not joined with a.orc") || !strings.Contains(notes, reason) {
			t.Errorf("the notes lack %q: %s", reason, notes)
		}
		w.same(reason+": rows", slices.Sorted(slices.Values(w.rows("/out")[""])), before)
		var kept []string
		for _, file := range result.Files {
			data := w.read("/out/" + file.Path)
			orc, err := orcreader.Open(bytes.NewReader(data), file.Bytes, orcreader.Options{Verbatim: true})
			w.must(err)
			conventions, err := orc.Conventions()
			w.must(err)
			kept = append(kept, fmt.Sprint(conventions, orc.Schema().Fields[2].Type.Attributes))
		}
		s, _ := schema.Parse(otherColumns)
		w.same(reason, kept, []string{fmt.Sprint(other, s.Fields[2].Type.Attributes), fmt.Sprint(usual, []schema.Attribute{})})

		result, _ = w.compact(job.Spec{})
		w.same(reason+": a second time", result.State, job.NothingToDo)
	}
}

func TestCompactLeavesAloneWhatItCannotCopy(t *testing.T) {
	w := newEnv(t)
	stored := func(scale int) []byte { // one decimal, 1.25 or 0.125
		var data bytes.Buffer
		s := schema.StructOf(schema.Field{Name: "v", Type: &schema.Type{Kind: schema.Decimal, Precision: 9, Scale: scale}})
		rows := vector.NewBatch(s)
		rows.Len = copy(vector.Extend[decimal128.Num](rows.Columns[0], 1), []decimal128.Num{decimal128.FromI64(125)})
		record, err1 := rows.Record()
		writer, err2 := orcwriter.NewWriter(&data, s.Arrow(), orcwriter.Options{Compression: orcwriter.None})
		w.must(errors.Join(err1, err2, writer.Write(record), writer.Close()))
		return data.Bytes()
	}
	const precisionAndScale = "\x28\x09\x30"
	finer := strings.Replace(string(stored(3)), precisionAndScale+"\x03", precisionAndScale+"\x02", 1)
	unsized := strings.Replace(string(stored(2)), precisionAndScale, "\x28\x00\x30", 1)
	for name, data := range map[string]string{"a": string(stored(2)), "b": finer, "c": unsized, "d": string(stored(2))} {
		w.input("/out/"+name+".orc", data)
	}
	result, notes := w.compact(job.Spec{})
	for _, want := range []string{"left alone: .*b.orc.*more digits after the point", "left alone: .*c.orc.*Hive 0.11"} {
		if !regexp.MustCompile(want).MatchString(notes) {
			t.Errorf("the notes lack %q: %s", want, notes)
		}
	}
	w.same("what was joined", result.Replaced[0].Files, []string{"a.orc", "d.orc"})
	w.same("what was left", []string{string(w.read("/out/b.orc")), string(w.read("/out/c.orc"))}, []string{finer, unsized})
}

func TestORCInputKeepsItsCalendarAttributesAndCommonMetadata(t *testing.T) {
	w := newEnv(t)
	const columns = "d date, seen bigint attributes('spark.sql.catalyst.type'='timestamp_ntz')"
	for _, name := range []string{"a", "bb"} {
		w.foreignFile("/in/"+name+".orc", columns, orcwriter.Conventions{
			FromJava: true, UserMetadata: []meta.UserMetadataItem{{Name: "file", Value: []byte(name)}, {Name: "owner", Value: []byte("us")}},
		})
	}
	out := w.open(w.read("/out/" + w.run(job.Spec{Inputs: []string{"/in"}}).Files[0].Path))
	w.same("rows", w.rows("/out"), w.rows("/in"))
	w.same("what is kept", []any{out.Info().Calendar, out.Info().Metadata, out.Schema().Fields[1].Type.SparkType()},
		[]any{"hybrid", map[string]string{"owner": "us"}, "timestamp_ntz"})
}
