package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"orcfan/internal/testenv"
)

func TestHiveTextWithATornLineAndABadValue(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	job := []string{"--schema", "id int, note string, n int", "-o", "out", u.write("in.txt", "1\x01a\nb\x012\n3\x01c\x01abc\n")}
	u.fails(1, "in.txt, line 1, column n", append([]string{"run"}, job...)...)
	wantEqual(t, "files after the failure", u.tree("."), []string{"in.txt"})

	r := u.run(append([]string{"--bad-rows", "null"}, job...)...)
	wantEqual(t, "values nulled", fmt.Sprint(r.ValuesNulled), "4")
	wantEqual(t, "rows", u.rows("out")["."], []string{
		`{"id":1,"note":"a","n":null}`, `{"id":null,"note":"2","n":null}`, `{"id":3,"note":"c","n":null}`})
}

func TestORCFolderWithWhatOtherJobsLeave(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("--key", "k", "-o", "table", u.write("in.csv", "k,n\na,1\nb,2\n"))
	u.write("table/k=a/000001_0", "")
	u.write("table/_temporary/0/part-0.orc", "ORC")
	if e := u.ok("run", "--key", "n", "-o", "out", "table"); !strings.Contains(e.stderr, "1 zero-byte") {
		t.Errorf("the summary does not mention the zero-byte file:\n%s", e.stderr)
	}
	wantEqual(t, "rows", u.rows("out"), map[string][]string{"n=1": {`{"k":"a"}`}, "n=2": {`{"k":"b"}`}})
}

func TestEmptyInputMakesNoFile(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for name, text := range map[string]string{"zero.txt": "", "header.csv": "k,n\n", "blank.jsonl": "\n\n"} {
		u.run("--key", "k", "--mode", "append", "-o", "out-"+name, u.write(name, text))
		if left, _ := filepath.Glob(u.path("out-" + name + "/[^_.]*")); len(left) > 0 {
			t.Errorf("%s left %v", name, left)
		}
	}
}

func TestHeaderlessAppendsKeepTheFirstLoadsOrder(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("--schema", "a string, k string, b string", "--key", "k", "-o", "out", u.write("1.txt", "a1\x01k\x01b1\n"))
	for _, file := range [][2]string{{"2.txt", "a2\x01k\x01b2\n"}, {"3.csv", "b,a,k\nb3,a3,k\n"}, {"4.txt", "a4\x01k\x01b4\n"}} {
		u.run("--key", "k", "--mode", "append", "-o", "out", u.write(file[0], file[1]))
	}
	rows := u.rows("out")
	for i := 1; i <= 4; i++ {
		if want := fmt.Sprintf(`{"a":"a%d","b":"b%d"}`, i, i); !strings.Contains(strings.Join(rows["k=k"], ""), want) {
			t.Errorf("%s is not among %v", want, rows)
		}
	}
}

// Spark writes through Hadoop's codecs, in several blocks here, and escapes quotes its own way.
func TestCSVThatSparkCompressed(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const rows = 30_000
	codecs := []string{"gzip", "bzip2", "deflate", "snappy", "lz4"}
	var statements []string
	for _, codec := range codecs {
		statements = append(statements, fmt.Sprintf(`INSERT OVERWRITE DIRECTORY 'file://%s' USING csv OPTIONS (header 'true', compression '%s')
			SELECT id, concat('say "', id, '",', char(10), 'then', char(92), 'stop') AS s FROM range(0, %d, 1, 1)`, u.path(codec), codec, rows))
	}
	testenv.SparkSQL(t, statements...)
	want := make([]string, rows)
	for id := range want {
		want[id] = fmt.Sprintf(`{"id":%d,"s":"say \"%d\",\nthen\\stop"}`, id, id)
	}
	for _, codec := range codecs {
		u.run("--escape", `\`, "-o", "out-"+codec, codec)
		wantEqual(t, codec, u.rows("out-" + codec)["."], want)
	}
}
