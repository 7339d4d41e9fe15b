package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"orcfan/internal/testenv"
	"orcfan/storage/hdfs/hdfstest"
)

var slowKeys = flag.Int("slow-keys", 200, "the keys of the job on a slow NameNode")

// keyedLoad is an input whose rows say which key they have.
type keyedLoad struct {
	file string
	ids  map[string][]int // by key, in input order
}

// writeKeyedLoad writes rows of Hive text, with ids from first on, over keys.
func writeKeyedLoad(u *user, first, rows, keys int) keyedLoad {
	load := keyedLoad{file: fmt.Sprintf("in-%d-%d-%d.txt", first, rows, keys), ids: map[string][]int{}}
	var text strings.Builder
	for id := first; id < first+rows; id++ {
		key := fmt.Sprintf("%05d", id*7%keys)
		load.ids[key] = append(load.ids[key], id)
		fmt.Fprintf(&text, "%d\x01%s\x01%s\n", id, key, key)
	}
	u.write(load.file, text.String())
	return load
}

// args returns the arguments of `run` that split the load into out.
func (l keyedLoad) args(out string, more ...string) []string {
	return append([]string{"--schema", "id int, copy string, k string", "--key", "k", "-o", out, l.file}, more...)
}

// wantLoads checks that a table holds each row of the loads once, in one file
// for each key and load, and that it agrees with its receipts.
func wantLoads(u *user, out string, loads ...keyedLoad) {
	u.t.Helper()
	want, got, files := map[string][]int{}, map[string][]int{}, 0
	for _, load := range loads {
		files += len(load.ids)
		for key, ids := range load.ids {
			want[key] = append(want[key], ids...)
		}
	}
	for _, line := range linesOf(u.ok("cat", out).stdout) {
		var row struct {
			ID   int
			Copy string
		}
		u.must(json.Unmarshal([]byte(line), &row))
		got[row.Copy] = append(got[row.Copy], row.ID)
	}
	for _, ids := range got {
		if len(loads) > 1 { // nothing orders one load's files before another's
			slices.Sort(ids)
		}
	}
	if !maps.EqualFunc(got, want, slices.Equal) {
		u.t.Errorf("%s holds other rows than were loaded, in %d keys of %d", out, len(got), len(want))
	}
	var verified struct{ Files int }
	u.must(json.Unmarshal([]byte(u.ok("verify", "--json", out).stdout), &verified))
	wantEqual(u.t, "files", verified.Files, files)
}

// startRun starts a job. The function that it returns waits for it to succeed.
func startRun(u *user, args []string) (wait func() receipt) {
	ended := u.start(u.command(append([]string{"run", "--json"}, args...)...))
	return func() (r receipt) {
		u.t.Helper()
		if e := ended(); e.code != 0 || json.Unmarshal([]byte(e.stdout), &r) != nil {
			u.t.Fatalf("the job exited %d:\n%s%s", e.code, e.stderr, e.stdout)
		}
		return r
	}
}

func TestNameNodeCallsGrowWithKeysPlusTasks(t *testing.T) {
	t.Parallel()
	u, relay := newUser(t), hdfstest.NewRelay(t, testenv.HDFS(t))
	count := func(keys int, splitSize string) (calls, tasks int) {
		r := u.run(writeKeyedLoad(u, 0, 100_000, keys).args(fmt.Sprint(relay.URL, "/", keys, splitSize), "--split-size", splitSize, "--speculate", "off", "--workers", "2")...)
		byMethod := relay.TakeCalls()
		byMethod["complete"] = byMethod["create"] // how often it is repeated depends on the DataNode
		for _, n := range byMethod {
			calls += n
		}
		t.Logf("%d keys and %d tasks: %d calls: %v", keys, r.Attempts.Committed, calls, byMethod)
		return calls, r.Attempts.Committed
	}
	base, few := count(50, "1M")
	moreTasks, many := count(50, "64K")
	moreBoth, _ := count(200, "64K")
	if many < few+20 {
		t.Fatalf("the jobs had %d and %d tasks", few, many)
	}
	if perTask := (moreTasks - base) / (many - few); perTask > 12 {
		t.Errorf("each further task took %d calls", perTask)
	}
	if perKey := (moreBoth - moreTasks) / 150; perKey > 6 {
		t.Errorf("each further key took %d calls", perKey)
	}
}

// loseEachChange loses the first reply to each call that must not run twice.
func loseEachChange(call hdfstest.Call) hdfstest.Fault {
	if !call.Resent && slices.Contains([]string{"create", "rename2", "delete"}, call.Method) {
		return hdfstest.LoseReply
	}
	return hdfstest.Pass
}

func TestJobsOutliveLostRepliesAndNotYet(t *testing.T) {
	t.Parallel()
	url := testenv.HDFS(t)
	u, relay := newUser(t), hdfstest.NewRelay(t, url)
	completes := 0
	relay.Hook(func(call hdfstest.Call) hdfstest.Fault {
		if call.Method == "complete" {
			if completes++; completes%3 != 0 {
				return hdfstest.NotYet
			}
		}
		return loseEachChange(call)
	})
	first, second := writeKeyedLoad(u, 0, 1000, 10), writeKeyedLoad(u, 1000, 1000, 15)
	for _, load := range []keyedLoad{first, second} {
		r := u.run(load.args(relay.URL+"/t", "--mode", "append", "--speculate", "off")...)
		wantEqual(t, "attempts given up", r.Attempts.Aborted, 0)
	}
	wantLoads(u, url+"/t", first, second)
}

func TestManyKeysOnASlowNameNode(t *testing.T) {
	t.Parallel()
	const delay = 5 * time.Millisecond
	url := testenv.HDFS(t)
	u, relay := newUser(t), hdfstest.NewRelay(t, url)
	out := "/" + path.Base(url) + "/t"
	var moves, overlaps int // of renames that readers can see
	var last hdfstest.Call
	var lastAt time.Time
	watch := func(call hdfstest.Call) hdfstest.Fault {
		if call.Method == "rename2" && (call.Mentions(out+"/k=") || call.Mentions(out+"/_SUCCESS") || call.Mentions(out) && !call.Mentions(out+"/")) {
			if moves++; time.Since(lastAt) < delay { // so the one before cannot have been answered
				overlaps++
			}
			last, lastAt = call, time.Now()
		}
		return hdfstest.Pass
	}
	relay.Delay(delay)
	load := func(l keyedLoad) receipt {
		moves, overlaps = 0, 0
		relay.Hook(watch)
		defer relay.Hook(nil)
		defer func(start time.Time) { t.Logf("%d keys took %v", *slowKeys, time.Since(start)) }(time.Now())
		return u.run(l.args(relay.URL+"/t", "--mode", "append")...)
	}
	first, second := writeKeyedLoad(u, 0, 2**slowKeys, *slowKeys), writeKeyedLoad(u, 2**slowKeys, *slowKeys, *slowKeys)
	if r := load(first); r.Commit != "rename" || moves != 1 {
		t.Errorf("a new table was published by %s, in %d renames", r.Commit, moves)
	}
	if r := load(second); r.Commit != "merge" || moves < *slowKeys || overlaps < moves/4 || !last.Mentions(out+"/_SUCCESS") {
		t.Errorf("a %s made %d renames, %d of them beside another; _SUCCESS came last: %v", r.Commit, moves, overlaps, last.Mentions(out+"/_SUCCESS"))
	}
	wantLoads(u, url+"/t", first, second)
}

func TestJobOnHadoop2(t *testing.T) {
	if !testenv.Long() {
		t.Skip("only in the long run")
	}
	c, u := testenv.StartCluster(t, "--hadoop", "2"), newUser(t)
	u.env = []string{"HADOOP_CONF_DIR=" + u.dir} // none: the URL alone has to do
	u.ok("doctor", c.URL)
	relay := hdfstest.NewRelay(t, c.URL)
	relay.Hook(loseEachChange)
	first, second := writeKeyedLoad(u, 0, 1000, 10), writeKeyedLoad(u, 1000, 1000, 10)
	u.run(first.args(relay.URL+"/t", "--speculate", "always")...)
	u.run(second.args(relay.URL+"/t", "--mode", "overwrite")...)
	wantLoads(u, c.URL+"/t", second)
}
