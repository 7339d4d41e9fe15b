package e2e

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"orcfan/internal/testenv"
)

// closedPort returns the address of a metastore that cuts every connection.
func closedPort(u *user) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	u.must(err)
	u.t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	return "thrift://" + listener.Addr().String()
}

// faultCase is a command on the table "t", and the partitions' counts after it.
type faultCase struct {
	name string
	// command prepares the table, and returns the arguments.
	command func(w *warehouse, table string) []string
	counts  map[string]string
	columns int
}

func twoLoads(w *warehouse, table string) {
	w.load(table, "id,dt\n1,a\n2,b\n", "-k", "dt", "-o", table)
	w.load(table, "id,dt\n3,a\n")
}

var faultCases = []faultCase{
	{"create", func(w *warehouse, table string) []string {
		return w.loadArgs(table, "id,dt\n1,a\n2,b\n", "-k", "dt", "-o", table)
	}, map[string]string{"a": "1", "b": "1"}, 1},
	{"replace", func(w *warehouse, table string) []string { // which adds a column, and adds, alters and drops a partition
		twoLoads(w, table)
		return w.loadArgs(table, "id,more,dt\n4,x,a\n5,x,c\n", "--mode", "replace")
	}, map[string]string{"a": "1", "c": "1"}, 2},
	{"append", func(w *warehouse, table string) []string { // which also deletes column statistics
		twoLoads(w, table)
		w.sql(w.trino, "ANALYZE "+table)
		return w.loadArgs(table, "id,more,dt\n4,x,a\n5,x,c\n")
	}, map[string]string{"a": "3", "b": "1", "c": "1"}, 2},
	{"drop", func(w *warehouse, table string) []string {
		twoLoads(w, table)
		return []string{"drop", "--table", w.name(table), "--where", "dt = 'b'"}
	}, map[string]string{"a": "2"}, 1},
	{"compact", func(w *warehouse, table string) []string {
		twoLoads(w, table)
		return []string{"compact", "--table", w.name(table)}
	}, map[string]string{"a": "2", "b": "1"}, 1},
}

func TestMetastoreFaultAtEachCall(t *testing.T) {
	w := newWarehouse(t)
	cases, faults := faultCases[:2], []string{"kill_after", "lose_reply"}
	if testenv.Long() {
		cases, faults = faultCases, append(faults, "kill_before", "outage")
	}
	for _, c := range cases {
		for _, fault := range faults {
			w.atEachCall(c.name+"/"+fault, func(w *warehouse, call int) bool { return w.breakCall(c, fault, call) })
		}
	}
}

// atEachCall runs a subtest that tries the calls 0, 1, 2 and so on, until try reports that there is no such call.
func (w *warehouse) atEachCall(name string, try func(w *warehouse, call int) bool) {
	w.subtest(name, func(w *warehouse) {
		call := 0
		for try(w, call) {
			call++
		}
		if w.t.Logf("tried %d calls in turn", call); call < 4 {
			w.t.Error("the relay saw too few calls")
		}
	})
}

// breakCall runs a case with a fault at one call, and then again. It reports whether there was such a call.
func (w *warehouse) breakCall(c faultCase, fault string, call int) bool {
	table := fmt.Sprint(c.name, "_", fault, call)
	args := c.command(w, table)
	relay := testenv.NewMetastoreRelay(w.t, w.uri)
	cmd := w.command(append(args, "--metastore", relay.URI, "-D", "hive.metastore.client.connect.retry.delay=1ms")...)
	started := make(chan struct{})
	relay.Reset(func(number int, _ string, answered bool) bool {
		<-started
		switch {
		case fault == "outage":
			return number < call
		case number != call || answered == (fault == "kill_before"):
			return true
		case fault != "lose_reply":
			cmd.Process.Kill()
		}
		return false
	})
	wait := w.start(cmd)
	close(started)
	e := wait()
	wasReached := len(relay.Reset(nil)) > call
	if allowed := map[string][]int{"lose_reply": {0}, "outage": {1, 4}}[fault]; wasReached && allowed != nil && !slices.Contains(allowed, e.code) {
		w.t.Fatalf("call %d: exit code %d: %s", call, e.code, e.stderr)
	}
	switch {
	case e.code == 4 && call%2 == 0:
		w.ok("recover", table)
	case e.code != 0:
		w.ok(args...)
	}
	wantEqual(w.t, fmt.Sprint("the counts after a fault at call ", call), w.counts(table), c.counts)
	wantEqual(w.t, "the number of columns", len(w.entry(table).Storage.Columns), c.columns)
	wantEqual(w.t, "the rows in the files", w.rowsByKey(table), c.counts)
	return wasReached
}

// rowsByKey counts the rows in the files of a table whose key is dt.
func (w *warehouse) rowsByKey(table string) map[string]string {
	counts := map[string]string{}
	for folder, lines := range w.rows(table) {
		counts[strings.TrimPrefix(folder, "dt=")] = fmt.Sprint(len(lines))
	}
	return counts
}

func TestMetastoreFailureAfterTheCommitExits4(t *testing.T) {
	w := newWarehouse(t)
	twoLoads(w, "t")
	relay := testenv.NewMetastoreRelay(t, w.uri)
	relay.Reset(func(_ int, method string, _ bool) bool { return method != "add_partitions_req" })
	w.fails(4, "orcfan recover", w.loadArgs("t", "id,dt\n4,c\n", "--metastore", relay.URI, "-D", "hive.metastore.connect.retries=1")...)
	w.wantCounts("t", map[string]string{"a": "2", "b": "1"})
	w.fails(0, "1 partition added", "recover", "t")
	w.wantCounts("t", map[string]string{"a": "2", "b": "1", "c": "1"})
	w.fails(0, "answers for "+w.name("t"), "doctor", "t")
}

func TestAColumnThatTheMetastoreRefusesBindsNoLaterJob(t *testing.T) {
	w := newWarehouse(t)
	twoLoads(w, "t")
	relay := testenv.NewMetastoreRelay(t, w.uri)
	const alter = "alter_table_with_environment_context"
	relay.Refuse(alter)
	w.fails(1, "cannot change the columns", w.loadArgs("t", "id,refused,dt\n4,x,a\n", "--metastore", relay.URI)...)
	w.load("t", "id,dt\n5,a\n", "--metastore", relay.URI)
	w.load("t", "id,other,dt\n6,y,a\n")
	w.wantIn(w.trino, "SELECT * FROM t WHERE id > 3", "5 <nil> a", "6 y a")

	// The change of a job that was cut off is not another's to take back.
	relay.Reset(func(_ int, method string, _ bool) bool { return method != alter })
	w.fails(1, "metastore", w.loadArgs("t", "id,refused,dt\n7,x,a\n", "--metastore", relay.URI, "-D", "hive.metastore.connect.retries=1")...)
	relay.Reset(nil)
	args := w.loadArgs("t", "id,dt\n8,a\n", "--metastore", relay.URI)
	_, change, _ := strings.Cut(w.fails(1, "while no job runs", args...).stderr, "delete ")
	w.must(os.RemoveAll(strings.TrimSuffix(change, " while no job runs\n")))
	w.ok(args...)
	w.wantIn(w.trino, "SELECT * FROM t WHERE id > 6", "8 <nil> a")
}

func TestDoctorFailsWhereAFolderCannotReachItsTable(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.ok("run", "-k", "dt", "-o", "t", u.write("in.csv", "id,dt\n1,a\n"))
	u.ok("doctor", "t")
	u.write("t/.orcfan/metastore.json", `{"version":1,"table":"logs.t"}`)
	flags := []string{"--metastore", closedPort(u), "-D", "hive.metastore.connect.retries=1"}
	for _, command := range []string{"doctor t", "doctor t/dt=a", "run -k dt --mode append -o t in.csv"} {
		u.fails(1, "must update the metastore", append(words(command), flags...)...)
	}
}

func TestMetastoreCallsDoNotGrowWithTheTable(t *testing.T) {
	w := newWarehouse(t)
	twoLoads(w, "first") // a new metastore uses no direct SQL until it has a partition, and so takes fewer names in a call
	partitions := byLength(1100, 10_000)
	const fixedCalls, callsPerThousand = 10, 3
	mostCalls := fixedCalls + callsPerThousand*((partitions+999)/1000)
	text := []string{"id,n"}
	for n := range partitions {
		text = append(text, fmt.Sprint(n, ",", n))
	}
	w.must(os.Mkdir(w.path("t"), 0o777))
	w.sql(w.trino, "CREATE TABLE t (id int, n int) WITH (format = 'ORC', partitioned_by = ARRAY['n'], external_location = '@/t')")
	relay := testenv.NewMetastoreRelay(t, w.uri)
	w.load("t", strings.Join(text, "\n")+"\n", "--metastore", relay.URI)
	calls := relay.Reset(nil)
	w.load("t", "id,n\n1,-1\n2,7\n", "--metastore", relay.URI)
	appendCalls := relay.Reset(nil)
	t.Logf("%d partitions took %d calls, and an append %d", partitions, len(calls), len(appendCalls))
	if len(calls) > mostCalls || len(appendCalls) > fixedCalls+callsPerThousand+1 || slices.Contains(appendCalls, "get_partition_names") {
		t.Errorf("too many calls, or a listing:\n%v\n%v", calls, appendCalls)
	}
	names, err := w.client.PartitionNames(t.Context(), w.entry("t"))
	w.must(err)
	wantEqual(t, "the number of partitions", len(names), partitions+1)
}
