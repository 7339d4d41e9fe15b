package e2e

import (
	"fmt"
	"slices"
	"testing"

	"orcfan/internal/testenv"
)

// raceCase is a slow job, which two jobs with a new column each overtake.
type raceCase struct {
	name string
	// flags create the table.
	flags []string
	// slow is the slow job's input, and sums are those of id and own after all jobs.
	slow, sums string
}

var raceCases = []raceCase{
	{"new_column", []string{"-k", "dt"}, "id,own,dt\n2,7,a\n2,7,new\n", "65 14"},
	{"no_keys", nil, "id,dt\n2,a\n2,new\n", "65 <nil>"}, // whose count is in the table's own entry
	{"same_columns", []string{"-k", "dt"}, "id,dt\n2,a\n2,new\n", "65 <nil>"},
}

// A metastore lets the last writer win, so a call that comes late undoes what other jobs did meanwhile.
func TestMetastoreJobOvertakenAtEachCall(t *testing.T) {
	w := newWarehouse(t)
	for _, c := range raceCases[:byLength(2, len(raceCases))] {
		for _, fate := range []string{"late_call", "late_reply", "killed"} {
			w.atEachCall(c.name+"/"+fate, func(w *warehouse, call int) bool { return w.overtake(c, fate, call) })
		}
	}
}

// overtake holds a call of the slow job, or its reply, while the others run. It reports whether there was such a call.
func (w *warehouse) overtake(c raceCase, fate string, call int) bool {
	table := fmt.Sprint(c.name, "_", fate, call)
	w.load(table, "id,dt\n1,a\n", append(slices.Clone(c.flags), "-o", table)...)
	args := w.loadArgs(table, c.slow)
	relay := testenv.NewMetastoreRelay(w.t, w.uri)
	cmd := w.command(append(args, "--metastore", relay.URI)...)
	held, release, ended := make(chan string), make(chan struct{}), make(chan exited, 1)
	relay.Reset(func(number int, method string, answered bool) bool {
		switch {
		case number != call:
		case answered == (fate == "late_reply"):
			held <- method
			<-release
		case fate == "killed":
			cmd.Process.Kill()
			return false
		}
		return true
	})
	wait := w.start(cmd)
	go func() { ended <- wait() }()
	var method string
	select {
	case method = <-held:
	case <-ended:
		return false
	}
	w.load(table, "id,first,dt\n10,1,a\n10,1,new\n")
	w.load(table, "id,second,dt\n20,2,a\n20,2,new\n")
	close(release)

	when := fmt.Sprintf("after call %d, %s", call, method)
	if e := <-ended; fate == "killed" {
		w.ok("recover", table)
		w.wantIn(w.trino, "SELECT sum(first), sum(second) FROM "+table, "2 4")
		w.wantTrueCounts(table, when)
		w.ok(args...)
	} else if e.code != 0 {
		w.t.Fatalf("%s: %s", when, e.stderr)
	}
	w.wantTrueCounts(table, when)
	own := "NULL"
	if c.name == "new_column" {
		own = "sum(own)"
	}
	w.wantIn(w.trino, fmt.Sprintf("SELECT sum(id), %s, sum(first), sum(second) FROM %s", own, table), c.sums+" 2 4")
	return true
}

// wantTrueCounts checks the metastore's counts against the files.
func (w *warehouse) wantTrueCounts(table, when string) {
	w.t.Helper()
	counts := map[string]string{".": w.entry(table).Parameters["numRows"]}
	if len(w.entry(table).Keys) > 0 {
		counts = w.counts(table)
	}
	wantEqual(w.t, "the counts "+when, counts, w.rowsByKey(table))
}

func TestMetastoreKeepsADroppedColumnOut(t *testing.T) {
	w := newWarehouse(t)
	w.load("t", "id,name\n1,a\n", "-o", "t")
	w.load("t", "id,name,secret\n2,b,x\n")
	w.sql(w.trino, "ALTER TABLE t DROP COLUMN secret")
	w.load("t", "id,name\n3,c\n")
	w.fails(1, "ADD COLUMNS", w.loadArgs("t", "id,name,more\n4,d,y\n")...)
	w.load("t", "id,name,more\n4,d,y\n", "--new-columns", "ignore")
	w.wantIn(w.trino, "SELECT * FROM t", "1 a", "2 b", "3 c", "4 d")

	// The ways out are to add it again, or to replace all files that have it.
	w.sql(w.trino, "ALTER TABLE t ADD COLUMN secret varchar")
	w.load("t", "id,name,more\n5,e,y\n")
	w.wantIn(w.trino, "SELECT id, secret, more FROM t WHERE id IN (2, 5)", "2 x <nil>", "5 <nil> y")
	w.sql(w.trino, "ALTER TABLE t DROP COLUMN more")
	w.load("t", "id,name,last\n6,f,z\n", "--mode", "replace", "--new-columns", "ignore")
	w.load("t", "id,name,last\n7,g,z\n")
	w.wantIn(w.trino, "SELECT * FROM t", "6 f <nil> <nil>", "7 g <nil> z")

	// The folder remembers the column after its table is gone.
	w.sql(w.trino, "ALTER TABLE t DROP COLUMN last")
	w.load("t", "id,name\n8,h\n")
	w.sql(w.trino, "DROP TABLE t")
	w.fails(1, "dropped columns (`last` string)", w.loadArgs("t", "id,name,other\n9,i,1\n", "-o", "t")...)
	w.sql(w.trino, "CREATE TABLE t (id bigint, name varchar, secret varchar, last varchar) WITH (format = 'ORC', external_location = '@/t')")
	w.load("t", "id,name,other\n9,i,1\n")
	w.wantIn(w.trino, "SELECT id, last, other FROM t WHERE id IN (7, 9)", "7 z <nil>", "9 <nil> 1")

	// An overwrite leaves no old file in a table without keys.
	w.sql(w.trino, "ALTER TABLE t DROP COLUMN other")
	w.load("t", "id\n10\n", "--mode", "overwrite")
	w.load("t", "id,final\n11,k\n")
	w.wantIn(w.trino, "SELECT id, final FROM t", "10 <nil>", "11 k")
}

func TestRecoverTellsALateCallFromADroppedColumn(t *testing.T) {
	w := newWarehouse(t)
	w.load("t", "id,name\n1,a\n", "-o", "t")
	old := w.entry("t")
	w.load("t", "id,name,more\n2,b,x\n")
	w.must(w.client.AlterTable(t.Context(), old))
	w.fails(0, "added the column more", "recover", "t")
	w.wantIn(w.trino, "SELECT * FROM t", "1 a <nil>", "2 b x")
	w.wantTrueCounts("t", "after the late call")

	w.write("t/.orcfan/metastore.updating-0-OF-A-KILLED-JOB", "")
	w.sql(w.trino, "ALTER TABLE t DROP COLUMN more")
	w.ok("recover", "t")
	w.wantIn(w.trino, "SELECT * FROM t", "1 a", "2 b")
}

func TestMetastoreJobsAtOnce(t *testing.T) {
	w := newWarehouse(t)
	for _, c := range []struct {
		table  string
		exists bool
		flags  []string
	}{{"keys", true, []string{"-k", "dt"}}, {"no_keys", true, nil}, {"new_table", false, []string{"-k", "dt"}}} {
		w.subtest(c.table, func(w *warehouse) {
			flags := slices.Concat(c.flags, []string{"-o", c.table})
			if c.exists {
				w.load(c.table, "id,dt\n1,a\n", flags...)
			}
			var waits []func() exited
			for i := range 5 { // each with a column of its own
				text := fmt.Sprintf("id,dt,c%d\n20,a,%[1]d\n21,raced,%[1]d\n", i)
				waits = append(waits, w.start(w.command(w.loadArgs(c.table, text, flags...)...)))
			}
			for _, wait := range waits {
				if e := wait(); e.code != 0 {
					w.t.Error(e.stderr)
				}
			}
			w.wantTrueCounts(c.table, "at the end")
			w.wantIn(w.trino, "SELECT count(*), sum(c0), sum(c1), sum(c2), sum(c3), sum(c4) FROM "+c.table+" WHERE id > 1", "10 0 2 4 6 8")
		})
	}
}
