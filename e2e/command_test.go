package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const threeRowsCSV = "id,app,amount\n1,shop,9.5\n2,news,\n3,shop,12.25\n"

func TestWrongUsageExits2AndWritesNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("in.csv", threeRowsCSV)
	u.write("job.yaml", "outputs:\n  a:\n    wehre: id > 1\n")
	for line, message := range map[string]string{
		"":                                            "name a command",
		"rnu -o out in.csv":                           `did you mean "run"?`,
		"-o out run in.csv":                           "the command comes before its flags",
		"run -o out in.csv --kye app":                 `did you mean "--key"?`,
		"run -o out in.csv --key ap":                  `did you mean "app"?`,
		"run -o out in.csv --mode apend":              `did you mean "append"?`,
		"run -o out in.csv --schema id:itn":           `did you mean "int"?`,
		"run -o out in.csv --schema @absent":          "absent: no such file",
		"run -o out in.csv --schema job.yaml":         "write @job.yaml",
		"run -o out in.csv --partitionBy app":         `did you mean "--key"?`,
		"run -o out in.csv --partiton a=1":            `did you mean "--partition"?`,
		"run -o out in.csv --memory 64M":              "at least 128M",
		"run -o out in.csv --memory lots":             "not a size",
		"run -o out in.csv --workers many":            "not a count",
		"run -o out in.csv --force=perhaps":           "perhaps",
		"run -o out in.csv --partition dt=":           "with a value",
		"run -o out in.csv --key":                     "--key needs a value",
		"run -o --key app in.csv":                     "--output needs a value",
		"run -o out --output other in.csv":            "--output is given twice",
		"run -o out in.csv --job job.yaml":            `job.yaml: line 3, column 5: unknown setting "wehre"; did you mean "where"?`,
		"run in.csv":                                  "there is no output",
		"run -o out":                                  "there is no input",
		"verify":                                      "verify needs the table's folder",
		"verify a b":                                  "takes one argument",
		"verify --partition dt .":                     "NAME=VALUE",
		"ddl out":                                     "ddl needs --dialect",
		"ddl --dialect trnio --table t out":           `did you mean "trino"?`,
		"ddl --dialect hive --table ${hiveconf:x} in": "NAME or SCHEMA.NAME",
		"cat":            "cat needs ORC files",
		"completion csh": "unknown shell",
	} {
		wantEqual(t, line+": standard output", u.fails(2, message, strings.Fields(line)...).stdout, "")
	}
	wantEqual(t, "files", u.tree("."), []string{"in.csv", "job.yaml"})
}

func TestFailureExits1AndLeavesNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("in.csv", threeRowsCSV+"x,news,1\n")
	u.fails(1, "matches no file", "run", "-o", "out", "absent.csv")
	u.fails(1, "in.csv", "run", "-o", "out", "--schema", "id int, app string, amount double", "in.csv")
	u.fails(1, "does not exist", "verify", "out")
	u.fails(1, "not ORC", "cat", "in.csv")
	wantEqual(t, "files", u.tree("."), []string{"in.csv"})
}

func TestFlagsStandAnywhereAndOverrideTheJobFile(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("help", "1\x01shop\x01x\n")
	u.write("-odd", "2\x01news\x01y\n")
	u.write("s.schema", "\uFEFFid int,\r\napp string,\r\nnote string\r\n")
	u.write("job.yaml", "output: elsewhere\ninputs: absent\nkey: note\nschema: '@s.schema'\n")
	u.ok("run", "help", "-k", "app", "--job=job.yaml", "--key", "id", "-o", "out", "--", "-odd")
	wantEqual(t, "rows", u.rows("out"), map[string][]string{"app=shop/id=1": {`{"note":"x"}`}, "app=news/id=2": {`{"note":"y"}`}})
}

func TestSummaryAndJSON(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("in/a.csv", threeRowsCSV)
	u.write("in/b.csv._COPYING_", "id")
	e := u.ok("run", "-k", "app", "--where", "id < 9", "-o", "my table", "in")
	wantEqual(t, "standard output", e.stdout, "")
	for _, want := range []string{
		"3 in = 3 written + 0 rejected + 0 filtered", "app=shop: 2 rows (67%)", "struct<id:bigint,app:string,amount:double>",
		"1 file still being written", "orcfan ddl --dialect trino --table my_table 'my table'",
	} {
		if !strings.Contains(e.stderr, want) {
			t.Errorf("the summary lacks %q:\n%s", want, e.stderr)
		}
	}
	for _, args := range [][]string{
		{"run", "-k", "app", "--dry-run", "--mode", "replace", "-o", "my table", "in"},
		{"verify", "my table"}, {"recover", "my table"}, {"compact", "my table"}, {"doctor", "."},
		{"inspect", "my table/app=news"}, {"cat", "my table/app=news"}, {"ddl", "--dialect=hive", "--table=t", "my table"},
	} {
		if out := u.ok(append(args, "--json")...).stdout; !json.Valid([]byte(out)) {
			t.Errorf("%q --json printed %q", args, out)
		}
	}
}

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	overview := u.ok("--help").stdout
	for _, name := range []string{"run", "verify", "prove", "recover", "compact", "ddl", "cat", "inspect", "doctor", "completion"} {
		help := u.ok(name, "x", "--help").stdout
		_, examples, _ := strings.Cut(help, "Examples:")
		if !strings.Contains(overview, "\n  "+name+" ") || !strings.Contains(examples, "orcfan "+name+" ") || u.ok("help", name).stdout != help {
			t.Errorf("the help of %s:\n%s", name, help)
		}
	}
	u.fails(0, "orcfan version ", "--version")
}

func TestBashCompletion(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	script := u.ok("completion", "bash").stdout + `COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _orcfan; echo "${COMPREPLY[*]}"`
	for typed, want := range map[string]string{
		"r":               "run recover",
		"run in --ma":     "--max-keys --max-bad-rows",
		"run --mode o":    "overwrite",
		"ddl --dialect t": "trino",
		"verify --ma":     "",
		"run -o r":        "",
	} {
		out, err := exec.Command("bash", append([]string{"-c", script, "bash", "orcfan"}, strings.Fields(typed)...)...).Output()
		u.must(err)
		wantEqual(t, typed, strings.TrimSpace(string(out)), want)
	}
}

func TestSignalLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		u := newUser(t)
		u.ok("run", "-k", "app", "-o", "old", u.write("in.csv", threeRowsCSV))
		u.ok("run", "-k", "app", "-o", "old", "--mode", "overwrite", u.write("more.csv", threeRowsCSV+"4,news,1\n"))
		for _, output := range []string{"new", "old"} {
			before := u.tree(".")
			cmd := u.command("run", "-k", "app", "--mode", "overwrite", "--input-format", "csv", "--spill-dir", ".", "-o", output, "-")
			stdin, err := cmd.StdinPipe()
			u.must(err)
			wait := u.start(cmd)
			// The job stages once it has seen enough rows, and then waits for the rest.
			_, err = io.WriteString(stdin, "id,app,amount\n")
			for deadline := time.Now().Add(time.Minute); err == nil && slices.Equal(u.tree("."), before) && time.Now().Before(deadline); {
				_, err = io.WriteString(stdin, strings.Repeat("5,games,1.5\n", 50_000))
			}
			u.must(err)
			u.must(cmd.Process.Signal(signal))
			e := wait()
			wantEqual(t, fmt.Sprint(signal, ": exit code; ", e.stderr), e.code, 128+int(signal))
			wantEqual(t, fmt.Sprint(signal, ": files"), u.tree("."), before)
		}
	}
}

func TestACommittedJobExits0ThoughNobodyReadsItsOutput(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	reader, writer, err := os.Pipe()
	u.must(err)
	defer writer.Close()
	u.must(reader.Close())
	cmd := u.command("run", "--json", "-k", "app", "-o", "out", u.write("in.csv", threeRowsCSV))
	cmd.Stdout, cmd.Stderr = writer, writer
	u.must(cmd.Run())
	wantEqual(t, "files", len(u.visible("out")), 2)
}

func TestALandingFolderThatRanDry(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	load := []string{"run", "-k", "app", "--mode", "append", "-o", "out", "landing"}
	u.write("landing/_SUCCESS", "")
	u.write("landing/1.csv", "id,app\n1,shop\n2,shop\n")
	u.ok(load...)
	u.fails(0, "already committed this load", load...)
	u.write("landing/1.csv", "id,app\n1,shop\n22,shop\n")
	u.fails(0, "Nothing to do: every file of the input was left out.", append(load, "--bad-files", "skip")...)
	u.must(os.Remove(u.path("landing/1.csv")))
	u.fails(0, "Nothing to do: the input has no file to read.", load...)
	u.fails(0, "`app`='shop'", "ddl", "--dialect", "hive", "--table", "t", "--last-job", "out")
}
